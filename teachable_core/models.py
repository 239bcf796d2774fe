"""The pretrained models as the other parts call them, whether they run in this process or in a node.

What uses them is a coroutine. A node goes on with its frames while that waits, and `Perception` calls `wait`.
"""

from __future__ import annotations

from collections.abc import Coroutine
from functools import lru_cache
from typing import Any, TypeVar

from teachable_core.config.settings import NodeSettings
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.progress import progress
from teachable_models.models import Models
from teachable_models.vocabulary import Name, read_names

MODELS_OFF = "The pretrained models are off. Set models to true, or under ROS launch with models:=true."
Result = TypeVar("Result")


class ModelClient:
    """Calls the models in this process, if there are any.

    Attributes:
        why_off: The cause and the remedy for while they cannot be called.
    """

    def __init__(self, models: Models | None = None, why_off: str = MODELS_OFF) -> None:
        self.models, self.why_off = models, why_off

    @classmethod
    def of(cls, settings: NodeSettings) -> ModelClient:
        """Raise an ImportError or a `WeightsError` if the models are wanted and cannot be had."""
        return cls(required_models(settings) if settings.models else None)

    @property
    def id(self) -> str:
        """A hash of the weights. Empty unless the models can be called."""
        return self.models.id if self.models else ""

    def check(self) -> None:
        if not self.id:
            raise RequestError(ErrorCode.INACTIVE, self.why_off)

    async def call(self, name: str, **arguments: Any) -> Any:
        """Return what the method of `Models` with this name does, or raise a `RequestError`."""
        self.check()
        return getattr(self.models, name)(**arguments)


def wait(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine whose models are in this process, so that it never pauses."""
    try:
        work.send(None)
    except StopIteration as end:
        return end.value
    raise RuntimeError("Only a node can wait for the models of another process.")


def required_models(settings: NodeSettings) -> Models:
    """Load the models, once for each process."""
    return _shared_models(settings.models_dir, tuple(read_names(settings.models_names)))


@lru_cache(1)
def _shared_models(models_dir: str, names: tuple[Name, ...]) -> Models:
    return Models(models_dir, names, progress)
