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
from types import ModuleType, SimpleNamespace
from typing import Any

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.layouts import MAX_CLOUD_POINTS, LayoutError
from object_views.layouts.images import DEPTH_ENCODINGS
from object_views.layouts.pictures import PictureSizeError, decode_picture
from teachable.readers.files import entries, require

REPAIR = (
    "If the recording was interrupted, repair it with `mcap recover`, `sqlite3 .recover` or `rosbag reindex`"
)
_PART = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
JPEG_DEPTH = "JPEG"
"""The encoding given to depth that went through JPEG, which keeps 8 lossy bits."""
_DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth has before its PNG or RVL: a format, and two constants for inverse depth."""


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


def decompress_image(message: Any, topic: str) -> SimpleNamespace:
    """Return the fields of an Image. One that cannot be decoded has no pixels, and its format as encoding."""
    is_depth, source = "compressedDepth" in message.format, message.format.partition(";")[0].strip()
    content = message.data[_DEPTH_HEADER.size :] if is_depth else message.data
    if is_depth and "rvl" in message.format:
        pixels = decode_rvl(content)
    else:
        try:
            pixels = decode_picture(content.tobytes(), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
        except PictureSizeError:
            raise
        except LayoutError:
            pixels = None
    is_jpeg = "jpeg" in message.format or "jpg" in message.format
    is_grey = pixels is not None and pixels.ndim == 2
    if is_jpeg and (source in DEPTH_ENCODINGS or ("depth" in topic and is_grey)):
        pixels, encoding = np.zeros((0, 0), np.uint8), JPEG_DEPTH
    elif pixels is None:
        pixels, encoding = np.zeros((0, 0), np.uint8), message.format
    elif is_depth and source == "32FC1":
        _, scale, offset = _DEPTH_HEADER.unpack_from(message.data)
        metres = scale / (np.where(pixels > 0, pixels, np.nan) - offset)
        pixels, encoding = metres.astype(np.float32), "32FC1"
    elif pixels.ndim == 3:
        encoding = "bgr8"
    else:
        encoding = "16UC1" if pixels.dtype == np.uint16 else "mono8"
    return SimpleNamespace(
        header=message.header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=False,
        step=pixels.strides[0],
        data=pixels.reshape(-1).view(np.uint8),
    )


def decode_rvl(content: np.ndarray) -> np.ndarray | None:
    """Return the (H, W) uint16 image in bytes of width, height and code; None if they are damaged."""
    words = np.frombuffer(content[: len(content) // 4 * 4].tobytes(), "<u4").astype(np.int64)
    if len(words) < 3 or not 0 < int(words[0]) * int(words[1]) <= MAX_CLOUD_POINTS:
        return None
    pixels = np.zeros((words[1], words[0]), np.uint16)
    return pixels if _fill(_numbers(words[2:]), pixels.reshape(-1)) else None


@kernel
def _numbers(words: np.ndarray) -> np.ndarray:
    """Return the coded numbers. A nibble holds 3 bits, the lowest first, and whether more follow."""
    numbers = np.empty(8 * len(words), np.int32)
    count = value = shift = 0
    for word in words:
        for position in range(28, -1, -4):
            nibble = word >> position & 15
            value |= (nibble & 7) << shift
            shift = min(shift + 3, 27)
            if nibble < 8:
                numbers[count] = value
                count, value, shift = count + 1, 0, 0
    return numbers[:count]


@kernel
def _fill(numbers: np.ndarray, pixels: np.ndarray) -> bool:
    """Each run is a count of holes, a count of pixels, and for each pixel its zigzag-coded change."""
    read = written = depth = 0
    while written < len(pixels) and read + 2 <= len(numbers):
        written, count, read = written + numbers[read], numbers[read + 1], read + 2
        if written + count > len(pixels) or read + count > len(numbers):
            return False
        for offset in range(count):
            code = numbers[read + offset]
            depth += -(code + 1) // 2 if code & 1 else code // 2
            pixels[written + offset] = depth
        read, written = read + count, written + count
    return written == len(pixels)
