"""All settings under their parameter names, such as `views.max_range`, and the files that hold them."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from difflib import SequenceMatcher
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import yaml

from codebook_learner import ObjectSettings
from context_learner import ContextSettings
from object_views import ViewSettings
from object_views.cameras import MAX_CAMERAS
from teachable_core.errors import suggestion


@dataclass(frozen=True)
class NodeSettings:
    """What belongs to none of the three parts. These parameters have no prefix."""

    memory_dir: Annotated[
        str, "Folder of the memory. Empty: `teachable_perception/<namespace>` under `$ROS_HOME`."
    ] = ""
    autostart: Annotated[bool, "Configure and activate without a lifecycle manager."] = True
    learning: Annotated[bool, "False freezes the words, the contexts and the self-taught views."] = True
    input: Annotated[
        Literal["cloud", "images"],
        "Read `points`, or `depth/image`, `color/image` and `depth/camera_info`.",
    ] = "cloud"
    camera_name: Annotated[str, "Of this `views_node`'s camera, where there are several."] = ""
    camera_number: Annotated[
        int, "Its own number, up to 7. Above 0, its own topics and `pick` begin with `camera_name`."
    ] = 0
    base_frame: Annotated[str, "TF frame whose z axis is up. Empty: work that out from the scene."] = ""
    output_frame: Annotated[str, "TF frame of the poses. Empty: the camera's."] = ""
    sensor_frame: Annotated[str, "TF frame of the camera, for a cloud that is given in another frame."] = ""
    depth_scale: Annotated[
        float, "Metres to a unit of depth, such as 0.0001. 0: millimetres for integers, else metres."
    ] = 0.0
    console_host: Annotated[
        str, "Address that the console listens on. On any but loopback, it serves HTTPS."
    ] = "127.0.0.1"
    console_port: Annotated[int, "Port of the console. 0: any free one."] = 8642
    models: Annotated[
        bool, "Use the pretrained models. The nodes need `models_node` for that, and report its absence."
    ] = False
    models_dir: Annotated[
        str, "Folder that `teachable models download --to` has filled. Empty: the Hugging Face hub."
    ] = ""
    models_names: Annotated[
        str, "Text file of the names that `suggest` chooses from, one a line. Empty: 580 household things."
    ] = ""
    models_timeout_s: Annotated[
        float,
        "After this long without an answer from `models_node`, `pick` does without it and `search` fails.",
    ] = 5.0
    input_timeout_s: Annotated[float, "Nothing is in sight once no frame has come for this long."] = 3.0
    correct_timeout_s: Annotated[float, "`correct` takes the `view_id` of an `ask` for this long."] = 60.0
    transform_timeout_s: Annotated[float, "A frame waits this long for its pose in `output_frame`."] = 0.3

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith("_timeout_s") and not value > 0:
                raise ValueError(f"{name} is {value!r}; give a positive number of seconds")
        if not 0 <= self.camera_number < MAX_CAMERAS:
            raise ValueError(f"camera_number is {self.camera_number!r}; give 0 to {MAX_CAMERAS - 1}")
        if (self.camera_name or self.camera_number) and not re.fullmatch(
            "[A-Za-z](_?[A-Za-z0-9])*", self.camera_name
        ):
            raise ValueError(f"camera_name is {self.camera_name!r}; give letters and digits, such as wrist")
        if self.depth_scale < 0:
            raise ValueError(f"depth_scale is {self.depth_scale!r}; give 0 or more metres")
        if not 0 <= self.console_port <= 65535:
            raise ValueError(f"console_port is {self.console_port!r}; give 0 to 65535")


@dataclass(frozen=True)
class Settings:
    """The settings of the three parts, and of the nodes round them."""

    nodes: NodeSettings = field(default_factory=NodeSettings)
    views: ViewSettings = field(default_factory=ViewSettings)
    objects: ObjectSettings = field(default_factory=ObjectSettings)
    contexts: ContextSettings = field(default_factory=ContextSettings)

    @classmethod
    def from_parameters(cls, values: Mapping[str, Any]) -> Settings:
        """Build settings from values by parameter name. A wrong name or value is a ValueError."""
        groups: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
        for name, value in values.items():
            if name not in PARAMETERS:
                raise ValueError(f"There is no setting {name!r}.{_nearest_parameter(name)}")
            parameter = PARAMETERS[name]
            groups[parameter.group][parameter.field] = parameter.checked(value)
        return cls(**{group: _GROUPS[group](**given) for group, given in groups.items()})

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """As `from_parameters`, for a change while running: the other settings stay as they are."""
        settings = self.from_parameters(
            {name: p.value_in(self) for name, p in PARAMETERS.items()} | {**values}
        )
        for name in values:
            if not PARAMETERS[name].live:
                raise ValueError(f"{name} cannot be set while running. Set it at the start.")
        return settings

    @classmethod
    def load(cls, path: str | Path) -> Settings:
        """Read a YAML file: the nodes' own parameter file, or just its part under `ros__parameters`."""
        try:
            values: dict[str, Any] = {}
            for name, value in _leaves(yaml.compose(Path(path).read_bytes(), yaml.SafeLoader)):
                if values.setdefault(name, value) != value:
                    raise ValueError(f"{name} is both {values[name]!r} and {value!r}. Keep one of the two.")
            return cls.from_parameters(values)
        except (yaml.YAMLError, ValueError) as error:
            raise ValueError(f"{path}: {error}") from error


@dataclass(frozen=True)
class Parameter:
    """One field of a settings class."""

    group: str
    field: str
    kind: Any
    default: Any
    description: str

    @property
    def name(self) -> str:
        return self.field if self.group == "nodes" else f"{self.group}.{self.field}"

    @property
    def live(self) -> bool:
        """Whether it can be set while running: the limits on range and size, all times, and two more."""
        return (
            self.group == "views"
            or self.field.endswith("_s")
            or self.field in ("learning", "known_threshold")
        )

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    def value_in(self, settings: Settings) -> Any:
        return getattr(getattr(settings, self.group), self.field)

    def checked(self, value: Any) -> Any:
        """Return `value` as this parameter's type, or raise a ValueError that names both."""
        if self.choices:
            if value in self.choices:
                return value
            hint = suggestion(str(value), self.choices)
            raise ValueError(f"{self.name} is {value!r}, not one of {', '.join(self.choices)}.{hint}")
        if self.kind in (int, float):
            number = _as_number(value)
            if math.isfinite(number) and self.kind(number) == number:
                return self.kind(number)
        elif isinstance(value, self.kind):
            return value
        raise ValueError(f"{self.name} is {value!r}, but takes a value like {self.default!r}.")


def is_ours(name: str) -> bool:
    """Tell whether a parameter is one of these settings, if perhaps misspelt. Others are other packages'."""

    def is_slip_of(other: str) -> bool:
        shared = sum(block.size for block in SequenceMatcher(None, name, other).get_matching_blocks())
        return len(other) >= 8 and max(len(name), len(other)) - shared <= 1

    return (
        name in PARAMETERS
        or name.startswith(("views.", "objects.", "contexts."))
        or any(map(is_slip_of, PARAMETERS))
    )


def near_miss(name: str) -> str:
    """Return a warning if another package's parameter may be meant for one of these."""
    same_field = [other.name for other in PARAMETERS.values() if other.field == name.rpartition(".")[2]]
    hint = suggestion(name, same_field or PARAMETERS, cutoff=0 if same_field else 0.8)
    return hint and f"The parameter {name!r} is none of this package's, and has no effect here.{hint}"


def _as_number(value: Any) -> float:
    """Go by the text, since YAML 1.1 takes `1e-3` for a string and Python takes `true` for 1."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _leaves(node: yaml.Node | None, path: str = "") -> Iterator[tuple[str, Any]]:
    """Go by YAML's nodes, in which a repeated heading does not yet hide the first."""
    name = path.rpartition("ros__parameters.")[2].rstrip(".")
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _leaves(child, f"{path}{key.value}.")
    elif node is not None:
        value = yaml.SafeLoader("").construct_document(node)
        if value is None and name not in PARAMETERS:
            return  # A heading whose lines are all commented out.
        if not path:
            raise ValueError("Expected lines such as `views.max_range: 2.0`.")
        is_shared = "ros__parameters." in path or name == "use_sim_time"
        if is_ours(name) or not is_shared:
            yield name, value
        elif warning := near_miss(name):
            logging.getLogger(__name__).warning("%s", warning)


def _nearest_parameter(name: str) -> str:
    same_field = [other.name for other in PARAMETERS.values() if other.field == name.rpartition(".")[2]]
    return suggestion(name, same_field or PARAMETERS, cutoff=0)


def _parameters() -> Iterator[Parameter]:
    for group, settings in _GROUPS.items():
        hints = get_type_hints(settings, include_extras=True)
        for setting in fields(settings):
            kind, description = get_args(hints[setting.name])
            yield Parameter(group, setting.name, kind, setting.default, description)


_GROUPS = get_type_hints(Settings)
PARAMETERS = {parameter.name: parameter for parameter in _parameters()}
