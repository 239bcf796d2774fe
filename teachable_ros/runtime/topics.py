"""The quality-of-service profiles, and the topics that one node publishes and another reads."""

from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import UInt32
from teachable_perception import msg

from object_views.cameras import MAX_CAMERAS
from teachable_core.contexts.table import ContextTable, Surroundings
from teachable_core.memory.records import CategoryTable
from teachable_core.results import Context
from teachable_core.seeing.kinds import KindTable
from teachable_core.seeing.surfaces import SurfaceTable

NEWEST = QoSProfile(depth=1)
"""Reliable, but a reader that falls behind skips to the newest message."""

NEWEST_OF_EACH = QoSProfile(depth=MAX_CAMERAS)
"""For a reader of several cameras' messages, which skips to the newest of each by itself."""

NEWEST_BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

EVERY = QoSProfile(depth=10)
"""Reliable, for small messages that each count."""

EVERY_BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a reader of small messages, which so hears reliable and best-effort publishers alike."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and a reader that starts late gets the last message."""

REQUESTS = QoSProfile(depth=2000)
"""Of a service and its clients. This many requests or replies may wait at once; the default is 10."""


class Topic(NamedTuple):
    """`value` is the pipeline's type for its messages. Subscribers get that, if there is one."""

    name: str
    kind: type
    profile: QoSProfile
    value: type | None = None


OBJECT_VIEWS = Topic("object_views", msg.ObjectViewArray, NEWEST)
OBJECTS = Topic("objects", msg.RecognizedObjectArray, EVERY)
SURFACES = Topic("surfaces", msg.SurfaceArray, EVERY)
CODEBOOK = Topic("codebook", msg.Codebook, LATCHED)
CONTEXT = Topic("context", msg.Context, LATCHED, Context)
OBJECT_MAP = Topic("object_map", msg.ObjectMap, LATCHED)
MODELS = Topic("models", msg.ModelsInfo, LATCHED)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, EVERY)
CATEGORIES = Topic("internal/categories", msg.CategoryTable, LATCHED, CategoryTable)
SURFACE_TABLE = Topic("internal/surfaces", msg.SurfaceTable, LATCHED, SurfaceTable)
KINDS = Topic("internal/kinds", msg.KindTable, LATCHED, KindTable)
CONTEXTS = Topic("internal/contexts", msg.ContextTable, LATCHED, ContextTable)
CONTEXT_MODEL = Topic("internal/context_model", msg.ContextModel, LATCHED)
SURROUNDINGS = Topic("internal/surroundings", msg.Surroundings, NEWEST, Surroundings)
COARSE_FRAME = Topic("internal/coarse_frame", msg.CoarseFrame, EVERY)
CHOSEN_OBJECT = Topic("internal/chosen_object", UInt32, LATCHED)
