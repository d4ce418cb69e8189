""".NET."""

import re
import shlex

from core.work.repositories.stacks.project_files import Checkout, Stack, chain

MOST_PROJECTS = 5
_SOLUTIONS = (".sln", ".slnx")
_PROJECTS = (".csproj", ".fsproj", ".vbproj")
_HOLDS_TESTS = re.compile(r"Microsoft\.NET\.Test\.Sdk|MSTest|xunit|NUnit|TUnit|<IsTestProject>true", re.IGNORECASE)


def dotnet(checkout: Checkout) -> Stack | None:
    files = [path for path in checkout.files() if path.suffix in (*_SOLUTIONS, *_PROJECTS) and len(path.parts) < 4]
    projects = [f"./{path}" for path in files if path.suffix in _PROJECTS]
    if not projects:
        return None
    with_tests = [name for name in projects if _HOLDS_TESTS.search(checkout.text(name.removeprefix("./")))]
    solutions = sorted((path for path in files if path.suffix in _SOLUTIONS), key=lambda path: len(str(path)))
    targets = [f"./{solutions[0]}"] if solutions else (with_tests or projects)[:MOST_PROJECTS]

    def for_each(command: str) -> str:
        return chain(*(f"dotnet {command} {shlex.quote(target)}" for target in targets))

    test = for_each("test --no-restore") if with_tests else ""
    return Stack(for_each("restore"), test, for_each("build --no-restore"))
