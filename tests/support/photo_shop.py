"""A small synthetic shop whose prices follow the colour in each product's photo."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter

SETTINGS = """
database = "sqlite:///shop.db"

[models.price]
task = "price"
table = "catalog"
id = "sku"
target = "price"
method = "linear"
backbone = "{backbone}"
"""


def shirt(colour):
    """On white, with a pocket on one side so that no turn or mirror of it looks the same."""
    image = Image.new("RGB", (180, 240), "white")
    pen = ImageDraw.Draw(image)
    pen.polygon([(40, 25), (140, 25), (172, 95), (138, 102), (138, 220), (42, 220), (42, 102), (8, 95)], fill=colour)
    pen.rectangle((52, 60, 84, 92), fill=(30, 30, 40))
    return image.filter(ImageFilter.GaussianBlur(1))


def saved(image, form="PNG", **options):
    image.save(content := io.BytesIO(), form, **options)
    return content.getvalue()


def open_shop(shelfcast, folder, backbone="resnet18", products=48):
    """Writes the photos, the database and the settings. Red shirts cost 40 and blue ones 20; `large` adds a fifth."""
    random = np.random.default_rng(0)
    (folder / "photos").mkdir()
    redness = np.linspace(0, 1, products)
    for sku, red in enumerate(redness):
        colour = (round(40 + 180 * red), int(random.integers(40, 90)), round(220 - 180 * red))
        shirt(colour).save(folder / "photos" / f"{sku}.jpg", quality=92)
    large = np.arange(products) % 2
    catalog = pd.DataFrame({"sku": range(products), "large": large})
    catalog["photo"] = [f"photos/{sku}.jpg" for sku in catalog["sku"]]
    catalog["price"] = (20 * 2**redness * 1.2**large * random.lognormal(0, 0.05, products)).round(2)
    catalog.to_csv(folder / "catalog.csv", index=False)
    (folder / "shelfcast.toml").write_text(SETTINGS.format(backbone=backbone))
    imported = shelfcast("import", "catalog.csv", "--table", "catalog", cwd=folder)
    assert imported.status == 0, imported.err
    return folder
