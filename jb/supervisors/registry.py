"""Creates a supervisor from a name or a model."""

from jb.agent.protocols import Supervisor
from jb.config import Config
from jb.errors import ModelError
from jb.models.base import Model
from jb.models.client import ModelClient
from jb.models.registry import ModelSpec, load_model
from jb.records import Checkpoint, Review, Step
from jb.supervisors.chat import ChatSupervisor
from jb.supervisors.custom import SupervisorLike, adapt_supervisor, is_custom_supervisor
from jb.supervisors.extractive.supervisor import ReaderSupervisor
from jb.supervisors.rules import RulesSupervisor
from jb.supervisors.yes_no import YesNoSupervisor


def create_supervisor(model: Model, threshold: float | None = None) -> Supervisor:
    """Return the supervisor for `model`. `threshold`, the minimum accepted score, overrides the model's own setting."""
    threshold = model.info.settings.threshold if threshold is None else threshold
    if not model.info.chat:
        return ReaderSupervisor(model, threshold)
    if model.info.settings.brief:
        return YesNoSupervisor(model, threshold)
    return ChatSupervisor(model, threshold)


def load_supervisor(supervisor: ModelSpec | SupervisorLike | None, config: Config) -> Supervisor | None:
    """Return the supervisor for a name, a model, a function or an object; or None for `None` and `"none"`."""
    if supervisor is None or str(supervisor).lower() == "none":
        return None
    if is_custom_supervisor(supervisor):
        return adapt_supervisor(supervisor)
    if str(supervisor).lower() == "rules":
        return RulesSupervisor()
    try:
        return create_supervisor(load_model(supervisor, config))
    except ModelError as error:
        if not error.outage:
            raise
        return UnavailableSupervisor(str(supervisor), error)


class UnavailableSupervisor:
    """A supervisor whose host is down. The worker still answers, and the answer is `unverified`."""

    screens, checks = False, True

    def __init__(self, name: str, error: ModelError) -> None:
        self.name, self._error = name, error

    def review(self, checkpoint: Checkpoint, client: ModelClient) -> Step[Review]:
        raise self._error
