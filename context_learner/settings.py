"""What a user may choose about context learning."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

Method = Literal["default", "flat", "dibm", "irbm", "stacked_irbm"]


@dataclass(frozen=True)
class ContextSettings:
    """Settings of `ContextLearner` and `SceneFollower`."""

    method: Annotated[
        Method, "Our deep Boltzmann machine, the same with one hidden layer, or a machine of Doğan et al."
    ] = "default"
    window_s: Annotated[float, "Objects seen within this many seconds make one scene."] = 1.5
    settle_s: Annotated[float, "A scene has settled when nothing has joined it for this many seconds."] = 1.0
    remembered_scenes: Annotated[int, "Most distinct scenes that the default method keeps for replay."] = 2048
    scenes_per_layer: Annotated[int, "Scenes after which stacked_irbm takes its top layer as finished."] = 500

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise ValueError(f"method is {self.method!r}; choose one of {', '.join(get_args(Method))}")
        for name in ("window_s", "settle_s"):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise ValueError(f"{name} is {value!r}; give a positive number of seconds")
        for name, least in (("remembered_scenes", 256), ("scenes_per_layer", 1)):
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} is {value!r}; give a whole number of at least {least}")
