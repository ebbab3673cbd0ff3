"""What the synthetic shop's customers would buy, were stock never short: life cycles, seasons and promotions."""

from datetime import date

import numpy as np
import pandas as pd

from shelfcast_cli.demo import effects
from shelfcast_cli.demo.assortment import HISTORY_DAYS, SEASON_DAYS

DAYS = np.arange(-HISTORY_DAYS - 30, 16 * 7)
"""Counted from today. They begin before the records do, and run on for the plans and open orders."""
FADE_DAYS, LASTING_INTEREST = 45, 0.35
PROMOTED_SHARE, PROMOTION_DEPTHS = 0.08, (0.15, 0.25, 0.35)


def usual_demand(assortment: pd.DataFrame) -> np.ndarray:
    """`[days, products]`: the mean at the list price in an average season, over all stores."""
    age = DAYS[:, None] - assortment["launch"].to_numpy()
    fading = np.exp(-age.clip(min=0) / FADE_DAYS)
    interest = np.where(assortment["lasting"], fading.clip(min=LASTING_INTEREST), fading * (age < SEASON_DAYS))
    return (age >= 0) * interest * assortment["demand"].to_numpy() / np.exp(-np.arange(42) / FADE_DAYS).sum()


def calendar_factors(assortment: pd.DataFrame, today: date) -> np.ndarray:
    """`[days, products]`: the weekday, the category's season and Christmas."""
    dates = pd.DatetimeIndex(np.datetime64(today) + DAYS)
    day_of_year = dates.day_of_year.to_numpy()
    from_peak = (day_of_year - 345 + 182) % 365 - 182
    shop = np.take(effects.WEEKDAYS, dates.day_of_week) * effects.CHRISTMAS_LIFT ** np.exp(-((from_peak / 20) ** 2))
    summer = np.cos(2 * np.pi * (day_of_year - 196) / 365)
    return shop[:, None] * assortment["summer"].to_numpy() ** summer[:, None]


def plan_promotions(
    assortment: pd.DataFrame, today: date, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`[days, products]`: the share of the list price, and whether it is advertised. Each lasts Monday to Sunday."""
    week = (DAYS + today.weekday()) // 7
    weeks = np.arange(DAYS[0] // 7, DAYS[-1] // 7 + 2)
    shape = len(weeks), len(assortment)
    established = assortment["lasting"].to_numpy() & (7 * weeks[:, None] > assortment["launch"].to_numpy() + 56)
    promoted = established & (random.random(shape) < PROMOTED_SHARE)
    share, advertised = 1 - promoted * random.choice(PROMOTION_DEPTHS, shape), promoted & (random.random(shape) < 0.5)
    return share[week - weeks[0]], advertised[week - weeks[0]]
