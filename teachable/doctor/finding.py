"""One line of the doctor's report."""

from typing import NamedTuple


class Finding(NamedTuple):
    """What was found about a `subject`. The `text` of a problem also says what to change."""

    subject: str
    text: str
    is_problem: bool = False
