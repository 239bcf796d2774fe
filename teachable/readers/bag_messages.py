"""The messages of a bag, from each of its parts that can be read, with compressed images as plain ones."""

from __future__ import annotations

import re
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from object_views.layouts.compressed import decompress_image
from object_views.layouts.messages import stamp_seconds
from teachable.readers.files import entries, require

REPAIR = (
    "If the recording was interrupted, repair it with `mcap recover`, `sqlite3 .recover` or `rosbag reindex`"
)
_PART = re.compile(r".*\.(?:mcap|db3)(?:\.zstd)?", re.IGNORECASE)
_NUMBERED = (r"(?P<number>\d+)_(?P<name>.*)_\d{4}_\d\d_\d\d-[\d_]{8}\.", r"(?P<name>.*)_(?P<number>\d+)\.")
"""How rosbag2 names the parts of a recording, now and formerly."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    """A recorder that is killed leaves no metadata.yaml, but only its numbered parts."""
    if not path.is_dir():
        return path.suffix.lower() == ".bag" or bool(_PART.fullmatch(path.name))
    if (path / "metadata.yaml").is_file():
        return True
    names = [each.name for each in entries(path)]
    for pattern in _NUMBERED if names and _PART.fullmatch(names[0]) else ():
        parts = [part for name in names if (part := re.match(pattern, name))]
        if len(parts) == len(names) and parts[0]["number"] == "0":
            return len({part["name"] for part in parts}) == 1
    return False


class Bag:
    """An open bag, whose compressed images come out as plain ones.

    Attributes:
        damaged: What is wrong with each part that was left out, or left early.
    """

    def __init__(self, path: Path) -> None:
        highlevel = require("rosbags.highlevel", "Reading bags")
        typesys = require("rosbags.typesys", "Reading bags")
        # Bags recorded before Iron do not carry their message definitions.
        humble = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        self.damaged: dict[str, str] = {}
        self._stack = ExitStack()
        self._readers: dict[str, Any] = {}
        for part in self._find_parts(path):
            with self._noting_damage(part.name):
                reader = highlevel.AnyReader([self._unpacked(part)], default_typestore=humble)
                self._readers[part.name] = self._stack.enter_context(reader)
        if not self._readers:
            self.close()
            raise self._unreadable()

    def close(self) -> None:
        self._stack.close()

    def topics(self, *types: str) -> list[str]:
        """The topics that have messages of these types, such as "Image", or of any type if none is given."""
        used = (each for each in self._connections() if each.msgcount)
        return sorted({each.topic for each in used if not types or each.msgtype.rpartition("/")[2] in types})

    def count(self, topic: str) -> int:
        return sum(each.msgcount for each in self._connections() if each.topic == topic)

    def first(self, topic: str) -> Any:
        for _, message in self.messages(topic):
            return message
        raise self._unreadable()

    def messages(self, *topics: str) -> Iterator[tuple[str, Any]]:
        for name, reader in self._readers.items():
            if connections := [each for each in reader.connections if each.topic in topics]:
                with self._noting_damage(name):
                    for connection, time, raw in reader.messages(connections):
                        yield connection.topic, _decode(reader, connection, time, raw)

    def _connections(self) -> list[Any]:
        return [each for reader in self._readers.values() for each in reader.connections]

    def _find_parts(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        parts = {each.name: each for each in entries(path) if _PART.fullmatch(each.name)}
        if (metadata := path / "metadata.yaml").is_file():
            listed = re.findall(r"[^\s/'\"]+[_\d]\d\.(?:mcap|db3)", metadata.read_text("utf-8", "replace"))
            missing = (name for name in listed if not any(name in part for part in parts))
            self.damaged.update(dict.fromkeys(missing, "it is missing"))
        return [
            part for name, part in parts.items() if name.removesuffix(".zstd") not in parts.keys() - {name}
        ]

    def _unpacked(self, part: Path) -> Path:
        """`rosbags` also needs endings in lower case."""
        if part.suffix in (".bag", ".mcap", ".db3"):
            return part
        unpacked = Path(
            self._stack.enter_context(TemporaryDirectory()), part.name.lower().removesuffix(".zstd")
        )
        if part.suffix.lower() != ".zstd":
            unpacked.symlink_to(part.resolve())
            return unpacked
        with _zstd().open(part) as source, unpacked.open("wb") as target:
            shutil.copyfileobj(source, target)
        return unpacked

    @contextmanager
    def _noting_damage(self, name: str) -> Iterator[None]:
        try:
            yield
        except (PermissionError, ImportError):
            raise
        except Exception as error:  # Each storage format and decompressor raises its own types.
            self.damaged[name] = str(error).rstrip(".") or type(error).__name__

    def _unreadable(self) -> ValueError:
        cause = "; ".join(f"{name}: {why}" for name, why in self.damaged.items()) or "no .mcap or .db3 file"
        return ValueError(f"cannot read this bag ({cause}). {REPAIR}")


def _decode(reader: Any, connection: Any, time: int, raw: bytes) -> Any:
    """A message without a stamp gets the `time` at which it was recorded."""
    if reader.is2 and raw[:4] == _ZSTD_MAGIC:  # Only metadata.yaml tells that each message is compressed.
        raw = _zstd().decompress(raw)
    if not reader.is2 and connection.msgtype.endswith("/Image"):
        raw = _without_depth_units(raw)
    message = reader.deserialize(raw, connection.msgtype)
    if hasattr(message, "header") and not stamp_seconds(message.header):
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(time, 10**9)
    is_compressed = connection.msgtype.endswith("/CompressedImage")
    return decompress_image(message, connection.topic) if is_compressed else message


def _without_depth_units(image: bytes) -> bytes:
    """The RealSense Viewer adds a float to each ROS 1 Image, which its definition does not mention."""
    end = 0
    for fixed_bytes in (
        12,
        8,
        5,
    ):  # Before frame_id, encoding and data, each of which begins with its length.
        end += fixed_bytes + 4 + struct.unpack_from("<I", image, end + fixed_bytes)[0]
    return image[:end]


def _zstd() -> ModuleType:
    module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return require(module, "Reading compressed bags", package="backports.zstd")
