"""Decodes the frames of a video that its stored grid has room for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import DatasetError, imported
from ._media import Media

if TYPE_CHECKING:
    from PIL.Image import Image

# As in the converter, only containers that stand alone: a playlist would open other files.
_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,flv,mpegts,mpeg,ogg,asf,gif",
}


def sample_frames(media: Media, count: int) -> "tuple[Iterator[Image], float | None]":
    """`count` frames, and the video's seconds if they are known.

    A video file is sampled evenly. A list of frames is used whole, and its last is repeated.
    """
    if media.kind == "frames":
        return (media.image(min(frame, len(media.paths) - 1)) for frame in range(count)), None
    path = media.paths[0]
    # A header's count can be missing, or include frames that an edit list hides.
    with _opened(path) as video:
        stream = video.streams.video[0]
        total = sum(packet.size > 0 and not packet.is_discard for packet in video.demux(stream))
        seconds = float(total / stream.average_rate) if stream.average_rate else None
    return _decode(path, np.linspace(0, total - 1, count).astype(int).tolist()), seconds


def _decode(path: str, wanted: list[int]) -> "Iterator[Image]":
    """One at a time, since frames can be far larger than their grid."""
    with _opened(path) as video:
        frames, frame, at = video.decode(video=0), None, -1
        for number in wanted:
            while at < number:
                frame, at = next(frames, frame), at + 1
            if frame is None:
                raise DatasetError(f"{path} has no frames; fetch or convert it again")
            yield frame.to_image()


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    av = imported("av", "reading a video")
    try:
        with Path(path).open("rb") as file, av.open(file, options=_OPTIONS) as video:
            yield video
    except (OSError, av.FFmpegError) as error:
        raise DatasetError(
            f"cannot read the video {path}: {error.strerror}; check the file and media_dir"
        ) from None
