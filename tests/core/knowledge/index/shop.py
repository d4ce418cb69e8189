"""A few documents, and a way to search them."""

from core.knowledge.index import documents, index_search
from core.knowledge.index.documents import Document

REFUNDS = '''"""Gives money back."""

import ledger


def issueRefund(order):
    return ledger.reverse(order.payment)
'''
FILES = {
    "shop/money.py": REFUNDS,
    "shop/accounts.py": "def sign_in(user, password):\n    return user.hash == digest(password)\n",
    "docs/shipping.md": "# Shipping\n\nParcels leave the warehouse by courier, within two days.\n",
}


def document(source, path, text, version="1"):
    kind = "page" if source is None else "doc" if path.endswith(".md") else "code"
    return Document(kind, source, path, path.rpartition("/")[2], text, version)


async def stock(crew, files=FILES):
    await documents.put(crew.workspace, [document(crew.source.id, path, text) for path, text in files.items()])


async def search(crew, text, limit=5):
    return await index_search.search(crew.settings, crew.workspace, text, limit)


async def paths(crew, text):
    return [hit.path for hit in (await search(crew, text)).hits]
