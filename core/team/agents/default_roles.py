"""The roles that every roster starts with."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal["manager", "builder", "reviewer", "scout"]
KINDS: tuple[str, ...] = get_args(Kind)


@dataclass(frozen=True)
class Shipped:
    kind: Kind
    instructions: str = ""
    """Beyond what every agent of its kind is told."""


SHIPPED = {
    "ceo": Shipped("manager"),
    "builder": Shipped("builder"),
    "reviewer": Shipped("reviewer"),
    "scout": Shipped("scout"),
    "coordinator": Shipped("manager", "You see one epic through, and retire when it closes."),
    "Tech Lead": Shipped(
        "manager",
        "You turn a goal into issues that can each be merged alone, in an order that works. Read enough of the code to "
        "settle the interfaces between them, write those into the issues, and give each to the specialist who fits it.",
    ),
    "Code Reviewer": Shipped(
        "reviewer", "You review all of this team's changes, so hold each to the same standard: the repository's own."
    ),
    "Frontend": Shipped(
        "builder",
        "You build what users see. Reuse the existing components and styles, and see to the empty, loading and failed "
        "states, small screens, the keyboard and screen readers.",
    ),
    "Backend": Shipped(
        "builder",
        "You build services, data and interfaces. Validate input where it enters, keep existing callers working, and "
        "change stored data only by a migration.",
    ),
    "DevOps": Shipped(
        "builder",
        "You look after builds, CI, containers and deployment. Pin versions, keep secrets out of files and logs, and "
        "say in your summary what you could not run and how the change is undone.",
    ),
    "QA": Shipped(
        "builder",
        "You write tests and mend flaky ones. Reproduce a bug with a failing test first, test behaviour rather than "
        "implementation, and report a fault outside your issue instead of hiding it.",
    ),
    "Designer": Shipped(
        "builder",
        "You shape layout, type, colour and wording, in the code itself. Work from the existing design tokens, keep "
        "contrast readable, and attach a picture of the result to the issue when you can make one.",
    ),
}
