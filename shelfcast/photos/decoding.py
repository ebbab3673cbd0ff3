"""From a photo cell, which holds a path or an image's bytes, to upright RGB pixels."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageCms, ImageOps

from shelfcast.errors import InputError

MAX_PIXELS = 100_000_000
MAX_BYTES = 500_000_000
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
FORMATS = ("JPEG", "PNG", "WEBP")
TOO_MANY_PIXELS = f"over the limit of {MAX_PIXELS:,} pixels"

Photo = str | bytes

# Pillow warns of its own lower pixel limit and of odd EXIF, without naming the photo. An application's filters win.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$", append=True)


class UnusablePhoto(InputError):
    """A photo that is missing, broken or too large. The message says which, and the caller knows its name."""


def photo_in(cell: object) -> Photo | None:
    """A cell's path or bytes, or None if it is blank."""
    if isinstance(cell, bytes | bytearray | memoryview):
        return bytes(cell) or None
    return None if pd.isna(cell) is True else str(cell).strip() or None


def looks_like_photos(series: pd.Series) -> bool:
    """Whether most of a column's values are images, or the paths of images."""
    filled = series.dropna()
    sample = [photo for cell in filled.iloc[:: len(filled) // 200 + 1] if (photo := photo_in(cell))]
    return sum(map(_looks_like_photo, sample)) > len(sample) / 2


def _looks_like_photo(photo: Photo) -> bool:
    if isinstance(photo, str):
        return photo.lower().endswith(SUFFIXES) and "://" not in photo
    try:
        _open(photo)
    except UnusablePhoto:
        return False
    return True


def thumbnail(cell: object, folder: Path, side: int) -> bytes | None:
    """A JPEG that fits in a square of `side` pixels, or None if there is no usable photo."""
    try:
        image = picture(read(cell, folder), enough=2 * side)
    except UnusablePhoto:
        return None
    image.thumbnail((side, side))
    image.info.clear()  # a JPEG's comment would be copied into the report
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def read(cell: object, folder: Path) -> bytes:
    photo = photo_in(cell)
    if photo is None:
        raise UnusablePhoto("an empty cell")
    if isinstance(photo, bytes):
        return photo
    if "://" in photo:
        raise UnusablePhoto("a web address, not a file")
    path = folder / photo.replace("\\", "/")
    try:
        if not path.is_file():
            raise UnusablePhoto("no such file")
        if path.stat().st_size > MAX_BYTES:
            raise UnusablePhoto(f"over the limit of {MAX_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnusablePhoto(str(error.strerror).lower()) from None


def picture(content: bytes, enough: int | None = None) -> Image.Image:
    """An image as a person sees it on a white page. A JPEG may be decoded smaller, down to `enough` pixels a side."""
    image = _open(content)
    try:
        if enough:
            image.draft(None, (enough, enough))
        image.load()
    except OSError, SyntaxError, ValueError:
        raise UnusablePhoto("damaged or cut short") from None
    with suppress(Exception):  # Pillow raises errors of every kind on damaged EXIF, and the pixels are still good
        ImageOps.exif_transpose(image, in_place=True)
    return _on_white(_in_eight_bits(_from_print_colours(image)))


def _open(content: bytes) -> Image.Image:
    """Reads the header alone."""
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
    except Image.DecompressionBombError:
        raise UnusablePhoto(TOO_MANY_PIXELS) from None
    except OSError, ValueError:
        raise UnusablePhoto("not a readable JPEG, PNG or WebP") from None
    if image.width * image.height > MAX_PIXELS:
        raise UnusablePhoto(TOO_MANY_PIXELS)
    return image


def _from_print_colours(image: Image.Image) -> Image.Image:
    if image.mode == "CMYK" and (inks := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):
            to_screen = ImageCms.buildTransform(io.BytesIO(inks), ImageCms.createProfile("sRGB"), "CMYK", "RGB")
            return to_screen.apply(image)
    return image


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour by itself, but would clip 16-bit grey to white."""
    if image.mode != "I;16":
        return image
    levels = np.asarray(image)
    grey = (levels >> 8).astype(np.uint8)
    grey[levels == image.info.get("transparency", -1)] = 255
    return Image.fromarray(grey)


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    cut_out = image.convert("RGBA")
    page = Image.new("RGB", image.size, "white")
    page.paste(cut_out, mask=cut_out)
    return page
