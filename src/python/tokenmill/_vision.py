"""What a vision model needs besides the ids: pixels, grids and token types."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset
from ._errors import imported
from ._items import Numbers
from ._media import Media
from ._video import sample_frames

if TYPE_CHECKING:
    from PIL.Image import Image

_IMAGE_TYPE, _VIDEO_TYPE = 1, 2  # In transformers' token types. Text is 0.


class VisionInputs:
    """Runs a processor of transformers, so that each image fills its stored placeholders."""

    def __init__(self, dataset: Dataset, processor: Any) -> None:
        if not hasattr(processor, "image_processor"):
            raise TypeError(
                f"processor is a {type(processor).__name__}, which has no image_processor; give "
                "AutoProcessor.from_pretrained(MODEL) of a vision model"
            )
        self._processor = processor
        self._job = job = dataset.job
        self._settings = settings = job.get("processor", {})
        # Above 0 if an image's grid follows its size, as in the Qwen family.
        self._merge: int = getattr(processor.image_processor, "merge_size", 0)
        if settings.get("merge", self._merge) != self._merge:
            raise ValueError(
                f"{dataset.folder} was converted for another kind of model than "
                f"{type(processor).__name__}; give the processor of the --tokenizer folder"
            )
        # Only a model's own template names the processor. The built-in ones follow LLaMA-Factory.
        self._rotates = "name" in settings

    def __call__(self, ids: Numbers, media: Sequence[Media]) -> dict[str, NDArray[Any]]:
        inputs = _concatenated([self._image(one) for one in media if one.kind == "image"])
        inputs |= _concatenated([self._video(one) for one in media if one.kind != "image"])
        for name in {"mm_token_type_ids", "token_type_ids"} & {*self._processor.model_input_names}:
            if name not in self._processor.tokenizer.model_input_names:
                inputs[name] = self._token_types(ids)
        return inputs

    def packed_positions(self, ids: Numbers, positions: Numbers, media: Sequence[Media]) -> Numbers:
        """The Qwen family wants four planes: the text's positions, then time, height and width.

        The model computes them itself only for rows that are not packed.
        """
        if not self._merge:
            return positions
        if any(one.kind != "image" for one in media):
            raise ValueError("documents with videos cannot be packed; use dataset.documents()")
        flat = positions.ravel()
        planes = np.tile(flat, (4, 1))
        is_image = self._token_types(ids).ravel() == _IMAGE_TYPE
        starts = np.flatnonzero(is_image & ~np.append(False, is_image[:-1]))
        document_ends = np.append(np.flatnonzero(flat == 0), len(flat))
        for start, image in zip(starts, media, strict=True):
            height, width = (side // self._merge for side in image.grid[1:])
            end = start + height * width
            planes[1:, start:end] = planes[1, start] + np.indices((1, height, width)).reshape(3, -1)
            # The text goes on after the image's highest position.
            rest = slice(end, document_ends[np.searchsorted(document_ends, end)])
            planes[1:, rest] -= height * width - max(height, width)
        return planes.reshape(4, *positions.shape)

    def _token_types(self, ids: Numbers) -> Numbers:
        if hasattr(self._processor, "create_mm_token_type_ids"):
            return np.array(self._processor.create_mm_token_type_ids(ids.tolist()), np.int64)
        types = np.zeros_like(ids)  # Older releases of transformers lack that method.
        tokenizer = self._processor.tokenizer
        for kind, name in ((_IMAGE_TYPE, "image_token_id"), (_VIDEO_TYPE, "video_token_id")):
            types[ids == getattr(tokenizer, name, getattr(self._processor, name, -1))] = kind
        return types

    def _image(self, media: Media) -> dict[str, Any]:
        image = media.image()
        if self._rotates:
            image = imported("PIL.ImageOps", "reading an image", "pillow").exif_transpose(image)
        image = image.convert("RGB")
        process = self._processor.image_processor
        if not self._merge:
            return {"pixel_values": process([image], return_tensors="pt")["pixel_values"]}
        if self._may_keep_size(image):
            names = {"shortest_edge": "image_min_pixels", "longest_edge": "image_max_pixels"}
            size = {edge: self._settings[name] for edge, name in names.items()}
            inputs = process([image], size=size, return_tensors="pt")
            if tuple(inputs["image_grid_thw"][0].tolist()) == media.grid:
                return dict(inputs)
        return dict(process([self._fitted(image, media)], do_resize=False, return_tensors="pt"))

    def _may_keep_size(self, image: "Image") -> bool:
        """False if the processor is unlikely to reach the stored grid from this size."""
        if not self._settings or max(image.size) > 200 * min(image.size):
            return False
        return self._rotates or image.width * image.height <= self._job.get("image-max-pixels", 0)

    def _video(self, media: Media) -> dict[str, Any]:
        process = self._processor.video_processor
        frames, seconds = sample_frames(media, media.grid[0] * process.temporal_patch_size)
        video = np.stack([np.asarray(self._fitted(f.convert("RGB"), media)) for f in frames])
        inputs = process([video], do_resize=False, do_sample_frames=False, return_tensors="pt")
        result = {name: inputs[name] for name in ("pixel_values_videos", "video_grid_thw")}
        if "second_per_grid_ts" in self._processor.model_input_names:
            # Frame files have no duration. They count as sampled at --video-fps.
            seconds = seconds or len(video) / self._job.get("video-fps", 2)
            result["second_per_grid_ts"] = np.array([seconds / media.grid[0]], np.float32)
        return result

    def _fitted(self, image: "Image", media: Media) -> "Image":
        patch = self._processor.image_processor.patch_size
        bicubic = imported("PIL.Image", "reading an image", "pillow").Resampling.BICUBIC
        return image.resize((media.grid[2] * patch, media.grid[1] * patch), bicubic)


def _concatenated(parts: list[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    names = parts[0] if parts else ()
    return {name: np.concatenate([np.asarray(part[name]) for part in parts]) for name in names}
