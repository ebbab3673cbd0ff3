"""Is tonight's trade fit to learn from and to order by? Each fault is a reason in plain words.

Real trade adds days. A bad load loses or rewrites days that an earlier night saw, or shows a sign of its own.
"""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from shelfcast.data.profile import SalesProfile, Tally
from shelfcast.data.trade_profile import profile_trade
from shelfcast.sales.calendar_days import date_of, day_number
from shelfcast.sales.doubts import in_location
from shelfcast.sales.trade import Trade
from shelfcast.store.card import Card
from shelfcast.store.integrity import champion_card
from shelfcast.tasks import TASKS

LEFT, GROWN = 0.7, 1.4
"""Of what the same days had. Orders get cancelled and lines come late, so the past does change a little."""
FEWEST_LINES, LARGEST_ORDER = 15, 100
LEFT_TO_COME = 0.3
SAME_HISTORY_DAYS, CUT_DAYS = 7, 45
MOST_REASONS = 3


def check_trade(trade: Trade) -> list[str]:
    """Why no order should rest on tonight's trade, whichever models the shop has. Empty on an ordinary night."""
    settings = trade.settings
    if settings.sales is None:
        return []
    cards = [card for name in settings.models if (card := champion_card(settings.model_folder(name)))]
    with_sales = (card for card in cards if card.profile.sales)
    card = max(with_sales, key=lambda card: (TASKS[card.task].by_week, card.trained_at), default=None)
    tonight = profile_trade(trade, with_plans=True)
    return trade_faults(tonight, accepted_trade(card) if card else None, settings.sales.silent_days)


def accepted_trade(champion: Card) -> SalesProfile | None:
    """A first version goes live with nobody asked, so its doubts still stand."""
    sales = champion.profile.sales
    return sales.model_copy(update={"doubts": {}}) if sales and champion.gate.champion is None else sales


def trade_faults(now: SalesProfile | None, before: SalesProfile | None, silent_days: int) -> list[str]:
    """`before` is the last trade that was accepted, if there is one."""
    if now is None:
        return ["The sales feed has stopped: it has no lines."]
    faults = [_sales_stopped(now, before, silent_days)]
    faults += [reason for key, reason in now.doubts.items() if before is None or key not in before.doubts]
    for place, source in now.sources.items():
        earlier = before.sources.get(place) if before else None
        if not source.series and (earlier.series if earlier else before is None and place != "plans"):
            faults.append(f"The {place} feed has stopped: it has no lines.")
        elif before and earlier and source.series:
            faults.append(next(_source_faults(place, now, before, silent_days), None))
    if before and not before.sources:
        faults.append(_reloaded(now, before))
    found = [fault for fault in faults if fault]
    more = len(found) - MOST_REASONS
    return found[:MOST_REASONS] + [f"The trade has {more} more such fault{'s' * (more > 1)}."] * (more > 0)


def _sales_stopped(now: SalesProfile, before: SalesProfile | None, silent_days: int) -> str | None:
    """A history that was already silent when it was accepted is an archive, not a feed."""
    stopped = f"The sales feed seems to have stopped: its last sale is on {now.last_day}"
    if before and (before.last_day - now.last_day).days > 1:
        return f"{stopped}, and it used to reach {before.last_day}."
    if now.is_yearly_closure:
        return None
    was_live = before.days_silent <= silent_days or before.is_yearly_closure if before else not now.is_archive
    if was_live and now.days_silent > silent_days:
        return f"{stopped}, {now.days_silent} days ago."
    if before and now.last_day <= before.last_day and now.days_behind > max(before.days_behind, 0) + silent_days:
        return f"{stopped}, while stock or deliveries go on for {now.days_behind} more days."
    return None


def _reloaded(now: SalesProfile, before: SalesProfile) -> str | None:
    """A card of release 0.1.0 has only the number of all lines to go by."""
    moved = abs(now.first_day - before.first_day) + abs(now.last_day - before.last_day)
    if moved.days > SAME_HISTORY_DAYS or LEFT < now.lines / before.lines < GROWN:
        return None
    fault = "seem to be loaded twice" if now.lines > before.lines else "are missing"
    return f"Sales lines {fault}: the same days have {now.lines:,}, and they had {before.lines:,}."


def _source_faults(place: str, now: SalesProfile, before: SalesProfile, silent_days: int) -> Iterator[str]:
    source, earlier = now.sources[place], before.sources[place]
    if place == "stock":
        yield from _counts_lost(now, before, silent_days)
        return
    if place == "sales":
        yield from _sales_cut(now, before)
    # A shop may keep only so many days, and the last ones that a night saw may have been half loaded.
    settled = day_number(now.first_day) + 7, day_number(before.last_day)
    growth = max(sum(source.series.values()) / max(sum(earlier.series.values()), 1), 1)
    tallies = {(tally.location, tally.days): tally for tally in source.tallies}
    yield from _total_changed(place, source.tallies[0], earlier.tallies[0], settled, growth)
    if place == "sales":
        for then in reversed(earlier.tallies):
            if tonight := tallies.get((then.location, then.days)):
                yield from _periods_changed(tonight, then, settled)
    else:
        yield from _future_lost(place, source.tallies[0], earlier.tallies[0], now.last_day + timedelta(7))
    if place == "plans":
        yield from _plans_ran_out(now, before)


def _sales_cut(now: SalesProfile, before: SalesProfile) -> Iterator[str]:
    if now.first_day - before.first_day > now.last_day - before.last_day + timedelta(CUT_DAYS):
        yield f"Sales lines are missing: they begin on {now.first_day}, and they began on {before.first_day}."
    last_days = now.sources["sales"].last_days
    for location, last_day in before.sources["sales"].last_days.items():
        if location and any(last_days) and location not in last_days and last_day > now.first_day + timedelta(7):
            yield f'Sales of "{location}" are missing: it has no lines, and they used to reach {last_day}.'


def _aligned(tonight: Tally, then: Tally) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first day of each period that both cover, and `[lines and units, periods]` of each night."""
    skipped, count = (tonight.first_day - then.first_day).days // then.days, len(then.lines)
    periods = np.arange(max(skipped, 0), count)
    padded = np.pad(np.array([tonight.lines, tonight.units], float), ((0, 0), (0, count + abs(skipped))))
    starts = day_number(then.first_day) + periods * then.days
    return starts, padded[:, periods - skipped], np.array([then.lines, then.units], float)[:, periods]


def _total_changed(place: str, tonight: Tally, then: Tally, settled: tuple[int, int], growth: float) -> Iterator[str]:
    """Over all the periods between the `settled` days. New products and locations may bring their own past."""
    starts, now, before = _aligned(tonight, then)
    whole = (starts >= settled[0]) & (starts + then.days <= settled[1])
    (lines, units), (had_lines, had_units) = now[:, whole].sum(axis=1), before[:, whole].sum(axis=1)
    # In a table that is mostly of things to come, such as open orders, rows go once their day has passed.
    keeps_its_past = had_lines >= max(FEWEST_LINES, before[0, ~whole].sum() * (place != "sales"))
    if not keeps_its_past or not had_units or LEFT < units / had_units < GROWN * growth:
        return
    what, counts = f"{place.capitalize()} lines", f"the same days have {lines:,.0f}, and they had {had_lines:,.0f}"
    if LEFT < lines / had_lines < GROWN:
        # One giant order moves the total too, but not the usual week.
        filled = whole & (before[1] > 0)
        if not LEFT < (factor := np.median(now[1, filled] / before[1, filled])) < GROWN:
            yield f"{what} have units that are {factor:.3g} times what they were. Has their unit changed?"
    elif units < had_units:
        yield f"{what} are missing: {counts}."
    elif place != "plans":  # a plan that is there twice says the same
        yield f"{what} seem to be loaded twice: {counts}."


def _periods_changed(tonight: Tally, then: Tally, settled: tuple[int, int]) -> Iterator[str]:
    """Days or weeks of sales that lost more than a cancelled order would take, or that doubled exactly."""
    starts, now, before = _aligned(tonight, then)
    seen = (starts >= settled[0]) & (before[0] >= max(FEWEST_LINES, np.median(then.lines or 0) / 2))
    missing = seen & (now < before / 2).all(axis=0)
    doubled = seen & (starts + then.days <= settled[1]) & np.isclose(now[1], 2 * before[1], rtol=0.005)
    for found, fault in ((missing, "are missing"), (doubled, "seem to be loaded twice")):
        if found.sum() > 1 or before[0, found].sum() >= LARGEST_ORDER:
            days = f"from {date_of(starts[found][0])} to {date_of(starts[found][-1] + then.days - 1)}"
            has, had = now[1, found].sum(), before[1, found].sum()
            yield f"Sales{in_location(then.location)} {days} {fault}: they have {has:,.0f} units, and had {had:,.0f}."


def _future_lost(place: str, tonight: Tally, then: Tally, first_day: date) -> Iterator[str]:
    starts, _, before = _aligned(tonight, then)
    had = before[0, starts >= day_number(first_day)].sum()
    has = sum(tonight.lines[max(-((tonight.first_day - first_day).days // tonight.days), 0) :])
    if had >= FEWEST_LINES and has < LEFT_TO_COME * had:
        yield f"{place.capitalize()} that are still to come are missing: they have {has:,} lines, and had {had:,.0f}."


def _counts_lost(now: SalesProfile, before: SalesProfile, silent_days: int) -> Iterator[str]:
    """For a table that is overwritten, as well as one that grows. A location that has closed may drop out of it."""
    counts, earlier = now.sources["stock"], before.sources["stock"]
    if any(counts.series) != any(earlier.series):  # "location" was added or removed
        return
    for location, was_counted in earlier.last_days.items():
        feed, counted = f"The stock feed{in_location(location)}", counts.last_days.get(location)
        sold, had_sold = (each.sources["sales"].last_days.get(location) for each in (now, before))
        if location and sold and had_sold and sold <= had_sold and sold < now.last_day:
            continue
        lag = (before.last_day - was_counted).days
        if counted is None:
            yield f"{feed} has stopped: it has no lines."
        elif (was_counted - counted).days > 1:
            yield f"{feed} seems to have stopped: its last count is on {counted}, and it used to reach {was_counted}."
        elif counted == was_counted and counts.dates == 1 and (now.last_day - counted).days > silent_days >= lag:
            yield f"{feed} seems to have stopped: its last count is on {counted}, and sales go on to {now.last_day}."
        elif counts.series[location] < LEFT_TO_COME * (had := earlier.series[location]) and had >= FEWEST_LINES:
            yield f"{feed} has lost rows: it counts {counts.series[location]:,} products, and it counted {had:,}."


def _plans_ran_out(now: SalesProfile, before: SalesProfile) -> Iterator[str]:
    """Plans that came for every week, and ahead of it, now stop short of the coming one."""
    planned, had_planned = (max(each.sources["plans"].last_days.values(), default=date.min) for each in (now, before))
    weeks = now.sources["plans"].tallies[0].lines
    is_regular = len(weeks) >= 13 and min(weeks[-13:]) > max(weeks[-13:]) / 2
    if is_regular and had_planned + timedelta(6) > before.last_day and planned + timedelta(6) <= now.last_day:
        yield f"The plans feed seems to have stopped: every week has rows up to that of {planned}, and none after."
