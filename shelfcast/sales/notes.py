"""What a reader of a model's labels should know about the trade behind them."""

import logging

import pandas as pd

from shelfcast.sales.calendar_days import date_of
from shelfcast.sales.daily_totals import DailyTotals, is_among
from shelfcast.sales.trade import Trade

MOST_NAMED = 3

log = logging.getLogger(__name__)


def notes_on(trade: Trade, ids: pd.Index) -> tuple[str, ...]:
    """`ids` are the catalog's."""
    notes = [note for place, totals in trade.sources.items() for note in _left_out(place, totals, ids)]
    if gaps := trade.gaps.spans():
        longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_NAMED])
        named = ", ".join(f"from {date_of(first)} to {date_of(last)}" for first, last in longest)
        more = f", and in {len(gaps) - MOST_NAMED} shorter gaps" * (len(gaps) > MOST_NAMED)
        notes.append(f"There are no sales {named}{more}. Those days count as unknown, not as days without demand.")
    if closed := trade.closed_locations:
        named = ", ".join(f'"{location}"' for location in closed[:MOST_NAMED]) + " and others" * (
            len(closed) > MOST_NAMED
        )
        notes.append(
            f"Sales have stopped in {named}. Unless that is a closure, mend the feed: nothing is ordered there."
        )
    if trade.is_archive:
        notes.append(f"The sales end on {trade.last_day}, so they are an archive, and {trade.now} counts as today.")
    return tuple(notes)


def _left_out(place: str, totals: DailyTotals, ids: pd.Index) -> list[str]:
    left_out, is_unknown = dict(totals.left_out), ~is_among(totals.keys["id"], ids)
    if len(unknown := totals.keys["id"][is_unknown]):
        reason = f"with a code that is not in the catalog ({unknown.nunique():,} different)"
        left_out[reason] = int(totals.total("lines")[is_unknown].sum())
        if is_unknown.all() and len(ids):
            message = "%s: none of its codes is in the catalog. They look like %r, and its ids like %r."
            log.warning(message, place, unknown.min(), ids[0])
    return [f"[{place}] left out {lines:,} line{'s' * (lines > 1)} {why}." for why, lines in sorted(left_out.items())]
