"""The errors that every layer raises, each with a message for the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input or usage. The message names the file, the line and the fix; it is never retried."""


class RunError(RuntimeError):
    """The run cannot go on, for a cause that the message names and that a retry would not cure."""


def explain(error: "ValidationError") -> str:
    """Name each wrong setting and say what is wrong with it."""
    problems = []
    for problem in error.errors():
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        wrong = "no such setting; check its spelling" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(": ".join(filter(None, [key, wrong.removeprefix("Value error, ")])))
    return "; ".join(problems)
