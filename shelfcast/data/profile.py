"""What normal data looks like: the summary in a card that later nights are compared with."""

from datetime import date

from pydantic import Field

from shelfcast.scoring.manifest import InputKind, Record


class ColumnProfile(Record):
    label: str
    kind: InputKind
    filled: float
    """The share of rows that have a value."""
    varies: bool
    deciles: tuple[float, ...] = ()
    """The nine cuts of a number, or of a text's length. Each is an average of five rows, so it is no row's value."""
    categories: tuple[str, ...] = ()
    """The most common ones, each shared by five rows or more."""
    shares: tuple[float, ...] = ()
    """Of the filled rows: those up to each cut or in each category, and then the rest."""
    outlying: float | None = None
    """Of a number: the share of unlaunched products whose value is out of all proportion to those learnt from."""


class Tally(Record):
    """What a source holds for each of a run of days or weeks."""

    location: str
    """Empty for the whole shop."""
    first_day: date
    days: int
    """In each period."""
    lines: tuple[int, ...]
    units: tuple[float, ...]


class SourceProfile(Record):
    series: dict[str, int]
    """By location: how many products it has."""
    last_days: dict[str, date]
    """By location."""
    dates: int
    tallies: tuple[Tally, ...]
    """The first is the whole shop's, by week. Stock has none."""


class SalesProfile(Record):
    first_day: date
    last_day: date
    lines: int
    days_silent: int
    """From the last sale to the night of the run."""
    days_behind: int = 0
    """From the last sale to the last stock count or delivery that has happened."""
    is_archive: bool = False
    is_yearly_closure: bool = False
    """The days since the last sale had none a year ago either."""
    sources: dict[str, SourceProfile] = Field(default={})
    """By the name of their section in the settings."""
    doubts: dict[str, str] = Field(default={})
    """The signs of a bad load that the trade showed by itself. To promote the version is to accept them."""


class Profile(Record):
    rows_read: int
    products: int
    rows: int
    """Those with a usable label. The figures below describe these."""
    unique: float
    """The share of rows that equal no other row, ids aside."""
    target: ColumnProfile
    columns: tuple[ColumnProfile, ...]
    sales: SalesProfile | None = None

    def column(self, label: str) -> ColumnProfile | None:
        return next((column for column in self.columns if column.label == label), None)
