"""What stays of a tool's result that is dropped from a conversation."""

LONGEST_KEPT = 1000
OPENING = 200
DROPPED = "[The rest of this old result was dropped. Call the tool again if you need it.]"


def is_long(result: str) -> bool:
    return len(result) > LONGEST_KEPT


def stub_of(result: str) -> str:
    return f"{result[:OPENING]}\n{DROPPED}"
