"""What Slack refuses: from its published API description (slackapi/slack-api-specs) and its reference pages."""

import json
import re
from dataclasses import dataclass


class Refused(Exception):
    """Slack answers nearly every fault with HTTP 200 and the error's name."""

    def __init__(self, error, detail="", status=200, retry_after=None):
        super().__init__(f"{error} {detail}".strip())
        self.error, self.status, self.retry_after = error, status, retry_after


@dataclass(frozen=True)
class Method:
    a_minute: int
    scope: str = ""
    required: str = ""
    optional: str = ""
    takes_json: bool = True


TIER_3, TIER_4 = 50, 100
HISTORY = "history"
"""Stands for the scope of the conversation's kind."""
_PAGES = "latest oldest inclusive limit cursor"
_TEXT = "as_user attachments blocks link_names parse text"
METHODS = {
    "apps.connections.open": Method(30),  # tier 1, with a burst
    "auth.test": Method(600),
    "bots.info": Method(TIER_3, "users:read", "", "bot", takes_json=False),
    "chat.delete": Method(TIER_3, "chat:write", "channel ts", "as_user"),
    "chat.postEphemeral": Method(TIER_4, "chat:write", "channel user", f"{_TEXT} thread_ts"),
    "chat.postMessage": Method(
        600, "chat:write", "channel", f"{_TEXT} mrkdwn reply_broadcast thread_ts unfurl_links unfurl_media"
    ),
    "chat.update": Method(TIER_3, "chat:write", "channel ts", _TEXT),
    "conversations.history": Method(TIER_3, HISTORY, "channel", _PAGES, takes_json=False),
    "conversations.open": Method(TIER_3, "im:write", "", "channel users return_im"),
    "conversations.replies": Method(TIER_3, HISTORY, "channel ts", _PAGES, takes_json=False),
    "files.completeUploadExternal": Method(
        TIER_4, "files:write", "files", "channel_id thread_ts initial_comment blocks"
    ),
    "files.getUploadURLExternal": Method(TIER_4, "files:write", "filename length", "alt_txt snippet_type"),
    "files.info": Method(TIER_4, "files:read", "file", "count page limit cursor", takes_json=False),
    "reactions.add": Method(TIER_3, "reactions:write", "channel name timestamp"),
    "users.info": Method(TIER_4, "users:read", "user", "include_locale", takes_json=False),
}
POSTS_IN_A_BURST = (6, 3)
"""For one channel: so many in so many seconds. The rule is one a second, and "short bursts" are not defined."""
EVENT_SCOPES = {
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "message.mpim": "mpim:history",
    "reaction_added": "reactions:read",
}
RESERVED_COMMANDS = ("/status", "/invite", "/help", "/join", "/remind", "/search", "/topic", "/away", "/leave", "/who")
MOST_BLOCK_CHARACTERS = 13_000
"""Not in the docs: see issues 2509 and 2867 of slackapi/bolt-js."""
OWN_LINK = re.compile(r"https://[\w.-]*slack\.com/archives/")
"""A link to a message gets a preview even with both switches off: see issue 938 of slackapi/bolt-python."""
_PINGS = re.compile(r"<[@!]")
_NAMED = ("user", "usergroup", "broadcast")


def require(condition, error, detail=""):
    if not condition:
        raise Refused(error, detail)


def check_arguments(method, arguments):
    required = METHODS[method].required.split()
    require(set(required) <= set(arguments), "invalid_arguments", f"{method} needs {required}")
    unknown = set(arguments) - {*required, *METHODS[method].optional.split()}
    require(not unknown, "invalid_arg_name", str(unknown))
    for name in {"ts", "thread_ts", "timestamp"} & set(arguments):
        require(re.fullmatch(r"\d+\.\d{6}", arguments[name]), "bad_timestamp", arguments[name])


def check_manifest(manifest):
    features, settings, scopes = manifest["features"], manifest["settings"], manifest["oauth_config"]["scopes"]["bot"]
    about = manifest["display_information"]
    assert _fits(about["name"], 35) and _fits(about["description"], 140)
    assert re.fullmatch(r"[a-z0-9._-]{1,80}", features["bot_user"]["display_name"])
    assert features["app_home"]["messages_tab_enabled"] and not features["app_home"]["messages_tab_read_only_enabled"]
    assert settings["socket_mode_enabled"] and settings["interactivity"]["is_enabled"] and "commands" in scopes
    assert all(EVENT_SCOPES[event] in scopes for event in settings["event_subscriptions"]["bot_events"])
    for command in features["slash_commands"]:
        assert re.fullmatch(r"/[a-z0-9_-]{1,31}", command["command"]) and command["command"] not in RESERVED_COMMANDS
    for shortcut in features["shortcuts"]:
        assert _fits(shortcut["name"], 24) and _fits(shortcut["description"], 50)


def checked_blocks(given):
    blocks = json.loads(given) if isinstance(given, str) else given
    require(isinstance(blocks, list), "invalid_blocks_format")
    require(len(blocks) <= 50, "invalid_blocks", "more than 50")
    require(len(json.dumps(blocks, ensure_ascii=False)) <= MOST_BLOCK_CHARACTERS, "msg_blocks_too_long")
    for block in blocks:
        require(block["type"] in _BLOCKS and block.get("elements"), "invalid_blocks", str(block))
        _BLOCKS[block["type"]](block["elements"])
    return blocks


def may_ping(arguments, blocks):
    text = arguments.get("text", "") + arguments.get("initial_comment", "")
    links_names = is_on(arguments.get("link_names")) or arguments.get("parse") == "full"
    is_named = any(element["type"] in _NAMED for element in inline_elements(blocks))
    return bool(_PINGS.search(text) or (links_names and "@" in text) or is_named)


def inline_elements(blocks):
    return [each for b in blocks if b["type"] == "rich_text" for part in b["elements"] for each in part["elements"]]


def is_on(flag):
    return flag in (True, 1, "1", "true")


def _fits(text, longest):
    is_text = isinstance(text, str) and not re.search("[\ud800-\udfff]", text)
    return is_text and 0 < len(text.encode("utf-16-le")) // 2 <= longest


def _valid(condition, what):
    require(condition, "invalid_blocks", str(what)[:200])


def _rich_text(parts):
    for part in parts:
        _valid(part["type"] in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"), part)
        _valid(part["elements"], part)
        for element in part["elements"]:
            _valid(element["type"] in ("text", "link", "emoji", "channel", *_NAMED), element)
            _valid(set(element.get("style", ())) <= {"bold", "italic", "strike", "code"}, element)
            _valid(element["type"] != "text" or _fits(element["text"], MOST_BLOCK_CHARACTERS), element)
            _valid(element["type"] != "link" or _fits(element["url"], 3000), element)


def _actions(buttons):
    _valid(len(buttons) <= 25 and len({each["action_id"] for each in buttons}) == len(buttons), buttons)
    for each in buttons:
        _valid(each["type"] == "button" and each.get("style") in (None, "primary", "danger"), each)
        _valid(each["text"]["type"] == "plain_text" and _fits(each["text"]["text"], 75), each)
        _valid(_fits(each["value"], 2000) and _fits(each["action_id"], 255), each)


def _context(elements):
    _valid(len(elements) <= 10, elements)
    for each in elements:
        _valid(each["type"] == "plain_text" and _fits(each["text"], 3000), each)


_BLOCKS = {"rich_text": _rich_text, "actions": _actions, "context": _context}
"""Only the kinds whose text Slack does not parse."""
