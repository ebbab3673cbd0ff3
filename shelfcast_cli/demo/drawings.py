"""Product photos for the synthetic shop: an outline, filled with a colour and a pattern."""

from itertools import product

from PIL import Image, ImageDraw

SIDE = 200
BACKDROP, PRINT = "#dedbd3", "#fffdf7"
COLOURS = {
    "Navy": "#27406b",
    "Teal": "#1f8a85",
    "Rust": "#b9552c",
    "Olive": "#6f7a35",
    "Plum": "#74386b",
    "Ochre": "#cf9a26",
    "Charcoal": "#41454b",
    "Rose": "#d0707f",
}

# The right half of each, from the top: the distance from the middle and from the top, in hundredths of the side.
OUTLINES = {
    "T-shirt": [(0, 24), (8, 22), (11, 16), (25, 20), (41, 37), (31, 46), (23, 39), (23, 86)],
    "Jumper": [(0, 16), (10, 12), (27, 19), (43, 74), (33, 77), (23, 42), (23, 86)],
    "Dress": [(0, 20), (8, 7), (14, 8), (16, 26), (11, 40), (32, 92)],
    "Trousers": [(0, 8), (19, 8), (27, 93), (8, 93), (0, 36)],
    "Skirt": [(0, 22), (17, 22), (18, 30), (38, 78), (20, 82)],
    "Tote": [(0, 36), (11, 36), (9, 17), (0, 14), (0, 9), (13, 13), (16, 36), (31, 36), (27, 90)],
    "Beanie": [(0, 12), (7, 15), (7, 23), (20, 31), (29, 46), (31, 62), (34, 63), (34, 80)],
    "Apron": [(0, 10), (14, 10), (16, 30), (29, 42), (45, 43), (45, 46), (29, 47), (27, 92)],
    "Cushion": [(0, 19), (20, 18), (37, 13), (33, 32), (32, 50), (33, 68), (37, 87), (20, 82), (0, 81)],
    "Lampshade": [(0, 8), (2, 8), (2, 26), (19, 26), (38, 78)],
}


def draw_photo(noun: str, colour: str, pattern: str) -> Image.Image:
    half = [*OUTLINES[noun], (0, OUTLINES[noun][-1][1])]
    outline = [(50 + x, y) for x, y in half] + [(50 - x, y) for x, y in reversed(half)]
    # Drawn at twice the size and reduced, for smooth edges.
    size, scale = (2 * SIDE, 2 * SIDE), 2 * SIDE / 100
    shape = Image.new("1", size)
    ImageDraw.Draw(shape).polygon([(x * scale, y * scale) for x, y in outline], fill=1)
    return Image.composite(_fabric(size, colour, pattern), Image.new("RGB", size, BACKDROP), shape).reduce(2)


def _fabric(size: tuple[int, int], colour: str, pattern: str) -> Image.Image:
    fabric = Image.new("RGB", size, COLOURS[colour])
    pen, repeats = ImageDraw.Draw(fabric), range(0, size[0], 36)
    if pattern == "stripes":
        for top in repeats:
            pen.rectangle((0, top, size[0], top + 10), fill=PRINT)
    if pattern == "spots":
        for left, top in product(repeats, repeats):
            shifted = left + top // 2 % 36
            pen.ellipse((shifted, top, shifted + 15, top + 15), fill=PRINT)
    return fabric
