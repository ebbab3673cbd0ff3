"""What normal data looks like: the summary in a card that later nights are compared with."""

from datetime import date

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


class SalesProfile(Record):
    first_day: date
    last_day: date
    lines: int
    days_silent: int
    """From the last sale to the night of the run."""
    days_behind: int = 0
    """From the last sale to the last stock count or delivery that has happened."""
    pace: float | None = None
    """The lines of the last seven days, over those of a usual week before them."""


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
