"""The whole pipeline in one object, without ROS."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from codebook_learner.codebook.mixture import Codebook
from context_learner.model import ContextModel
from context_learner.results import LabelProbability
from object_views import Frame, Segmenter, View
from object_views.cameras import IDS_PER_CAMERA, MAX_CAMERAS
from object_views.photographs import split_alpha
from object_views.segmentation.masks import Masks
from teachable_core.config.limits import checked_time_limit, clean_label
from teachable_core.config.settings import Settings
from teachable_core.contexts.stored import StoredContexts
from teachable_core.contexts.units import checked_labels
from teachable_core.errors import ErrorCode, RequestError, StorageError, after_commit, refusing
from teachable_core.memory.exchange import back_up
from teachable_core.memory.folder import memory_folder
from teachable_core.models import ModelClient, wait
from teachable_core.objects.collector import ViewCollector
from teachable_core.objects.finding import NOT_YET, find_objects, pose_in
from teachable_core.objects.recognizer import Recognizer, Views
from teachable_core.objects.words import StoredCodebook
from teachable_core.places.stored import StoredMap
from teachable_core.places.tidying import with_places
from teachable_core.progress import progress
from teachable_core.results import (
    ChangeInfo,
    Context,
    ContextInfo,
    HomeInfo,
    Imported,
    LabelReview,
    LikelyContext,
    MapEntry,
    MapOverview,
    MisplacedEntry,
    Recognition,
    RecognizedObject,
    Scene,
    Taught,
    ViewInfo,
)
from teachable_core.seeing.finder import ViewFinder, cut_out
from teachable_core.seeing.sight import ObjectsInSight

Part = TypeVar("Part", Recognizer, StoredCodebook, StoredContexts, StoredMap)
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
        separate_contexts: Learn and use another set of contexts than the robot's own, as for a recording.
    """

    def __init__(
        self,
        memory_dir: str | Path | None = None,
        settings: Settings | None = None,
        *,
        segmenter: Segmenter | None = None,
        seed: int = 0,
        read_only: bool = False,
        separate_contexts: bool = False,
    ) -> None:
        self._lock = threading.Condition()
        self._settings = settings = settings or Settings()
        self.memory_dir = folder = memory_folder(memory_dir or settings.nodes.memory_dir)
        self._read_only = read_only
        self._models = models = ModelClient.of(settings.nodes)
        self._segmenter, self._finders, self._camera = segmenter, dict[str, ViewFinder](), ""
        with ExitStack() as parts:

            def opened(kind: Callable[..., Part], *arguments: Any, **keywords: Any) -> Part:
                part = kind(folder, *arguments, read_only=read_only, **keywords)
                parts.callback(part.close)
                return part

            scope = "/separate" * separate_contexts
            self._recognizer = opened(Recognizer, settings.objects, seed=seed, models=models, scope=scope)
            self._words = opened(StoredCodebook, settings.objects, seed=seed)
            self._contexts = opened(StoredContexts, settings.contexts, seed=seed, scope=scope)
            self._map = opened(StoredMap)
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

    def observe(
        self, frame: Frame, *, masks: Masks | None = None, camera: str = "", labels: Iterable[str] = ()
    ) -> Scene:
        """Find and name the objects of a frame, and learn words and contexts from it.

        Args:
            masks: Where the things are, if that is known: a label image in which 0 is no thing, or a list of
                boolean images. Either is in the frame's pixels.
            camera: The name of one of up to 8. Each follows its own objects, whose ids are unique among all.
            labels: What a detector of your own sees. They count for the contexts alone.
        """
        with self._lock:
            labels, finder = checked_labels(labels), self._finder(camera)
            if masks is None and self._segmenter is not None:
                masks = self._segmenter.segment(frame)
            sight, self._camera = finder.look(frame, masks), camera
            wait(finder.look_at_the_room())
            objects = self._see(sight)
            if self._learning:
                self._words.look(sight.views, sight.camera_number)
            self._map.see(objects, frame, camera=camera)
            self._recognizer.embeddings.link(self._map.in_sight)
            self._contexts.surroundings = self._map.surroundings
            self._contexts.follow_kinds(self._recognizer.kinds.table)
            context = self._contexts.see(
                objects,
                frame.stamp,
                learning=self._learning,
                camera=camera,
                labels=labels,
                furniture=finder.furniture,
            )
            self._map.use_contexts(self._contexts.contexts)
            self._map.note_context(context)
            self._pass_on()
            self._lock.notify_all()
            return Scene(objects, context, self._recognizer.surfaces.in_sight(sight), sight.explain_empty)

    def pick(
        self,
        *,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
        dry_run: bool = False,
        camera: str | None = None,
    ) -> RecognizedObject:
        """Return the object of the last frame that is pointed at. If none was found there, cut one out.

        Args:
            pixel: (u, v) in the frame as the camera sent it.
            box: Left, top, right and bottom, in the same pixels.
            point: (x, y, z) in the axes of the frame's points.
            dry_run: Do not follow what is cut out. It has the id 0.
            camera: Whose last frame is meant, if not the very last.
        """
        with self._lock:
            finder = self._finders.get(self._camera if camera is None else camera) or ViewFinder(
                self._settings.views
            )
            object_id, sight = wait(finder.pick(pixel, box, point, dry_run))
            if not object_id:
                return RecognizedObject.unknown(0, sight.full_views[0])
            self._see(sight)
            return self._recognizer.describe(sight, [object_id])[0]

    def cut_out(self, picture: np.ndarray) -> View:
        """Return the main thing of an RGB or RGBA photograph, for `teach` and `ask`."""
        with self._lock:
            return wait(cut_out(picture, self._models))

    def teach(self, label: str, view: Views = None, *, object_id: int = 0, seen_as: int = 0) -> Taught:
        """Store a view, or a list of up to 200, under a label. That is one step of `undo`, synced to disk.

        Args:
            seen_as: The id of the object that `view` shows, which then has the label at once.
        """
        with self._lock:
            return self._noted(self._recognizer.teach(label, view, object_id, seen_as))

    def teach_views(
        self, label: str, frames: Iterable[Frame], *, object_id: int = 0, time_limit: float = 0.0
    ) -> Taught:
        """Follow an object of the last frame through `frames`, and store its good, distinct views.

        They are one step of `undo`. It ends with the frames, or when their stamps pass `time_limit` seconds.
        """
        label, time_limit = clean_label(label), checked_time_limit(time_limit)
        with self._lock:
            collector = ViewCollector(self._recognizer.target(None, object_id).object_id)
            sight = self._recognizer.targets.fresh_sight(collector.object_id)
            collector.add(sight)
        for frame in takewhile(lambda frame: frame.stamp - sight.stamp <= time_limit, frames):
            with self._lock:
                self.observe(frame, camera=sight.camera)
                collector.add(self._recognizer.targets.fresh_sight(camera=sight.camera))
        return self.teach(label, collector.result(), seen_as=collector.object_id)

    def ignore(self, view: Views = None, *, object_id: int = 0, seen_as: int = 0) -> Taught:
        """Stop reporting an object and what looks like it, until its `view_id` is forgotten."""
        with self._passing_on():
            return self._recognizer.ignore(view, object_id, seen_as)

    def ask(self, view: View | None = None, *, object_id: int = 0) -> Recognition:
        with self._lock:
            return self._recognizer.ask(view, object_id, wait(self._recognizer.embeddings.of_view(view)))

    @property
    def models(self) -> bool:
        """Whether the pretrained models are switched on."""
        return bool(self._models.id)

    def suggest(self, view: View | None = None, *, object_id: int = 0) -> list[LabelProbability]:
        """Propose up to five names for an object, taught or not; likeliest first. Needs `models`."""
        with self._lock:
            return wait(self._recognizer.suggest(view, object_id))[1]

    def search(self, text: str, *, on_map: bool = False) -> list[Any]:
        """Return the objects in sight that fit a description, taught or not; best first. Needs `models`.

        With `on_map`, return entries of the object map instead, in sight or not.
        """
        with self._lock:
            return wait(self._recognizer.search(text, self.locate if on_map else None))

    def correct(
        self,
        label: str,
        view: Views = None,
        *,
        object_id: int = 0,
        view_id: int = 0,
        seen_as: int = 0,
        mistake: bool = False,
        instead_of: str = "",
    ) -> Taught:
        """As `teach`, but also for a `view_id` that is stored or was asked about in the last minute.

        Args:
            mistake: The name that it had was taught by mistake, so the lessons that gave it get `label` too.
            instead_of: That name, if the robot may have changed its mind since.
        """
        with self._lock:
            return self._noted(
                self._recognizer.correct(label, view, object_id, view_id, seen_as, mistake, instead_of)
            )

    def find_objects(
        self,
        label: str = "",
        *,
        min_confidence: float = 0.0,
        not_before: float = 0.0,
        surface: str = "",
        frame_id: str = "",
        timeout: float = 0.0,
    ) -> list[RecognizedObject]:
        """Return the objects in sight that have a label, or all of them, best first.

        Args:
            surface: The name of the surface that they must stand on.
            frame_id: Of box, view and surface: the frames' `fixed_frame`, or "map" if that has no name; or
                one camera's `frame_id`. Empty: each is in its own camera's.
            timeout: Wait for so many seconds, while another thread calls `observe`.
        """
        deadline = time.monotonic() + (timeout and checked_time_limit(timeout, "timeout"))
        with self._lock:
            while True:
                try:
                    found = find_objects(self._recognizer, label, min_confidence, not_before, surface)
                    break
                except RequestError as error:
                    if error.code not in NOT_YET or time.monotonic() >= deadline:
                        raise
                    self._lock.wait(deadline - time.monotonic())
            sights = self._recognizer.targets.fresh_sights()
            return (
                [item.moved(pose_in(frame_id, item.camera, sights)) for item in found] if frame_id else found
            )

    def name_surface(self, name: str, id: int = 0, *, clear: bool = False) -> int:
        """Name a surface, by default the one with most things in sight, or `clear` that. Return its id."""
        with self._passing_on():
            return self._recognizer.name_surface(name, id, clear)[0]

    def forget(self, label: str = "", *, view_id: int = 0) -> int:
        """Forget a category or one view, and return the number of views forgotten."""
        with self._passing_on():
            return self._recognizer.forget(label, view_id)

    def rename(self, label: str, new_label: str, *, merge: bool = False) -> None:
        with self._passing_on():
            self._recognizer.rename(label, new_label, merge)

    def undo(self, id: int = 0) -> str:
        """Take back the last change to the lessons, and say what it was. With an `id`, only if it is that."""
        with self._passing_on():
            return self._recognizer.undo(id)

    def redo(self, id: int = 0) -> str:
        """Make the change again that was last taken back, unless another has been made since."""
        with self._passing_on():
            return self._recognizer.undo(id, redo=True)

    @contextmanager
    def one_change(self, description: str) -> Iterator[None]:
        """Make all lessons of a `with` block one step of `undo`. Other threads wait until it ends."""
        with self._lock, self._recognizer.one_change(description):
            yield

    def problems(self) -> list[str]:
        """Tell what the nodes would warn of in their diagnostics, such as a damaged view."""
        with self._lock:
            return list(self._recognizer.problems().values())

    def list_changes(self, *, undone: bool = False) -> list[ChangeInfo]:
        """Return the changes that `undo` can take back, or else `redo` make again; the next first."""
        with self._lock:
            return self._recognizer.list_changes(undone)

    def list_categories(self) -> dict[str, int]:
        """Return the number of stored views for each label."""
        with self._lock:
            return self._recognizer.list_categories()

    def set_group(self, name: str, members: Sequence[str]) -> None:
        """Say which labels or groups are of one kind, whose name works as a label. [] removes it."""
        self.set_groups({name: members})

    def set_groups(self, groups: Mapping[str, Sequence[str]]) -> None:
        """As `set_group` for several: all of them, or none."""
        with self._passing_on():
            self._recognizer.set_groups(groups)

    def list_groups(self) -> dict[str, tuple[str, ...]]:
        with self._lock:
            return dict(self._recognizer.table.groups)

    def list_views(self, label: str = "", *, self_taught: bool = False) -> list[ViewInfo]:
        """List the stored views of a label, or all with those to ignore, in the order of teaching."""
        with self._lock:
            return self._recognizer.list_views(label, self_taught)

    def get_view(self, view_id: int) -> View:
        """Return a stored view, with the camera's crop if it was taught with one."""
        with self._lock:
            return self._recognizer.get_view(view_id)

    def review_labels(self, labels: Sequence[str] = (), most_views: int = 6) -> list[LabelReview]:
        """Tell from some views of these labels, or of all, which get confused and which need another side."""
        with self._lock:
            return self._recognizer.review_labels(labels, most_views)

    @property
    def codebook(self) -> Codebook:
        """The visual words under which it answers now."""
        return self._recognizer.codebook

    def query_context(self, objects: Iterable[str]) -> Context:
        """Tell which context these labels would be in, learning nothing."""
        with self._lock:
            return self._contexts.query_context(objects)

    def name_context(self, name: str, id: int = 0, *, clear: bool = False) -> int:
        """Name a context, by default the current one, or with `clear` take its name away. Return its id."""
        with self._passing_on():
            return self._contexts.name_context(name, id, clear)

    def correct_context(self, name: str) -> int:
        """Say that the scene in sight is in the context of this name, which may be new. Return its id."""
        with self._passing_on():
            return self._contexts.correct_context(name)

    def merge_contexts(self, id: int, into: int) -> int:
        """Make two of the finest contexts one, for good. Return its id."""
        with self._passing_on():
            return self._contexts.merge_contexts(id, into)

    def where_to_look(self, label: str) -> list[LikelyContext]:
        """Rank the finest contexts by how strongly they expect a thing, each with its places on the map."""
        with self._lock:
            contexts = self._contexts.where_to_look(label)
            known = MapOverview([], self._map.homes(), None, None)
            with suppress(RequestError):  # There is no map.
                known = self.get_map()
            return with_places(contexts, self._contexts.contexts, known, self._contexts.table.members(label))

    def scene_labels(self, picture: np.ndarray) -> list[str]:
        """Return the furniture and common things in an RGB picture of a room. Needs `models`."""
        with self._lock, refusing():
            return list(wait(self._models.call("furniture", picture=split_alpha(picture)[0])))

    def list_contexts(self) -> list[ContextInfo]:
        with self._lock:
            return self._contexts.contexts.listed()

    def get_context(self, id: int) -> ContextInfo:
        """Return a context by any id that it has had."""
        with self._lock:
            return self._contexts.contexts.get(id)

    def reset_scene(self) -> None:
        """Empty the pooled scene, as at a doorway."""
        with self._lock:
            self._contexts.reset_scene()

    def locate(self, label: str = "", *, surface: str = "") -> list[MapEntry]:
        """Return where the things of a label are, or all things, in sight or not; best first.

        If there is none, the `RequestError` has the label's `homes`.
        """
        with self._lock:
            return self._current_map().locate(label, surface)

    def list_homes(self, label: str = "") -> list[HomeInfo]:
        """Return the homes that a person gave to a label, or to all."""
        with self._lock:
            return self._map.homes(label)

    def get_map(self) -> MapOverview:
        """Return all entries, with the homes and the camera's place."""
        with self._lock:
            return self._current_map().overview()

    def misplaced(self) -> list[MisplacedEntry]:
        """Return the things on the map that are not where they belong."""
        with self._lock:
            return self._current_map().misplaced()

    def set_home(
        self,
        label: str,
        context_id: int = 0,
        position: Sequence[float] | None = None,
        *,
        clear: bool = False,
        add: bool = False,
        surface: str = "",
    ) -> None:
        """Say where things of a label belong, or with `clear` take that back. It beats what was learned.

        Args:
            add: Keep the homes that it has, as for a second mug.
            surface: The name of one, in place of a position.
        """
        with self._lock:
            self._map.set_home(label, context_id, position, clear, add, surface)

    def clear_map(self, entry_id: int = 0, *, put_back: bool = False) -> int:
        """Forget every position, as for a new map of the building. Return the number of entries.

        Args:
            entry_id: Remove only this entry.
            put_back: Take that back, for one of the last 20 since the start.
        """
        with self._lock:
            return self._map.clear_map(entry_id, put_back)

    def export_lessons(self, path: str | Path) -> int:
        """Write all lessons to a new file, and return their number."""
        with self._lock:
            return self._recognizer.export_lessons(Path(path))

    def import_lessons(self, path: str | Path, *, sync: bool = False, restore: bool = False) -> Imported:
        """Merge in the lessons of an exported file, or of another memory's folder. The later change wins.

        Args:
            sync: Also forget what was forgotten there.
            restore: Bring back views although they were forgotten here later.
        """
        with self._passing_on():
            return self._recognizer.import_lessons(Path(path), sync, restore)

    def backup(self, path: str | Path) -> list[str]:
        """Copy the whole memory to a new folder, which works as a `memory_dir`. Return the files' names."""
        with self._lock:
            self._words.save()
            self._map.save()
            with suppress(StorageError):
                self._recognizer.surfaces.save()
            return back_up(self.memory_dir, Path(path))

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        """Change settings by their parameter names: all of them, or none. Not every one can be changed."""
        with self._lock, refusing():
            self._settings = settings = self._settings.updated(values)
            for finder in self._finders.values():
                finder.settings = settings.views
            self._recognizer.apply(settings)
            self._contexts.apply(settings)

    @property
    def _learning(self) -> bool:
        return self._settings.nodes.learning and not self._read_only

    def _finder(self, camera: str) -> ViewFinder:
        if camera not in self._finders:
            if len(self._finders) == MAX_CAMERAS:
                raise RequestError(
                    ErrorCode.LIMIT, f"There may be {MAX_CAMERAS} cameras: {list(self._finders)}."
                )
            first_id = len(self._finders) * IDS_PER_CAMERA + 1
            self._finders[camera] = ViewFinder(self._settings.views, first_id, self._models, camera)
        return self._finders[camera]

    def _see(self, sight: ObjectsInSight) -> list[RecognizedObject]:
        objects = self._recognizer.see(sight)
        if wait(self._recognizer.embeddings.catch_up()):
            objects = [item for item in self._recognizer.objects_in_sight() if item.camera == sight.camera]
        return objects

    def _current_map(self) -> StoredMap:
        """A lesson may have changed the names in sight since the last frame."""
        with suppress(RequestError):
            self._map.use_names(self._recognizer.objects_in_sight())
        return self._map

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
        wait(recognizer.embeddings.catch_up())
        self._contexts.follow(table)
        self._contexts.follow_kinds(recognizer.kinds.table)
        self._map.follow(table)
        self._map.use_surfaces(recognizer.surfaces.table)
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
