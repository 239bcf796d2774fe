"""What a user can choose about finding objects."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class ViewSettings:
    """Range and size limits."""

    min_range: Annotated[float, "Things nearer than this are ignored, such as a gripper, in metres."] = 0.1
    max_range: Annotated[float, "Objects farther from the camera than this are ignored, in metres."] = 2.5
    min_size: Annotated[float, "Things whose longest side is shorter than this are ignored, in metres."] = (
        0.025
    )
    max_size: Annotated[float, "Things with a side longer than this are furniture, in metres."] = 0.55
    hold_range: Annotated[float, "A thing held up counts within this distance, in metres; 0 is off."] = 1.5

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value >= 0:
                raise ValueError(f"{name} must be 0 or more metres, got {value!r}")
        if self.max_range <= self.min_range:
            raise ValueError(f"max_range must be above min_range ({self.min_range}), got {self.max_range}")
        if self.max_size <= self.min_size:
            raise ValueError(f"max_size must be above min_size ({self.min_size}), got {self.max_size}")

    def allow(self, distance: float, longest_side: float, is_held: bool) -> bool:
        """Tell whether a thing is within the limits."""
        reach = min(self.hold_range, self.max_range) if is_held else self.max_range
        return self.min_range <= distance <= reach and self.min_size <= longest_side <= self.max_size
