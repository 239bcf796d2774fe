"""What a teacher should know about a new lesson, or about those of a label."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

from codebook_learner import Answer
from teachable_core.errors import DamagedError
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.records import CategoryTable
from teachable_core.objects.matcher import Matcher
from teachable_core.results import LabelReview
from teachable_core.seeing.comparing import Thumbnail

_NEARLY_EQUAL = 0.8  # As difflib measures it. Two swapped letters of six give 0.83.


def lesson_warnings(label: str, answers: Iterable[Answer[int]], table: CategoryTable) -> tuple[str, ...]:
    """Warn of a likely typing error, and of lookalikes. `answers` and `table` are from before the lesson."""
    warnings = []
    if label and label not in table.ids and (near := _nearly_equal(label, table.ids)):
        warnings.append(
            f"{label!r} is a new label, and nearly equals {near!r}. If you meant that, undo this."
        )
    taken_for = Counter(
        table.labels.get(category, label) for answer in answers for category in _taken_for(answer)
    )
    for other in [other for other, _ in taken_for.most_common() if other != label][:2]:
        warnings.append(
            f"It looks like {other!r}. If it is another thing, teach both from more sides. "
            "If that name was wrong, correct it."
        )
    return tuple(warnings)


def _taken_for(answer: Answer[int]) -> list[int]:
    """Return the label, or the two likeliest categories of a tie that is all that keeps it unknown."""
    tie = answer.alternatives[:2] if answer.tied else ()
    if sum(other.probability for other in tie) > 0.5:
        return [other.label for other in tie]
    return [answer.label] if answer.label else []


def review_label(category: int, store: StoredLessons, matcher: Matcher, most_views: int) -> LabelReview:
    """Judge a label by a few of its views, each matched as if it had not been taught."""
    view_ids, labels, thumbnails = store.view_ids(category), store.table.labels, []
    sample = view_ids[:: 1 + (len(view_ids) - 1) // most_views]
    for view_id in sample:
        with suppress(DamagedError):
            thumbnails.append(Thumbnail.of(store.view(view_id)))
    answers = (matcher.match_with_others(view_id).decide() for view_id in sample)
    rivals = Counter(rival for answer in answers for rival in _taken_for(answer) if rival != category)
    rates = {labels[rival]: count / len(sample) for rival, count in rivals.most_common() if rival in labels}
    return LabelReview(
        label=labels[category],
        view_count=len(view_ids),
        needs_another_side=not any(other.differs_from(thumbnails[0]) for other in thumbnails[1:]),
        confused_with=tuple(rates),
        confusion_rates=tuple(rates.values()),
    )


def _nearly_equal(label: str, labels: Iterable[str]) -> str:
    """Labels with other numbers in them, such as 'can 1' and 'can 2', are meant to differ."""

    def digits(text: str) -> list[str]:
        return [character for character in text if character.isdigit()]

    folded = {other.casefold(): other for other in labels if digits(other) == digits(label)}
    near = get_close_matches(label.casefold(), folded, n=1, cutoff=_NEARLY_EQUAL)
    return folded[near[0]] if near else ""
