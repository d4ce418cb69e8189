"""The schema that the table classes describe, as SQL. `python -m tests.schema` prints it, to draft a migration."""

import importlib
import pkgutil

from piccolo.table import sort_table_classes

import bot
import core
from core.base.store.rows import Row


def declared_statements():
    for package in (bot, core):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if ".engines." not in module.name:
                importlib.import_module(module.name)
    tables = sort_table_classes(sorted(Row.__subclasses__(), key=lambda table: table.__name__))
    return [statement for table in tables for statement in (*table.create_table().ddl, *table.rules)]


if __name__ == "__main__":
    print(";\n".join(declared_statements()) + ";")
