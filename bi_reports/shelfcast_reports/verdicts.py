"""How far a model can be trusted, and what has gone wrong with it, in a few words."""

import math

from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Notice, Tone

GOOD_GAIN, SOME_GAIN = 0.3, 0.1
"""The share of the plain average's error that a model must remove."""
GOOD_MISS = {"price": 0.25, "sell_through": 0.75, "rating": math.inf}
"""Beating the average is not enough: a good guide's typical miss is also under this."""
WILD_MISS = 3

GOOD, ROUGH, WEAK, AVERAGE = "Good guide", "Rough guide", "Weak guide", "Only the average"
TRUST_TONES: dict[str, Tone] = {GOOD: "good", ROUGH: "warn", WEAK: "bad", AVERAGE: "bad"}


def trust(evidence: Evidence, in_season: bool = False) -> Notice:
    validation = evidence.card.validation
    scores = validation.by_known_weeks[-1] if in_season and validation.by_known_weeks else validation.scores
    gain = 1 - scores.error / validation.baseline.error if validation.baseline.error else 0
    miss = 0 if evidence.card.task == "rating" else math.expm1(scores.error)
    if validation.baseline_published:
        grade, text = AVERAGE, "Nothing in the data did better than the plain average, so every product gets that."
    elif gain >= GOOD_GAIN and miss < GOOD_MISS[evidence.card.task]:
        grade, text = GOOD, "It does far better than the plain average."
    elif gain >= SOME_GAIN and miss > WILD_MISS:
        grade, text = WEAK, "It does better than the plain average, but still misses by a wide margin."
    elif gain >= SOME_GAIN:
        grade, text = ROUGH, "It does better than the plain average, but go by the ranges more than the single figures."
    else:
        grade, text = WEAK, "It does little better than the plain average. Lean on your own judgement."
    return Notice(TRUST_TONES[grade], grade, text)


def mean_errors(evidence: Evidence, formats: Formats) -> list[str]:
    """How far off the model is, and how far the plain average, in money, units or stars."""
    validation, task = evidence.card.validation, evidence.card.task
    errors = validation.scores.mean_error, validation.baseline.mean_error
    if task == "price":
        return [formats.money(error) for error in errors]
    unit = "stars" if task == "rating" else "units"
    return [f"{formats.show(error, 'decimal' if max(errors) < 20 else 'count')} {unit}" for error in errors]


def troubles(evidence: Evidence) -> list[Notice]:
    """What a reader must know before acting on this model."""
    found = []
    if evidence.held and (run := evidence.last_run):
        what = "the last update was held back" if run["status"] == "held" else "the last update failed"
        kept = "Its figures here are the last good ones." if len(evidence.stored) else "It has no good figures to show."
        found.append(Notice("bad", f"{evidence.title}: {what}", f"{kept} {run['message']}"))
    if (verdict := trust(evidence)).tone == "bad":
        found.append(Notice("warn", f"{evidence.title}: {verdict.title.lower()}", verdict.text))
    return found
