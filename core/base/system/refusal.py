"""The one exception that is shown to people and to models as it is."""


class Refusal(Exception):
    """Something was not done. The message is written for its reader and says what to do next."""
