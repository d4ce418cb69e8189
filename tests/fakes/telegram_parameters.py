"""Each method's parameters: those it requires, and the others that are acted on here.

Stricter than the service, which ignores a name that it does not know: a misspelling would go unseen.
"""

from tests.fakes.telegram_rules import bad

_SEND = {"message_thread_id", "disable_notification", "reply_markup"}
_EDIT = {"chat_id", "message_id", "reply_markup"}
_CAPTION = {"caption", "caption_entities"}

PARAMETERS = {
    "getMe": (set(), set()),
    "getUpdates": (set(), {"offset", "limit", "timeout", "allowed_updates"}),
    "setWebhook": ({"url"}, set()),
    "getWebhookInfo": (set(), set()),
    "deleteWebhook": (set(), set()),
    "sendMessage": ({"chat_id", "text"}, _SEND | {"entities", "link_preview_options"}),
    "sendPhoto": ({"chat_id", "photo"}, _SEND | _CAPTION),
    "sendDocument": ({"chat_id", "document"}, _SEND | _CAPTION),
    "sendVoice": ({"chat_id", "voice"}, _SEND | _CAPTION | {"duration"}),
    "editMessageText": (set(), _EDIT | {"text", "entities", "link_preview_options"}),
    "editMessageCaption": (set(), _EDIT | _CAPTION),
    "editMessageReplyMarkup": (set(), _EDIT),
    "deleteMessage": ({"chat_id", "message_id"}, set()),
    "createForumTopic": ({"chat_id", "name"}, set()),
    "getFile": ({"file_id"}, set()),
    "answerCallbackQuery": ({"callback_query_id"}, {"text"}),
    "sendChatAction": ({"chat_id", "action"}, {"message_thread_id"}),
    "setMyCommands": ({"commands"}, set()),
}
METHOD_NAMES = {method.lower(): method for method in PARAMETERS}


def check_parameters(method, parameters):
    required, optional = PARAMETERS[method]
    if missing := required - parameters.keys():
        raise bad(f'parameter "{min(missing)}" is required')
    if unknown := parameters.keys() - required - optional:
        raise bad(f'parameter "{min(unknown)}" is not known')
