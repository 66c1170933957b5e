"""A supervisor for the control arms of a study."""

import random
from collections.abc import Callable

from jb.models.client import ModelClient
from jb.records import Checkpoint, Review, Step


class PredicateSupervisor:
    """Accepts or rejects a draft by a predicate, with no specific feedback and no pointers."""

    screens = checks = False

    def __init__(self, name: str, accepts: Callable[[str], bool]) -> None:
        self.name, self._accepts = name, accepts

    @classmethod
    def create_random(cls, rate: float, seed: int) -> PredicateSupervisor:
        rng = random.Random(seed)
        return cls("random", lambda draft: rng.random() >= rate)

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        yield from ()
        if self._accepts(checkpoint.draft or ""):
            return Review(verdict="accept")
        return Review(verdict="more_work", feedback="More work is needed.")
