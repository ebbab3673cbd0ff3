"""How far a model can be trusted, and what has gone wrong with it, in a few words."""

import math

from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Kind, Notice, Tone

GOOD, ROUGH, WEAK, AVERAGE = "Good guide", "Rough guide", "Weak guide", "Only the average"
TRUST_TONES: dict[str, Tone] = {GOOD: "good", ROUGH: "warn", WEAK: "bad", AVERAGE: "bad"}


def trust(evidence: Evidence) -> Notice:
    validation, subject = evidence.card.validation, evidence.subject
    (some_gain, good_gain), (wild_miss, good_miss), rule = subject.gains, subject.misses, subject.rule
    error = validation.scores.error
    gain = 1 - error / validation.baseline.error if validation.baseline.error else 0
    if validation.baseline_published:
        grade, text = AVERAGE, f"Nothing in the data did better than {rule}, so every {subject.row} gets that."
    elif gain >= good_gain and error < math.log1p(good_miss):
        grade, text = GOOD, f"It does clearly better than {rule}."
    elif gain >= some_gain and error > math.log1p(wild_miss):
        grade, text = WEAK, f"It does better than {rule}, but still misses by a wide margin."
    elif gain >= some_gain:
        grade, text = ROUGH, f"It does better than {rule}, but go by the ranges more than the single figures."
    else:
        grade, text = WEAK, f"It does little better than {rule}. Lean on your own judgement."
    return Notice(TRUST_TONES[grade], grade, text)


def mean_errors(evidence: Evidence, formats: Formats) -> list[str]:
    """How far off the model is, and how far its baseline, in money, units or stars."""
    validation = evidence.card.validation
    errors = validation.scores.mean_error, validation.baseline.mean_error
    if evidence.kind == "money":
        return [formats.money(error) for error in errors]
    kind: Kind = "decimal" if max(errors) < 20 else "count"
    return [f"{formats.show(error, kind)} {evidence.task.unit}" for error in errors]


def troubles(evidence: Evidence) -> list[Notice]:
    """What a reader must know before acting on this model."""
    found = []
    if evidence.held and (run := evidence.last_run):
        what = "the last update was held back" if run["status"] == "held" else "the last update failed"
        kept = "Its figures here are the last good ones."
        found.append(Notice("bad", f"{evidence.title}: {what}", f"{kept} {run['message']}"))
    elif evidence.last_run and evidence.last_run["command"] == "train":
        stale = "Forecasts and decisions are those of the last `shelfcast run`, if there was one."
        found.append(Notice("warn", f"{evidence.title}: trained, but not yet run", stale))
    if (verdict := trust(evidence)).tone == "bad":
        found.append(Notice("warn", f"{evidence.title}: {verdict.title.lower()}", verdict.text))
    return found
