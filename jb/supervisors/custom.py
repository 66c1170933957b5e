"""Adapts a user's function or object to the `Supervisor` protocol."""

from collections.abc import Callable, Generator
from copy import replace
from typing import Any, TypeIs

from jb.agent.protocols import Supervisor
from jb.errors import JbError
from jb.models.client import ModelClient
from jb.records import Checkpoint, Review, Step

type SupervisorLike = Supervisor | Callable[[Checkpoint], Review]


def is_custom_supervisor(value: object) -> TypeIs[SupervisorLike]:
    """Return whether `value` is a function or has a `review` method, as opposed to naming or being a model."""
    return callable(value) or callable(getattr(value, "review", None))


def adapt_supervisor(supervisor: SupervisorLike) -> Supervisor:
    """Return a `Supervisor` for `supervisor`.

    Args:
        supervisor: A function from a checkpoint to a review, or an object whose `review(checkpoint, client)` returns
            a review or is a generator that does.
    """
    if isinstance(supervisor, type):
        raise JbError(f"supervisor is the class {supervisor.__name__}. Pass an instance: {supervisor.__name__}().")
    return supervisor if isinstance(supervisor, CustomSupervisor) else CustomSupervisor(supervisor)


class CustomSupervisor:
    """An exception or an invalid return value of the user's code is a failed review, so the draft is kept."""

    def __init__(self, target: Any) -> None:
        function = getattr(target, "func", target)  # of a functools.partial
        self.name = str(getattr(target, "name", None) or getattr(function, "__name__", type(target).__name__))
        self.screens = bool(getattr(target, "screens", False))
        self.checks = bool(getattr(target, "checks", True))
        self.target = target

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        try:
            review = yield from self._call_target(checkpoint, client)
        except JbError:
            raise  # the loop handles model errors, limits and Stop
        except Exception as error:
            return self._create_failed_review(f"raised {type(error).__name__}: {error}", client)
        if not isinstance(review, Review):
            return self._create_failed_review(f"returned {type(review).__name__}, not a jb.Review.", client)
        if unknown := {pointer.number for pointer in review.pointers} - {item.number for item in checkpoint.excerpts}:
            return self._create_failed_review(f"points to excerpt {min(unknown)}, which does not exist.", client)
        return replace(review, feedback=client.redact(review.feedback))

    def _call_target(self, checkpoint: Checkpoint, client: ModelClient) -> Step[object]:
        if not hasattr(self.target, "review"):
            return self.target(checkpoint)
        result = self.target.review(checkpoint, client)
        if isinstance(result, Generator):
            return (yield from result)
        return result

    def _create_failed_review(self, cause: str, client: ModelClient) -> Review:
        return Review(verdict="failed", feedback=client.redact(f"The review failed: {self.name} {cause}"))
