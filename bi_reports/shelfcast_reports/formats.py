"""Numbers, money and dates as the shop writes them."""

from typing import Any

import pandas as pd
from babel import Locale, UnknownLocaleError, dates, numbers

from shelfcast.errors import InputError
from shelfcast.settings import ReportSettings
from shelfcast_reports.parts import Kind, Total, Words


class Formats:
    def __init__(self, settings: ReportSettings) -> None:
        try:
            self.locale = Locale.parse(settings.locale.replace("-", "_"))
        except UnknownLocaleError, ValueError:
            raise InputError(f'report.locale must be a locale such as "en_GB", not "{settings.locale}".') from None
        self.currency = settings.currency.upper() if settings.currency else None
        if self.currency and not numbers.is_currency(self.currency):
            raise InputError(f'report.currency must be a code such as "EUR", not "{settings.currency}".')
        if not self.currency and "locale" in settings.model_fields_set and self.locale.territory:
            self.currency = next(iter(numbers.get_territory_currencies(self.locale.territory)), None)
        self.symbol = numbers.get_currency_symbol(self.currency, self.locale) if self.currency else ""
        self._cents = ".00" if not self.currency or numbers.get_currency_precision(self.currency) else ""
        self._layout = self.locale.currency_formats["standard"].pattern.split(";")[0] if self.currency else "#,##0.00"

    def show(self, value: Any, kind: Kind) -> str:
        if pd.isna(value):
            return ""
        if kind == "date":
            return dates.format_date(value, locale=self.locale)
        if pattern := self._pattern(kind):
            value = 0 if kind == "change" and abs(value) < 0.005 else value  # never "-0%"
            return numbers.parse_pattern(pattern).apply(float(value), self.locale, self.currency, currency_digits=False)
        return str(value)

    def say(self, words: Words | Total) -> str:
        """Words with their totals worked out, for the whole shop."""
        if isinstance(words, Total):
            value = words.value
            return (
                "–" if pd.isna(value) else self.count(value, words.noun) if words.noun else self.show(value, words.kind)
            )
        if isinstance(words, str):
            return words
        return "".join(part if isinstance(part, str) else self.say(part.value) for part in words)

    def count(self, value: float, noun: str = "") -> str:
        """A whole number, and its noun in the right number."""
        return f"{self.show(value, 'count')} {noun}{'s' if noun and round(value) != 1 else ''}".strip()

    def money(self, value: float) -> str:
        """Cents matter on a price tag, and not on a house."""
        return self.show(value, "money" if abs(value) < 1000 else "total")

    def total(self, value: float) -> str:
        return self.show(value, "total")

    def percent(self, value: float) -> str:
        return self.show(value, "percent")

    def spreadsheet(self, kind: Kind) -> str:
        """The same format for a cell. Spreadsheets put in the reader's own separators."""
        return "yyyy-mm-dd" if kind == "date" else (self._pattern(kind) or "@").replace("¤", f'"{self.symbol}"')

    def _pattern(self, kind: Kind) -> str | None:
        return {
            "count": "#,##0",
            "decimal": "#,##0.0",
            "money": self._layout.replace(".00", self._cents),
            "total": self._layout.replace(".00", ""),
            "percent": "#,##0%",
            "change": "+#,##0%;-#,##0%",
        }.get(kind)
