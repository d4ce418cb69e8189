"""`eval`: a few small real tasks for the user's own models, on throwaway repositories."""

from bot.cli.evaluation.eval_command import evaluate as eval

__all__ = ["eval"]
