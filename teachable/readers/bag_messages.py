"""The messages of a bag, from each of its parts that can be read."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from teachable.readers.compressed_images import decompress_image
from teachable.readers.folders import entries
from teachable.readers.libraries import require

REPAIR = (
    "If the recording was interrupted, repair it with `mcap recover`, `sqlite3 .recover` or `rosbag reindex`"
)

_PART = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    """A recorder that is killed leaves no metadata.yaml, but only NAME_0.mcap, NAME_1.mcap and so on."""
    if not path.is_dir():
        return path.suffix == ".bag" or bool(_PART.fullmatch(path.name))
    if (path / "metadata.yaml").is_file():
        return True
    names = [each.name for each in entries(path)]
    first = _PART.fullmatch(names[0]) if names else None
    return first is not None and first[2] == "0" and all(name.startswith(f"{first[1]}_") for name in names)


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
                    for connection, _, raw in reader.messages(connections):
                        yield connection.topic, _decode(reader, connection, raw)

    def _connections(self) -> list[Any]:
        return [each for reader in self._readers.values() for each in reader.connections]

    def _find_parts(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        parts = {each.name: each for each in entries(path) if _PART.fullmatch(each.name)}
        if (metadata := path / "metadata.yaml").is_file():
            listed = re.findall(r"[^\s/'\"]+_\d+\.(?:mcap|db3)", metadata.read_text("utf-8", "replace"))
            missing = (name for name in listed if not any(name in part for part in parts))
            self.damaged.update(dict.fromkeys(missing, "it is missing"))
        return [
            part for name, part in parts.items() if name.removesuffix(".zstd") not in parts.keys() - {name}
        ]

    def _unpacked(self, part: Path) -> Path:
        if part.suffix != ".zstd":
            return part
        unpacked = Path(self._stack.enter_context(TemporaryDirectory()), part.stem)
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


def _decode(reader: Any, connection: Any, raw: bytes) -> Any:
    if reader.is2 and raw[:4] == _ZSTD_MAGIC:  # Only metadata.yaml tells that each message is compressed.
        raw = _zstd().decompress(raw)
    message = reader.deserialize(raw, connection.msgtype)
    is_compressed = connection.msgtype.endswith("/CompressedImage")
    return decompress_image(message, connection.topic) if is_compressed else message


def _zstd() -> ModuleType:
    module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return require(module, "Reading compressed bags", package="backports.zstd")
