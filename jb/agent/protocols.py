"""The interface that the loop requires of a supervisor."""

from typing import Protocol, runtime_checkable

from jb.models.client import ModelClient
from jb.records import Checkpoint, Review, Step


@runtime_checkable
class Supervisor(Protocol):
    """Reviews checkpoints and selects evidence. It has no tools and never writes the answer."""

    name: str
    screens: bool  # it can review evidence that has no draft yet
    checks: bool  # a draft with an invalid citation is rejected without calling `review`

    def review(self, checkpoint: Checkpoint, client: ModelClient, /) -> Step[Review]: ...
