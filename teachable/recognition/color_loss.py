"""Noticing that a camera's colour has stopped."""

COLOR_LOST = (
    "The camera sent colour before and now sends none, so nothing in sight is named or taught. "
    "Restore its colour stream, or restart to go by shape alone."
)


class ColorLoss:
    """`lost` is true while the frames lack the colour that earlier frames of the same camera had."""

    def __init__(self) -> None:
        self.lost = False
        self._colored_frame_id: str | None = None

    def note(self, frame_id: str, has_color: bool) -> None:
        if has_color:
            self._colored_frame_id = frame_id
        self.lost = not has_color and frame_id == self._colored_frame_id
