"""The Slack app that a person makes for their team."""

import json

SLASH_COMMAND = "/crew"
SHORTCUT = "file_issue"
SCOPES = (
    "channels:history",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "im:history",
    "im:write",
    "mpim:history",
    "reactions:read",
    "reactions:write",
    "users:read",
)
MANIFEST = {
    "display_information": {"name": "pocketcrew", "description": "Your team of coding agents"},
    "features": {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "bot_user": {"display_name": "pocketcrew", "always_online": True},
        "shortcuts": [
            {
                "name": "File as an issue",
                "type": "message",
                "callback_id": SHORTCUT,
                "description": "Give this and its thread to the team",
            }
        ],
        "slash_commands": [
            {
                "command": SLASH_COMMAND,
                "description": "Send the team a command",
                "usage_hint": "status, issues or help",
                "should_escape": False,
            }
        ],
    },
    "oauth_config": {"scopes": {"bot": SCOPES}},
    "settings": {
        "event_subscriptions": {
            "bot_events": ["message.channels", "message.groups", "message.im", "message.mpim", "reaction_added"]
        },
        "interactivity": {"is_enabled": True},
        "socket_mode_enabled": True,
        "token_rotation_enabled": False,
    },
}


def as_json() -> str:
    return json.dumps(MANIFEST, separators=(",", ":"))
