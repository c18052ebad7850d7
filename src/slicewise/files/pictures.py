"""From a picture's file, or its array, to the pixels that a model takes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from slicewise.core.arrays import Array
from slicewise.core.errors import InputError

MAX_MEGAPIXELS = 80
# Only these decoders are tried: some others run outside programs.
FORMATS = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "PPM": (".pbm", ".pgm", ".ppm"),
}
ENDINGS = tuple(ending for endings in FORMATS.values() for ending in endings)
_LIGHT = 0.9 * 255
_ORIENTATION = 0x0112


@contextmanager
def opened(file: IO[bytes], name: str) -> Iterator[Any]:
    """A picture whose header has been read. Any fault in using it is an error that names it."""
    too_large = (
        f"The picture {name} has more than {MAX_MEGAPIXELS} megapixels, the limit. Make it smaller."
    )
    try:
        # Pillow warns of flaws in a picture's metadata, which do no harm here.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(file, formats=list(FORMATS)) as image,
        ):
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise InputError(too_large)
            yield image
    except InputError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except Exception as error:  # Each decoder, and each way of packing, has errors of its own.
        cause = "it is no picture" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(
            f"The picture {name} is damaged ({cause}). Replace or remove it."
        ) from None


def upright_size(image: Any) -> tuple[int, int]:
    """Rows and columns."""
    is_sideways = image.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
    return (image.width, image.height) if is_sideways else (image.height, image.width)


def channels_last(pictures: Array) -> Array:
    """Pictures by rows by columns by channels, from any of the usual layouts."""
    if pictures.ndim == 3:
        return pictures[..., None]
    if pictures.ndim == 4 and pictures.shape[3] in (1, 3, 4):
        return pictures
    if pictures.ndim == 4 and pictures.shape[1] in (1, 3, 4):
        return pictures.transpose(0, 2, 3, 1)
    raise InputError(
        f"An array of the shape {pictures.shape} holds no pictures. Give one of pictures by rows by "
        "columns, and then by 1, 3 or 4 channels."
    )


@dataclass(frozen=True)
class PictureFormat:
    """The rows, columns and channels of a data set's pictures, and its values for black and white."""

    shape: tuple[int, int, int]
    black: float = 0
    white: float = 255

    @classmethod
    def of_array(cls, pictures: Array, shape: tuple[int, int, int]) -> Self:
        low, high = float(np.nanmin(pictures)), float(np.nanmax(pictures))
        if low >= 0 and high <= 255:
            return cls(shape, 0, 1 if high <= 1 else 255)
        return cls(shape, low, max(high, low + 1))

    def decode(self, file: IO[bytes], name: str) -> Array:
        """One flat row."""
        with opened(file, name) as image:
            image.draft(None, (4 * max(self.shape),) * 2)  # A large JPEG decodes far sooner.
            ImageOps.exif_transpose(image, in_place=True)
            return self.row_of(image)

    def rows_of(self, pictures: Array) -> Array:
        """Flat rows for an array of pictures, of any size, in this format's range of values."""
        pictures = channels_last(pictures)
        if pictures.shape[1:] == self.shape:
            return pictures.reshape(len(pictures), -1)
        images = (
            self.as_bytes(picture).squeeze(2) if picture.shape[2] == 1 else self.as_bytes(picture)
            for picture in pictures
        )
        return np.array([self.row_of(Image.fromarray(image)) for image in images])

    def as_bytes(self, values: Array) -> Array:
        scaled = (np.nan_to_num(values.astype(float), nan=self.black) - self.black) / (
            self.white - self.black
        )
        return np.asarray(np.clip(255 * scaled, 0, 255).round(), np.uint8)

    def row_of(self, image: Any) -> Array:
        """For an image of Pillow's."""
        n_rows, n_columns, n_channels = self.shape
        image = _opaque(_in_eight_bits(image)).convert("L" if n_channels == 1 else "RGB")
        pixels = np.asarray(image.resize((n_columns, n_rows), reducing_gap=3)).ravel()
        if (self.black, self.white) == (0, 255):
            return pixels
        return np.asarray(self.black + pixels * ((self.white - self.black) / 255), np.float32)


def _in_eight_bits(image: Any) -> Any:
    """Pillow's own conversion would turn every value above 255 white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, float))
    is_wide = image.mode.startswith("I;16") or values.max() > 255
    white = 65535 if is_wide else 1 if image.mode == "F" and values.max() <= 1 else 255
    return Image.fromarray(np.clip(values * 255 / white, 0, 255).round().astype(np.uint8))


def _opaque(image: Any) -> Any:
    """On white, as viewers show it; on black if it is all but white, and would vanish."""
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    visible = np.asarray(image.convert("L"))[np.asarray(image.getchannel("A")) > 0]
    ground = "black" if len(visible) and np.quantile(visible, 0.01) > _LIGHT else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
