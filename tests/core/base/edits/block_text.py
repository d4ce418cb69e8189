"""Blocks, and the applier over files in memory."""

from core.base.edits import applier


def block(old, new, path="a.py"):
    return f"{path}\n" * bool(path) + f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def applied(text, files):
    """The files that change. Each is text or bytes, as it was given."""

    def read(path):
        return path, files[path].encode() if isinstance(files.get(path), str) else files.get(path)

    changes = applier.apply(text, read)
    return {c.path: c.after if isinstance(files.get(c.path), bytes) else c.after.decode() for c in changes}


def edited(content, old, new, path="a.py"):
    return applied(block(old, new, path), {path: content})[path]
