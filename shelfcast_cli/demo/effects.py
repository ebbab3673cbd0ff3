"""What is planted in the synthetic shop. Each effect shows in one place only, so a model has to find it there."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effect:
    """Factors on the going price and on demand."""

    price: float = 1.0
    demand: float = 1.0


@dataclass(frozen=True)
class Category:
    path: str
    noun: str
    price: float
    demand: float
    """Units in the first six weeks."""
    grams: float
    summer: float = 1.0
    """The factor on demand in mid-July. In mid-January it is the inverse."""


@dataclass(frozen=True)
class Supplier:
    name: str
    lead_weeks: int
    pack: int


CATEGORIES = (
    Category("Clothing/Tops/T-shirts", "T-shirt", 22, 150, 160, summer=1.3),
    Category("Clothing/Tops/Jumpers", "Jumper", 64, 70, 480, summer=0.7),
    Category("Clothing/Dresses/Day dresses", "Dress", 78, 55, 380, summer=1.3),
    Category("Clothing/Bottoms/Trousers", "Trousers", 58, 65, 520),
    Category("Clothing/Bottoms/Skirts", "Skirt", 44, 45, 300),
    Category("Accessories/Bags/Totes", "Tote", 32, 90, 350),
    Category("Accessories/Hats/Beanies", "Beanie", 19, 110, 90, summer=0.7),
    Category("Home/Kitchen/Aprons", "Apron", 26, 60, 240),
    Category("Home/Living/Cushions", "Cushion", 36, 80, 700),
    Category("Home/Lighting/Lampshades", "Lampshade", 52, 28, 900),
)

BRANDS = {
    "Aldervane": Effect(price=1.6, demand=0.9),
    "Marlowick": Effect(price=1.25, demand=1.5),
    "Fennhollow": Effect(price=1.1, demand=1.1),
    "Quillby": Effect(),
    "Tarnleigh": Effect(price=0.85, demand=0.6),
    "Pennywhistle": Effect(price=0.65, demand=1.2),
}

# In the key "material" of `details`.
MATERIALS = {
    "silk": Effect(price=1.45),
    "linen": Effect(price=1.15, demand=1.25),
    "cotton": Effect(),
    "polyester": Effect(price=0.75, demand=0.8),
}

# In `description`.
CLAIMS = {
    "Embroidered in small batches.": Effect(price=1.3),
    "Made from recycled fibres.": Effect(demand=1.35),
    "Dry clean only.": Effect(demand=0.7),
    "Easy to care for.": Effect(),
}

# In the photo, and in no column.
PATTERNS = {"stripes": Effect(demand=1.6), "plain": Effect(), "spots": Effect(demand=0.55)}

WEIGHT_ELASTICITY = 0.35
"""Twice the category's usual weight, in the key "weight" of `details`, is 2 ** 0.35 times the price."""
PRICE_NOISE, DEMAND_NOISE = 0.06, 0.3
MISPRICED_SHARE, MISPRICINGS = 0.02, (0.5, 1.9)
MISMATCHED_REVIEW_SHARE = 0.015

SUPPLIERS = (Supplier("Northmill", 2, 6), Supplier("Porto Textil", 3, 3), Supplier("Larkfield Works", 4, 2))
STORES = {"High Street": 0.5, "Riverside": 0.3, "Old Town": 0.2}
"""Each one's share of demand."""
WEEKDAYS = (0.8, 0.8, 0.9, 0.9, 1.1, 1.4, 1.1)
CHRISTMAS_LIFT = 1.4
"""At its peak, two weeks before."""
PRICE_ELASTICITY = 2.0
"""A product at 0.8 of its list price sells 0.8 ** -2 times as much, in a promotion or a markdown alike."""
ADVERTISED_LIFT = 1.3
