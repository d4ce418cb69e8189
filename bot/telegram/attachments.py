"""What a message holds besides words."""

from bot.chat.render.platform import Attachment
from bot.chat.render.update_fields import at, count_at, list_at, text_at

# Each kind, and a name for a file that comes without one.
# An animation also has `document`, and a venue `location`, so the order matters.
_KINDS = {
    "voice": ("voice note", "voice.ogg"),
    "video_note": ("video note", "video.mp4"),
    "photo": ("photo", "photo.jpg"),
    "live_photo": ("photo", "photo.jpg"),
    "animation": ("animation", "animation.mp4"),
    "video": ("video", "video.mp4"),
    "audio": ("audio file", "audio.mp3"),
    "document": ("document", "document"),
    "sticker": ("sticker", "sticker.webp"),
    "venue": ("place", ""),
    "location": ("location", ""),
    "contact": ("contact", ""),
    "poll": ("poll", ""),
    "checklist": ("checklist", ""),
    "dice": ("dice", ""),
    "game": ("game", ""),
    "story": ("story", ""),
    "paid_media": ("paid media", ""),
    "rich_message": ("rich message", ""),
}


def read_attachments(message: object) -> tuple[Attachment, ...]:
    """One at most: each file of an album is a message of its own."""
    key = next((key for key in _KINDS if at(message, key) is not None), None)
    if key is None:
        return ()
    kind, usual_name = _KINDS[key]
    file = _largest_photo(message) if kind == "photo" else at(message, key)
    if not (ref := text_at(file, "file_id")):
        return (Attachment(kind),)
    name = text_at(file, "file_name") or _moving_sticker_name(file) or usual_name
    return (Attachment(kind, name, count_at(file, "file_size"), ref),)


def _largest_photo(message: object) -> object:
    sizes = list_at(message, "photo") or list_at(message, "live_photo", "photo")
    return max(sizes, key=lambda size: count_at(size, "width") * count_at(size, "height"), default=None)


def _moving_sticker_name(file: object) -> str:
    return "sticker.webm" if at(file, "is_video") else "sticker.tgs" if at(file, "is_animated") else ""
