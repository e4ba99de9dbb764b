"""A document's images and videos, and how to read an image from where it lies."""

import base64
import io
import json
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ._errors import DatasetError, imported
from ._s3 import SCHEME, read_object

if TYPE_CHECKING:
    from PIL.Image import Image

_REFERENCE_KEYS = {"offset", "size", "codec", "page_size", "start", "length", "encoding", "xxh3"}


@dataclass(frozen=True)
class Media:
    """An image, a video file, or a video given as frames. Only the last has several paths."""

    kind: Literal["image", "video", "frames"]
    paths: tuple[str, ...]
    grid: tuple[int, int, int]
    """Time, height and width in patches."""
    embedded: str | None = None
    """For an image inside an input file, such as Parquet: where in `paths[0]` it lies."""

    def read(self, frame: int = 0) -> bytes:
        """The encoded image, video or frame, as in a file of its own. Raises DatasetError."""
        path = self.paths[frame]
        if path.startswith(SCHEME):
            return read_object(path)
        try:
            return _extract(path, self.embedded) if self.embedded else Path(path).read_bytes()
        except OSError as error:
            raise DatasetError(
                f"cannot read {path}: {error.strerror}; if it has moved, give its folder as "
                "media_dir"
            ) from None

    def image(self, frame: int = 0) -> "Image":
        """The decoded image or frame. EXIF rotation is not applied."""
        if self.kind == "video":
            raise TypeError(f"{self.paths[0]} is a video file; decode it with a video library")
        pillow = imported("PIL.Image", "reading an image", "pillow")
        data = self.read(frame)
        try:
            image: Image = pillow.open(io.BytesIO(data))
            image.load()
        except (OSError, SyntaxError, ValueError) as error:
            where = f" at {self.embedded}" if self.embedded else ""
            raise DatasetError(
                f"cannot decode the image in {self.paths[frame]}{where} ({error}); repair it, or "
                "convert without its record"
            ) from None
        return image


def _extract(path: str, reference: str) -> bytes:
    """docs/format.md describes the reference."""
    keys = dict(pair.partition("=")[::2] for pair in reference.split("&"))
    unknown = keys.keys() - _REFERENCE_KEYS
    if unknown or keys.get("encoding", "base64") != "base64":
        raise DatasetError(
            f"an image in {path} is stored with {min(unknown, default=keys.get('encoding'))!r}, "
            "which this package does not know; install a newer tokenmill"
        )
    xxhash = imported("xxhash", "reading an image from inside an input file")
    offset, size = int(keys["offset"]), int(keys["size"])
    try:
        if "codec" in keys:
            page = _page(path, offset, size, keys["codec"], int(keys["page_size"]))
            data = page[int(keys["start"]) :][: int(keys["length"])].tobytes()
        else:
            data = _read_range(path, offset, size)
        if "encoding" in keys:  # As it stands in a JSON string, so perhaps with escapes.
            data = base64.b64decode(json.loads(b'"' + data + b'"') + "==", altchars=b"-_")
    except ValueError:
        data = b""
    if xxhash.xxh3_64_hexdigest(data) != keys["xxh3"]:
        raise DatasetError(
            f"{path} has changed since the conversion, and no longer holds the image at byte "
            f"{offset:,}; restore the file, or convert it again"
        )
    return data


def _read_range(path: str, offset: int, size: int) -> bytes:
    with Path(path).open("rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)


@lru_cache(1)  # The images of one document are usually in one page.
def _page(path: str, offset: int, size: int, codec: str, page_size: int) -> memoryview:
    """A compressed page of a Parquet column. Raises ValueError if these bytes are not one."""
    pyarrow = imported("pyarrow", "reading an image from a compressed Parquet file")
    compressed = _read_range(path, offset, size)
    try:
        return memoryview(pyarrow.decompress(compressed, page_size, codec, asbytes=True))
    except OSError as error:
        raise ValueError(error) from None
