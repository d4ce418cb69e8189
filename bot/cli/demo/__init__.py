"""`demo`: the way of a change, on a throwaway repository and with a scripted model."""

from bot.cli.demo.demo_run import demo

__all__ = ["demo"]
