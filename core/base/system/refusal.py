"""The one exception that is shown to people and to models as it is."""


class Refusal(Exception):
    """Something was not done. The message is written for its reader and says what to do next."""


class Clash(Refusal):
    """What was to be saved has met something that is there already, and nothing was overwritten."""

    def __init__(self, message: str, ways: dict[str, str] | None = None) -> None:
        """`ways` are the values of the act's `on_clash` that would go on, each with its label."""
        super().__init__(message)
        self.ways = ways or {}
