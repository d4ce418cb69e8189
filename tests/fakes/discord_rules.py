"""What Discord refuses in a request's body."""

import re

EPHEMERAL, NO_EMBEDS, SILENT = 1 << 6, 1 << 2, 1 << 12
UPLOAD_LIMIT = 10 * 1024 * 1024
_NAME = re.compile(r"[-_'a-z0-9]{1,32}")


class Refused(Exception):
    def __init__(self, status, code, message, retry_after=None):
        super().__init__(message)
        self.status, self.code, self.retry_after = status, code, retry_after


def require(condition, what):
    if not condition:
        raise Refused(400, 50035, f"Invalid Form Body: {what}")


def fits(text, longest, shortest=1):
    """In UTF-16 units, the stricter way to count."""
    is_text = isinstance(text, str) and not re.search("[\ud800-\udfff]", text)
    return is_text and shortest <= len(text.encode("utf-16-le")) // 2 <= longest


def check_message(body, has_file=False, flags=NO_EMBEDS | SILENT):
    content, rows = body.get("content") or "", body.get("components") or []
    require(fits(content, 2000, 0), "content must be 2000 or fewer in length")
    require(not body.get("flags", 0) & ~flags, "flags")
    require(len(str(body.get("nonce", ""))) <= 25, "nonce must be 25 or fewer in length")
    if not (content.strip() or rows or has_file):
        raise Refused(400, 50006, "Cannot send an empty message")
    require(len(rows) <= 5 and all(row["type"] == 1 and 1 <= len(row["components"]) <= 5 for row in rows), "rows")
    buttons = [button for row in rows for button in row["components"]]
    for button in buttons:
        require(button["type"] == 2 and button["style"] in (1, 2, 3, 4), "button style")
        require(fits(button["label"], 80) and fits(button["custom_id"], 100), "button label or custom_id")
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "custom_id cannot be duplicated")


def check_commands(commands):
    require(len({command["name"] for command in commands}) == len(commands) <= 100, "command names")
    for command in commands:
        for named in (command, *command.get("options", [])):
            require(_NAME.fullmatch(named["name"]) and fits(named["description"], 100), f"command {named['name']}")


def check_choices(choices):
    require(len(choices) <= 25 and all(fits(c["name"], 100) and fits(c["value"], 100) for c in choices), "choices")
