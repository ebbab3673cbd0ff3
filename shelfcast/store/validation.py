"""How a model did on rows that it had not seen: the part of its card that training measures."""

from pydantic import Field

from shelfcast.scoring.manifest import Record


class Scores(Record):
    """One forecaster's figures. Those that do not fit the task are None."""

    error: float
    """What models are ranked by: RMSLE, or for ratings the log loss."""
    r2: float | None = None
    """On the log scale; for ratings, in stars."""
    mean_error: float
    """The mean absolute error in money, units or stars."""
    wape: float | None = None
    accuracy: float | None = None
    macro_f1: float | None = None


class Entry(Record):
    """A line of the leaderboard."""

    name: str
    scores: Scores
    weight: float = 0.0
    """Its share in the published blend."""


class CalibrationBin(Record):
    predicted: float
    observed: float
    rows: int


class Detection(Record):
    """How well `p_flop` or `p_hit` finds its products."""

    units: float
    """The quartile of past demand that defines a flop or a hit, over all products."""
    threshold: float
    """The probability from which a product is called one."""
    precision: float | None
    recall: float | None
    auc: float | None
    calibration: tuple[CalibrationBin, ...]


class PhotoValue(Record):
    """The error from each kind of input, on the same rows."""

    photo_only: float
    attributes_only: float
    both: float
    gain_low: float
    gain_high: float
    """A 95% interval of `attributes_only - both`."""
    used: bool


class CurvePoint(Record):
    rows: int
    error: float


class Validation(Record):
    scheme: str
    """How rows were held out, in words."""
    procedure: int = 1
    """Which way of measuring gave these figures. Errors from different procedures cannot be compared."""
    rows: int
    scores: Scores
    baseline: Scores
    """Those of the simple rule, which gives every product the answers of a usual past one."""
    baseline_answers: dict[str, float] = Field(default={})
    """The simple rule's answers, by output, from all the rows that the model learnt from."""
    baseline_published: bool = False
    """No learner beat the baseline, so the file answers with the baseline."""
    leaderboard: tuple[Entry, ...]
    coverage: float | None = None
    """The share of rows inside `low`..`high`."""
    total_ratio: float | None = None
    """The total of `expected` over the actual total."""
    own_total_ratio: float | None = None
    """The same of the published file on the rows that it learnt from, with wild values tamed."""
    flops: Detection | None = None
    hits: Detection | None = None
    by_known_weeks: tuple[Scores, ...] = ()
    """For a re-forecast, the scores with 0, 1, ... weeks known."""
    photo: PhotoValue | None = None
    ratings: tuple[int, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    """Actual ratings down, predicted across."""
    learning_curve: tuple[CurvePoint, ...] = ()
    """The linear learner's error as it is given more rows."""
    price_response: bool = False
    """A weekly model has learnt how demand responds to price."""
    notes: tuple[str, ...] = ()
