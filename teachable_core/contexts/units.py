"""The context learner's visible units: taught categories, anonymous kinds, a detector's labels, furniture."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from context_learner.results import LabelProbability
from context_learner.units import MAX_SCENE_LABELS
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.records import CategoryTable
from teachable_core.results import NamedObject
from teachable_core.seeing.kinds import KindTable

KIND, DETECTED, FURNITURE = "kind:", "detected:", "furniture:"
"""How their keys begin. That of a category is its id, so that a rename costs nothing."""


def is_anonymous(key: str) -> bool:
    return key.startswith((KIND, FURNITURE))


def checked_labels(labels: Iterable[str]) -> list[str]:
    """Return the different labels of a list as a user gave it."""
    labels = labels if isinstance(labels, str) else list(labels)
    if isinstance(labels, str) or not all(isinstance(label, str) for label in labels):
        raise RequestError(ErrorCode.INVALID, "Give a list of labels, such as ['sink', 'oven'].")
    if len(labels := list(dict.fromkeys(labels))) > MAX_SCENE_LABELS:
        raise RequestError(ErrorCode.LIMIT, f"A scene has {MAX_SCENE_LABELS} different labels at most.")
    return list(map(clean_label, labels))


def keys_of(objects: Iterable[NamedObject], labels: Iterable[str], furniture: Iterable[str]) -> set[str]:
    """A thing counts if it stands, and by its appearance alone."""
    standing = [item for item in objects if item.supported]
    keys = {str(item.appearance_category_id or f"{KIND}{item.kind_id}") for item in standing}
    return keys | {DETECTED + label for label in labels} | {FURNITURE + label for label in furniture}


@dataclass(frozen=True)
class Units:
    """What the keys stand for now."""

    categories: CategoryTable = field(default_factory=CategoryTable)
    kinds: KindTable = field(default_factory=KindTable)

    def name(self, key: str) -> str:
        """Empty for a category or a kind that is gone, or has not been heard of yet."""
        if key.isdigit():
            return self.categories.labels.get(int(key), "")
        if not key.startswith(KIND):
            return key.partition(":")[2]
        return "" if self.heir(key) else self.kinds.names.get(int(key.removeprefix(KIND)), "")

    def names(self, keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(self.name, keys))))

    def labelled(self, pairs: Iterable[tuple[str, float]]) -> tuple[LabelProbability, ...]:
        """Leave out what is anonymous or gone. A label that is both taught and detected comes once."""
        named: dict[str, float] = {}
        for key, probability in pairs:
            if not is_anonymous(key) and (name := self.name(key)):
                named.setdefault(name, probability)
        return tuple(LabelProbability(*pair) for pair in named.items())

    def heir(self, key: str) -> str:
        """Return the key of what a named kind, or a merged or forgotten category, has become; or ""."""
        labels, successors = self.categories.labels, self.categories.successors
        pairs = zip(self.kinds.named, self.kinds.heirs, strict=True)
        if key.startswith(KIND):
            own = int(key.removeprefix(KIND))
            heirs = (successors.get(heir, heir) for kind, heir in pairs if kind == own)
            return next((str(heir) for heir in heirs if heir in labels), "")
        if not key.isdigit() or int(key) in labels:
            return ""
        kinds = (f"{KIND}{kind}" for kind, heir in pairs if heir == int(key))
        before = (self.heir(kind) or kind for kind in kinds)
        return str(successors[int(key)]) if int(key) in successors else next(before, "")

    def keys_for(self, label: str, learned: Collection[str]) -> list[str]:
        """Return the keys of a label or a group as a user typed it, lessons first; or refuse it."""
        names = self.categories.members(label)
        others = [key for key in learned if key.startswith((DETECTED, FURNITURE)) and self.name(key) in names]
        is_taught = any(name in self.categories.ids for name in names)
        return (
            [*map(str, sorted(self.categories.ids_of(label))), *others] if is_taught or not others else others
        )
