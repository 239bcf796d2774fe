"""Matching views against the lessons while the codebook changes."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from codebook_learner import ObjectSettings
from codebook_learner.codebook import Codebook
from codebook_learner.encoder import check_cues
from codebook_learner.evidence import Evidence
from codebook_learner.online_codebook import CodebookLearner
from object_views import View
from teachable.errors import StorageError
from teachable.memory.codebooks import codebook_arrays, codebook_from, load_words
from teachable.memory.lessons import StoredLessons
from teachable.recognition.encoded_lessons import EncodedLessons
from teachable.terminal.progress import progress

_FOUNDING_LESSONS = 50  # Of a memory that has lessons but no codebook, as after a change of features.


class Matcher:
    """Answers under one codebook while it encodes the lessons under the next, and then swaps at once.

    Until a codebook is offered, it grows a provisional one from the lessons, so teaching never has to wait.
    """

    def __init__(self, store: StoredLessons, settings: ObjectSettings, seed: int) -> None:
        self._store = store
        self._settings = settings
        self._state_name = f"codebook/{settings.method}"
        self._provisional: CodebookLearner | None = None
        self._next: EncodedLessons | None = None
        self._offered: Codebook | None = None
        self._current = EncodedLessons(store, self._first_codebook(seed), settings)
        for _ in progress(range(self._current.backlog), "Loading the lessons"):
            self._current.step()
        self._current.save()
        if self._provisional and self.codebook.size:
            self._store_codebook()

    @property
    def codebook(self) -> Codebook:
        return self._current.codebook

    @property
    def backlog(self) -> int:
        """How many views are still to be encoded under the next codebook."""
        return self._next.backlog if self._next else 0

    def match(self, view: View, view_id: int = 0) -> Evidence:
        return self._current.match(view, view_id)

    def prepare(self, view: View, view_id: int) -> None:
        """Encode a lesson before it is stored, so that one which cannot be encoded never is."""
        self._current.prepare(view, view_id)

    def offer(self, codebook: Codebook) -> None:
        """Take `codebook` as the next. A swap under way ends first, so that offers cannot starve it."""
        check_cues(codebook, self._settings.method)
        self._provisional = None
        self._offered = codebook

    def follow(self, view_ids: list[int], taught: View | None = None) -> None:
        """Take in, at once, a change that the store has made to these views."""
        if taught and self._provisional and self._provisional.observe(taught, taught=True):
            self._offered = self._provisional.codebook
        for lessons in filter(None, (self._current, self._next)):
            lessons.note_changed(view_ids)
        self._current.catch_up()
        while not self.codebook.size and self.step():  # Without words there is nothing to answer from.
            pass

    def step(self) -> bool:
        """Do one bounded piece of the work on the next codebook, and tell whether more is left."""
        if self._next is None:
            offered, self._offered = self._offered, None
            if offered is None or offered.id == self.codebook.id:
                return False
            self._next = EncodedLessons(self._store, offered, self._settings)
        lessons, self._next = self._next, None  # If the step fails, this codebook is given up.
        if lessons.step():
            self._next = lessons
        else:
            self._current = lessons
            lessons.save()
            self._store_codebook()
        return True

    def idle(self) -> bool:
        """As `step`, but first do ahead of time what the next match would have to."""
        return self._current.step() or self.step()

    def finish(self) -> None:
        """Swap to the newest codebook now."""
        while self.step():
            if self.backlog:
                for _ in progress(range(self.backlog), "Encoding the lessons anew"):
                    self.step()

    def save(self) -> None:
        for lessons in filter(None, (self._current, self._next)):
            lessons.save()

    def _store_codebook(self) -> None:
        with suppress(StorageError):  # The next start then takes an older one, or learns one.
            self._store.database.save({self._state_name: codebook_arrays(self.codebook)})

    def _first_codebook(self, seed: int) -> Codebook:
        stored = load_words(
            self._store.database,
            self._state_name,
            lambda arrays: codebook_from(arrays, self._settings.method),
        )
        if stored:
            return stored
        self._provisional = CodebookLearner(self._settings, seed)
        for lesson in islice(self._store.lessons(), _FOUNDING_LESSONS):
            self._provisional.observe(lesson.view, taught=True)
        return self._provisional.codebook or Codebook({})
