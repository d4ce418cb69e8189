"""Text that can be stored and sent."""


def well_formed(text: str) -> str:
    """Without NUL, and without the lone surrogates that stand for bytes which are not UTF-8."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
