"""The whole pipeline in one object, without ROS."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from codebook_learner.codebook import Codebook
from context_learner.model import ContextModel
from object_views import Frame, Segmenter, View
from object_views.segmentation.masks import Masks, as_labels
from teachable.config.settings import Settings
from teachable.errors import ErrorCode, RequestError, StorageError, after_commit, refusing
from teachable.memory import memory_folder
from teachable.memory.exchange import Imported, back_up
from teachable.memory.labels import clean_label
from teachable.places.results import MapEntry, MisplacedEntry
from teachable.places.stored_map import StoredMap
from teachable.pretrained.local_models import LocalModels, load_models, outline
from teachable.pretrained.requests import MODELS_OFF
from teachable.recognition.recognizer import Recognizer
from teachable.recognition.stored_codebook import StoredCodebook
from teachable.recognition.stored_contexts import StoredContexts
from teachable.recognition.view_collector import ViewCollector, checked_time_limit
from teachable.recognition.view_finder import ViewFinder
from teachable.results import (
    ChangeInfo,
    Context,
    ContextInfo,
    LabelProbability,
    LabelReview,
    Recognition,
    RecognizedObject,
    Scene,
    Taught,
    TaughtViews,
    ViewInfo,
)
from teachable.terminal.progress import progress

_VIEWS_PER_CALL = 16  # Encoded under a new codebook. A count, not a time, keeps the results repeatable.


class Perception:
    """What the four nodes do, with a method for each service. A refusal is a `RequestError`.

    A request means its `view` if that is given; else its `object_id` in the last frame; else the object that
    is held up, or the one nearest the centre. The last frame stays in sight for as long as no other comes.
    Any number of threads may call it; the calls run one at a time.

    Args:
        memory_dir: The memory's folder. None: the one that the nodes use by default.
        segmenter: Finds the things of each frame, in place of the default: anything with `segment(frame)`,
            which returns masks as for `observe`.
        read_only: Learn and store nothing. This works while nodes are running on the same memory.
    """

    def __init__(
        self,
        memory_dir: str | Path | None = None,
        settings: Settings | None = None,
        *,
        segmenter: Segmenter | None = None,
        seed: int = 0,
        read_only: bool = False,
    ) -> None:
        self._lock = threading.RLock()
        self._settings = settings = settings or Settings()
        self.memory_dir = folder = memory_folder(memory_dir or settings.nodes.memory_dir)
        self._read_only = read_only
        models, self._why_no_models = (
            load_models(settings.nodes) if settings.nodes.models else (None, MODELS_OFF)
        )
        self._segmenter, self._finder = segmenter, ViewFinder(settings.views, slow=models)
        with ExitStack() as parts:
            opening: dict[str, Any] = {"seed": seed, "read_only": read_only}
            recognizer = Recognizer(folder, settings.objects, model_id=models.id if models else "", **opening)
            self._recognizer = parts.enter_context(closing(recognizer))
            self._models = LocalModels(models, recognizer) if models else None
            self._words = parts.enter_context(closing(StoredCodebook(folder, settings.objects, **opening)))
            self._contexts = parts.enter_context(
                closing(StoredContexts(folder, settings.contexts, **opening))
            )
            self._map = parts.enter_context(closing(StoredMap(folder, read_only=read_only)))
            self._recognizer.apply(settings)
            self._pass_on()
            self._parts = parts.pop_all()

    def __enter__(self) -> Perception:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Finish the swap to the newest codebook, store what was learned, and let go of the memory."""
        with self._lock, self._parts:
            if not self._read_only:
                self._recognizer.finish_swap()
            self._words.save()
            self._contexts.publish(self._use_context_model)
            self._map.save()

    def observe(self, frame: Frame, *, masks: Masks | None = None) -> Scene:
        """Find and name the objects of a frame, and learn words and contexts from it.

        Args:
            masks: Where the things are, if that is known: a label image in which 0 is no thing, or a list of
                boolean images. Either is in the frame's pixels.
        """
        with self._lock:
            if masks is None and self._segmenter is not None:
                masks = self._segmenter.segment(frame)
            with refusing():
                labels = None if masks is None else as_labels(masks, frame.points.shape[:-1])
            sight = self._finder.look(frame, labels)
            objects = self._recognizer.see(sight)
            if self._models and self._models.catch_up():
                objects = self._recognizer.objects_in_sight()
            if self._learning:
                self._words.look(sight.views)
            self._map.see(objects, frame)
            if self._models:
                self._recognizer.embeddings.link(self._map.in_sight)
            self._contexts.use_surroundings(self._map.surroundings)
            context = self._contexts.see(objects, frame.stamp, learning=self._learning)
            self._map.note_context(context)
            self._pass_on()
            return Scene(objects, context, sight.explain_empty)

    def pick(
        self,
        *,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
    ) -> RecognizedObject:
        """Return the object of the last frame that is pointed at. If none was found there, cut one out.

        Args:
            pixel: (u, v) in the frame as the camera sent it.
            box: Left, top, right and bottom, in the same pixels.
            point: (x, y, z) in the axes of the frame's points.
        """
        with self._lock:
            aim = self._finder.aim(pixel, box, point)
            object_id, sight = self._finder.pick_at(
                aim, outline(self._models.models, aim) if self._models else ()
            )
            self._recognizer.see(sight)
            if self._models and self._models.catch_up():
                self._recognizer.objects_in_sight()
            return self._recognizer.describe(object_id, sight.full_views[object_id])

    def teach(self, label: str, view: View | None = None, *, object_id: int = 0) -> Taught:
        """Store a view under a label. When this returns, the lesson is synced to disk."""
        with self._lock:
            return self._noted(self._recognizer.teach(label, view, object_id))

    def teach_all(self, label: str, views: Sequence[View], *, ignore: bool = False) -> TaughtViews:
        """Store up to 200 views as one step of `undo`: under a label, or without one as things to ignore."""
        with self._passing_on():
            return self._recognizer.teach_all(label, views, ignore)

    def teach_views(
        self, label: str, frames: Iterable[Frame], *, object_id: int = 0, time_limit: float = 0.0
    ) -> TaughtViews:
        """Follow an object of the last frame through `frames`, and store its good, distinct views.

        They are one step of `undo`. It ends with the frames, or when their stamps pass `time_limit` seconds.
        """
        label, time_limit = clean_label(label), checked_time_limit(time_limit)
        with self._lock:
            collector = ViewCollector(self._recognizer.target(None, object_id).object_id)
            sight = self._recognizer.targets.fresh_sight()
            collector.add(sight.views, sight.stamp)
        for frame in takewhile(lambda frame: frame.stamp - sight.stamp <= time_limit, frames):
            with self._lock:
                self.observe(frame)
                collector.add(self._recognizer.targets.fresh_sight().views, frame.stamp)
        return self.teach_all(label, collector.result())

    def ignore(self, view: View | None = None, *, object_id: int = 0) -> Taught:
        """Stop reporting an object and what looks like it, until its `view_id` is forgotten."""
        with self._passing_on():
            return self._recognizer.ignore(view, object_id)

    def ask(self, view: View | None = None, *, object_id: int = 0) -> Recognition:
        with self._lock:
            embedding = self._models.embed(view) if self._models and view else None
            return self._recognizer.ask(view, object_id, embedding)

    @property
    def models(self) -> bool:
        """Whether the pretrained models are switched on, and could be loaded."""
        return self._models is not None

    def suggest(self, view: View | None = None, *, object_id: int = 0) -> list[LabelProbability]:
        """Propose up to five names for an object, taught or not; likeliest first. Needs `models`."""
        with self._lock:
            return self._loaded_models().suggest(view, object_id)

    def search(self, text: str) -> list[RecognizedObject]:
        """Return the objects in sight that fit a description, taught or not; best first. Needs `models`."""
        with self._lock:
            return self._loaded_models().search(text)

    def search_map(self, text: str) -> list[MapEntry]:
        """As `search`, among the things on the object map, in sight or not."""
        with self._lock:
            return self._loaded_models().search_map(text, self._map.locate)

    def correct(
        self, label: str, view: View | None = None, *, object_id: int = 0, view_id: int = 0
    ) -> Taught:
        """As `teach`, but also for a `view_id` that is stored or was asked about in the last minute."""
        with self._lock:
            return self._noted(self._recognizer.correct(label, view, object_id, view_id))

    def find_objects(
        self, label: str = "", *, min_confidence: float = 0.0, not_before: float = 0.0
    ) -> list[RecognizedObject]:
        """Return the objects in the last frame that have a label, or all of them, best first."""
        with self._lock:
            return self._recognizer.find_objects(label, min_confidence, not_before)

    def forget(self, label: str = "", *, view_id: int = 0) -> int:
        """Forget a category or one view, and return the number of views forgotten."""
        with self._passing_on():
            return self._recognizer.forget(label, view_id)

    def rename(self, label: str, new_label: str, *, merge: bool = False) -> None:
        with self._passing_on():
            self._recognizer.rename(label, new_label, merge)

    def undo(self) -> str:
        """Take back the last change to the lessons, and say what it was."""
        with self._passing_on():
            return self._recognizer.undo()

    def list_changes(self) -> list[ChangeInfo]:
        """Return the changes that `undo` can take back, newest first."""
        with self._lock:
            return self._recognizer.list_changes()

    def undo_change(self, id: int) -> str:
        """As `undo`, but only if the last change has this id."""
        with self._passing_on():
            return self._recognizer.undo(id)

    def list_categories(self) -> dict[str, int]:
        """Return the number of stored views for each label."""
        with self._lock:
            return self._recognizer.list_categories()

    def list_views(self, label: str = "") -> list[ViewInfo]:
        """List the stored views of a label, or all with those to ignore, in the order of teaching."""
        with self._lock:
            return self._recognizer.list_views(label)

    def get_view(self, view_id: int) -> View:
        """Return a stored view, with the camera's crop if it was taught with one."""
        with self._lock:
            return self._recognizer.get_view(view_id)

    def review_labels(self, labels: Sequence[str] = ()) -> list[LabelReview]:
        """Tell for these labels, or for all, which get confused and which need another side."""
        with self._lock:
            return self._recognizer.review_labels(labels)

    @property
    def codebook(self) -> Codebook:
        """The visual words under which it answers now."""
        return self._recognizer.codebook

    def query_context(self, objects: Iterable[str]) -> Context:
        """Tell which context these labels would be in, learning nothing."""
        with self._lock:
            return self._contexts.query_context(objects)

    def name_context(self, name: str, id: int = 0) -> int:
        """Name a context, by default the current one, and return its id."""
        with self._passing_on():
            return self._contexts.name_context(name, id)

    def list_contexts(self) -> list[ContextInfo]:
        with self._lock:
            return self._contexts.list_contexts()

    def get_context(self, id: int) -> ContextInfo:
        """Return a context by any id that it has had."""
        with self._lock:
            return self._contexts.get_context(id)

    def reset_scene(self) -> None:
        """Empty the pooled scene, as at a doorway."""
        with self._lock:
            self._contexts.reset_scene()

    def locate(self, label: str = "") -> list[MapEntry]:
        """Return where the things of a label are, or all things, in sight or not; best first."""
        with self._lock:
            return self._map.locate(label)

    def misplaced(self) -> list[MisplacedEntry]:
        """Return the things on the map that are not where they belong."""
        with self._lock:
            return self._map.misplaced()

    def set_home(
        self, label: str, context_id: int = 0, position: Sequence[float] | None = None, *, clear: bool = False
    ) -> None:
        """Say where things of a label belong, or with `clear` take that back. It beats what was learned."""
        with self._lock:
            self._map.set_home(label, context_id, position, clear)

    def clear_map(self) -> int:
        """Forget every position, as for a new map of the building. Return the number of entries."""
        with self._lock:
            return self._map.clear_map()

    def export_lessons(self, path: str | Path) -> int:
        """Write all lessons to a new file, and return their number."""
        with self._lock:
            return self._recognizer.export_lessons(Path(path))

    def import_lessons(self, path: str | Path, *, sync: bool = False) -> Imported:
        """Merge in the lessons of an exported file, or of another memory's folder.

        With `sync`, renames, corrections and deletions come along too, and the later change wins.
        """
        with self._passing_on():
            return self._recognizer.import_lessons(Path(path), sync)

    def backup(self, path: str | Path) -> list[str]:
        """Copy the whole memory to a new folder, which works as a `memory_dir`. Return the files' names."""
        with self._lock:
            self._words.save()
            self._map.save()
            return back_up(self.memory_dir, Path(path))

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        """Change settings by their parameter names: all of them, or none. Not every one can be changed."""
        with self._lock, refusing():
            self._settings = settings = self._settings.updated(values)
            self._finder.settings = settings.views
            self._recognizer.apply(settings)
            self._contexts.apply(settings)

    @property
    def _learning(self) -> bool:
        return self._settings.nodes.learning and not self._read_only

    def _loaded_models(self) -> LocalModels:
        if self._models is None:
            raise RequestError(ErrorCode.INACTIVE, self._why_no_models)
        return self._models

    @contextmanager
    def _passing_on(self) -> Iterator[None]:
        with self._lock:
            yield
            with after_commit():
                self._pass_on()

    def _pass_on(self) -> None:
        """Hand each part what the others have learned, as the latched topics do between the nodes."""
        recognizer, table = self._recognizer, self._recognizer.table
        new = range(table.last_lesson - self._words.last_lesson(table) if self._learning else 0)
        for _ in progress(new, "Learning words from the lessons") if len(new) > _VIEWS_PER_CALL else new:
            if lesson := recognizer.get_lesson(self._words.last_lesson(table)):
                self._words.learn_lesson(table.memory_id, lesson.number, lesson.view)
        if not self._read_only:
            with suppress(StorageError):  # Recognition goes on, and `close` reports it.
                self._words.publish(recognizer.use_codebook)
        recognizer.work(_VIEWS_PER_CALL)
        if self._models:
            self._models.catch_up()
        self._contexts.follow(table)
        self._map.follow(table)
        with suppress(StorageError):
            self._contexts.publish(self._use_context_model)
        self._map.use_contexts(self._contexts.contexts)

    def _use_context_model(self, memory_id: str, model: ContextModel) -> None:
        self._recognizer.use_context_model(memory_id, model)
        self._map.use_context_model(memory_id, model)

    def _noted(self, taught: Taught) -> Taught:
        """Pass a lesson on, and let the map have the name without waiting for another frame."""
        with after_commit():
            self._pass_on()
            self._map.note_lesson(taught.object_id, taught.label)
        return taught
