"""The one reading of the shop's trade that a night's labels, checks and advice share."""

from datetime import date

from shelfcast.settings import Settings


class Trade:
    def __init__(self, settings: Settings, today: date | None = None) -> None:
        self.settings, self.today = settings, today or date.today()

    def as_of(self, day: date) -> Trade:
        """What was known on the morning of an earlier day."""
        return Trade(self.settings, day)
