"""The exception hierarchy. Each message is one line that names the cause and the fix."""

lazy from pydantic import ValidationError


class JbError(Exception):
    """Base class of the errors that the user can correct."""


class ModelError(JbError):
    """A model call failed. After an `outage` it may succeed later; `wait` is the retry delay, or None for no retry."""

    def __init__(self, message: str, *, outage: bool = False, wait: float | None = 0.0) -> None:
        super().__init__(" ".join(message.split()))
        self.outage = outage
        self.wait = wait
        self.retries: tuple[str, ...] = ()


class ToolError(JbError):
    """A tool call failed. The message is returned to the model."""

    def __init__(self, message: str, *, outage: bool = False) -> None:
        super().__init__(message)
        self.outage = outage


class RunStoppedError(JbError):
    """The user or a budget limit ended the run."""


class JobPausedError(JbError):
    """A study or job cannot continue now. Completed work is stored."""


def format_validation_error(error: ValidationError) -> str:
    """Format `error` as one line without the input values, which may be private."""
    messages = []
    for detail in error.errors()[:3]:
        location = ".".join(map(str, detail["loc"])) or "value"
        message = "unknown name" if detail["type"] == "extra_forbidden" else detail["msg"].removeprefix("Value error, ")
        messages.append(f"{location}: {message}")
    return "; ".join(messages)
