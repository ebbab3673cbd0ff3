"""Synthetic reviews. Their words follow their stars, but for a planted few."""

import math
from random import Random

import pandas as pd

from shelfcast_cli.demo.assortment import SEASON_DAYS
from shelfcast_cli.demo.effects import MISMATCHED_REVIEW_SHARE

REVIEWS_A_PRODUCT = 2
REMARKS = {
    1: ("Fell apart within a week.", "A waste of money.", "Awful quality.", "Nothing like the photo.", "Sent it back."),
    2: ("Disappointing finish.", "Feels cheap.", "The colour faded fast.", "Not worth the price.", "A loose seam."),
    3: ("It is all right.", "Does the job.", "About what I expected.", "Average quality.", "Neither good nor bad."),
    4: ("Good quality.", "Pleased with it.", "Nice colour.", "Fair value.", "Well made, with one small niggle."),
    5: ("Absolutely love it!", "Beautifully made.", "Perfect in every way.", "Best thing I own.", "Buying another."),
}
ASIDES = ("Came on time.", "Bought as a gift.", "My first order here.", "Seen in the shop window.", "")


def make_reviews(assortment: pd.DataFrame, random: Random) -> pd.DataFrame:
    """Products in more demand get more. `mismatched` marks those whose stars say the opposite of their words."""
    launched, wanted = assortment[assortment["launch"] < 0], REVIEWS_A_PRODUCT * len(assortment)
    bought = launched.take(random.choices(range(len(launched)), launched["demand"].tolist(), k=wanted))
    ages = [random.randrange(min(-launch, SEASON_DAYS)) for launch in bought["launch"]]
    bought = bought.assign(reviewed_on=bought["launched_on"] + pd.to_timedelta(ages, "D"))
    bought = bought.sort_values("reviewed_on", kind="stable")
    felt = [_stars(random.gauss(3.9 + quality, 1.0)) for quality in bought["quality"]]
    strong = [row for row, stars in enumerate(felt) if stars in (1, 5)]
    mismatched = set(random.sample(strong, min(len(strong), math.ceil(wanted * MISMATCHED_REVIEW_SHARE))))
    return pd.DataFrame(
        {
            "review_id": range(1, wanted + 1),
            "sku": bought["sku"].to_numpy(),
            "reviewed_on": bought["reviewed_on"].to_numpy(),
            "stars": [6 - stars if row in mismatched else stars for row, stars in enumerate(felt)],
            "review_text": [_words(stars, random) for stars in felt],
            "mismatched": [row in mismatched for row in range(wanted)],
        }
    )


def _stars(feeling: float) -> int:
    return min(5, max(1, round(feeling)))


def _words(stars: int, random: Random) -> str:
    remarks = dict.fromkeys(random.choice(REMARKS[_stars(random.gauss(stars, 0.55))]) for _ in range(3))
    return " ".join([*remarks, random.choice(ASIDES)]).strip()
