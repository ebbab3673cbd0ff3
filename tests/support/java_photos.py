"""Synthetic photos in every form that both hosts must decode alike."""

import itertools
import struct

import numpy as np
from photo_shop import saved
from PIL import ExifTags, Image, ImageCms, ImageDraw, ImageFilter, PngImagePlugin

TURNED_IN_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/></rdf:RDF></x:xmpmeta>'
)


def draw(colour, size=(96, 128)):
    """A coloured garment with a dark pocket in one corner, so that every turn and mirror of it differs."""
    image = Image.new("RGB", (96, 128), (235, 230, 220))
    pen = ImageDraw.Draw(image)
    pen.polygon([(20, 14), (76, 14), (92, 50), (74, 54), (74, 116), (22, 116), (22, 54), (4, 50)], fill=colour)
    pen.rectangle((26, 30, 44, 48), fill=(30, 30, 40))
    return image.filter(ImageFilter.GaussianBlur(1)).resize(size)


def photo_forms():
    """Files by name. Those named broken-* are unusable."""
    image = draw((200, 60, 40))
    cut_out = image.convert("RGBA")
    cut_out.putalpha(Image.linear_gradient("L").resize(image.size))
    inks = Image.merge("CMYK", [*image.convert("CMYK").split()[:3], Image.new("L", image.size, 40)])
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    (notes := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", TURNED_IN_XMP)
    forms = {
        "plain.jpg": saved(image, "JPEG"),
        "progressive.jpg": saved(image, "JPEG", progressive=True, subsampling=0),
        "odd-size.jpg": saved(draw((40, 90, 200), (701, 333)), "JPEG"),
        "grey.jpg": saved(image.convert("L"), "JPEG"),
        "stored-as-rgb.jpg": saved(image, "JPEG", keep_rgb=True),
        "rgb-unmarked.jpg": saved(image, "JPEG", keep_rgb=True).replace(b"Adobe", b"Other"),
        "marked-both-ways.jpg": saved(image, "JPEG", extra=b"\xff\xee\0\x0eAdobe\0d\0\0\0\0\0"),
        "turned-in-xmp.jpg": saved(image, "JPEG", xmp=TURNED_IN_XMP.encode()),
        "turned-in-xmp.png": saved(image, "PNG", pnginfo=notes),
        "with-profile.jpg": saved(image, "JPEG", icc_profile=swapped),
        "cmyk.jpg": saved(inks, "JPEG"),
        "cmyk-subsampled.jpg": saved(inks, "JPEG", subsampling=2),
        "cmyk-with-profile.jpg": saved(inks, "JPEG", icc_profile=press_profile()),
        "ycck.jpg": saved(inks, "JPEG").replace(b"Adobe\0d\0\0\0\0\0", b"Adobe\0d\0\0\0\0\2"),
        "plain.png": saved(image, "PNG"),
        "one-pixel.png": saved(image.resize((1, 1)), "PNG"),
        "transparent.png": saved(cut_out, "PNG"),
        "grey.png": saved(image.convert("L"), "PNG"),
        "grey-transparent.png": saved(cut_out.convert("LA"), "PNG"),
        "black-and-white.png": saved(image.convert("1"), "PNG"),
        "palette.png": saved(image.quantize(16), "PNG", transparency=0),
        "colour-key.png": saved(image, "PNG", transparency=(235, 230, 220)),
        "sixteen-bit.png": saved(Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257), "PNG"),
        "lossy.webp": saved(image, "WEBP"),
        "lossy-odd-size.webp": saved(draw((40, 90, 200), (333, 201)), "WEBP"),
        "lossless.webp": saved(image, "WEBP", lossless=True),
        "transparent.webp": saved(cut_out, "WEBP"),
        "lossless-transparent.webp": saved(cut_out, "WEBP", lossless=True),
        "with-profile.webp": saved(image, "WEBP", lossless=True, icc_profile=swapped),
        "lossless-turned-in-xmp.webp": saved(image, "WEBP", lossless=True, xmp=TURNED_IN_XMP.encode()),
        "broken-text.jpg": b"not a picture",
        "broken-short.jpg": saved(image, "JPEG")[:1200],
        "broken-short.png": saved(image, "PNG")[:400],
        "broken-short.webp": saved(image, "WEBP")[:200],
        "broken-huge.png": saved(Image.new("1", (12_000, 9_000)), "PNG"),
    }
    for orientation, form in [*itertools.product(range(2, 9), ["JPEG"]), (6, "PNG"), (8, "WEBP")]:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        forms[f"turned-{orientation}.{form.lower()}"] = saved(image, form, exif=exif)
    return forms


def press_profile():
    """The smallest CMYK profile: the Lab colour of each mix of full inks."""
    mixes = itertools.product((0, 1), repeat=4)
    table = [
        (255 - 50 * c - 60 * m - 20 * y - 110 * k, 128 - 35 * c + 65 * m, 128 - 45 * c + 85 * y) for c, m, y, k in mixes
    ]
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    ramp = bytes(range(256))
    to_lab = b"mft1\0\0\0\0\4\3\2\0" + identity + ramp * 4 + bytes(itertools.chain(*table)) + ramp * 3
    header = struct.pack(
        ">I4xI12s12x4s28x3i48x", 144 + len(to_lab), 0x02100000, b"prtrCMYKLab ", b"acsp", 63190, 65536, 54061
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(to_lab)) + to_lab
