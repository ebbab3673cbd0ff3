"""The synthetic range: each product as the catalog shows it, beside the truths that the catalog does not hold."""

import json
import math
from collections.abc import Iterator
from itertools import count, islice
from random import Random
from typing import Any

import pandas as pd

from shelfcast_cli.demo import effects
from shelfcast_cli.demo.drawings import COLOURS

HISTORY_DAYS = 730
UNLAUNCHED_SHARE = 0.08
TAX = 1.08
LASTING_SHARE = 0.12
SEASON_DAYS = 140

PLACES = ("Harbour", "Meadow", "Orchard", "Summit", "Canal", "Dune", "Grove", "Lagoon", "Prairie", "Terrace", "Cove")
MOODS = ("Classic", "Everyday", "Weekend", "Studio", "Heritage", "Modern", "Easy", "Signature")
OPENINGS = ("A new take on a favourite.", "Simple and well made.", "Designed in our studio.", "One to keep for years.")
CLOSINGS = ("Makes a good gift.", "Goes with almost anything.", "Arrives in a paper wrap.", "For all year round.")
ORIGINS = ("Portugal", "India", "Peru", "Vietnam")
GRAMS_IN = {"g": 1.0, "kg": 1000.0, "oz": 28.35, "pounds": 453.6}


def make_assortment(products: int, random: Random) -> pd.DataFrame:
    """`launch` counts days from today. `demand` is the mean over the first six weeks of an average season.

    A `lasting` product is restocked for good. The others are on sale for `SEASON_DAYS`.
    """
    colourways = (colourway for style in count(1001) for colourway in _style(style, random))
    assortment = pd.DataFrame(islice(colourways, products))
    mispriced = random.sample(range(products), math.ceil(products * effects.MISPRICED_SHARE))
    assortment["mispricing"] = 1.0
    assortment.loc[mispriced, "mispricing"] = [effects.MISPRICINGS[row % 2] for row in range(len(mispriced))]
    price = (assortment["going_price"] * assortment["mispricing"] * 2).round() / 2 - 0.01
    assortment = assortment.assign(list_price=price.round(2), price_with_tax=(price * TAX).round(2))
    styles = assortment.groupby("style", sort=False)["launch"].first()
    supply = pd.DataFrame([_supply(launch, random) for launch in styles], styles.index)
    return assortment.drop(columns="launch").join(supply, on="style")


def _supply(launch: int, random: Random) -> dict[str, Any]:
    supplier, lasting = random.choice(effects.SUPPLIERS), random.random() < LASTING_SHARE
    if lasting and launch < 0 and random.random() < 0.5:  # the core range, which is older than the history
        launch -= HISTORY_DAYS + SEASON_DAYS
    terms = {"supplier": supplier.name, "lead_weeks": supplier.lead_weeks, "pack": supplier.pack}
    return terms | {"lasting": lasting, "launch": launch}


def _style(number: int, random: Random) -> Iterator[dict[str, Any]]:
    category = random.choice(effects.CATEGORIES)
    brand, material, claim = (
        random.choice(list(names)) for names in (effects.BRANDS, effects.MATERIALS, effects.CLAIMS)
    )
    planted = (effects.BRANDS[brand], effects.MATERIALS[material], effects.CLAIMS[claim])
    heaviness = random.lognormvariate(0, 0.35)
    price = category.price * math.prod(effect.price for effect in planted) * heaviness**effects.WEIGHT_ELASTICITY
    price *= random.lognormvariate(0, effects.PRICE_NOISE)
    demand = category.demand * math.prod(effect.demand for effect in planted)
    name = f"{random.choice(PLACES)} {random.choice(MOODS)} {category.noun}"
    unlaunched = random.random() < UNLAUNCHED_SHARE
    style = {
        "style": f"S{number}",
        "description": f"{random.choice(OPENINGS)} {claim} {random.choice(CLOSINGS)}",
        "brand": brand,
        "category": category.path,
        "details": _details(material, category.grams * heaviness, random),
        "unit_cost": round(price * random.uniform(0.32, 0.48), 2),
        "launch": random.randint(7, 60) if unlaunched else -random.randint(1, HISTORY_DAYS + 30),
        "going_price": price,
        "noun": category.noun,
        "summer": category.summer,
        "quality": random.gauss(0, 0.8),
    }
    for colour in random.sample(list(COLOURS), random.randint(1, 3)):
        pattern = random.choice(list(effects.PATTERNS))
        luck = random.lognormvariate(0, effects.DEMAND_NOISE)
        yield style | {
            "sku": f"S{number}-{colour[:3].upper()}",
            "title": f"{name}, {colour}",
            "colour": colour,
            "pattern": pattern,
            "demand": demand * effects.PATTERNS[pattern].demand * luck,
            # The buyer knows the category and the brand, but not what the photo will do.
            "qty_ordered": 6 * math.ceil(1.7 * demand * random.lognormvariate(0, 0.2) / 6),
        }


def _details(material: str, grams: float, random: Random) -> str:
    unit = random.choice(list(GRAMS_IN))
    details: dict[str, Any] = {"material": material, "weight": f"{float(f'{grams / GRAMS_IN[unit]:.3g}'):g} {unit}"}
    if random.random() < 0.7:
        details["origin"] = {"country": random.choice(ORIGINS)}
    return json.dumps(details)
