"""Sixty nights of a synthetic chain with weekly forecasts: every bad load must be held, and no ordinary night.

    python benchmarks/nights.py [--seed 0] [--products 16] [--checks-only]

The ordinary nights bring a new store, Black Friday, a clearance, a store that closes and an 11-day closure. On twenty
nights a bad load comes first, and is mended before the night is run again. It exits 1 if any night goes wrong.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import date
from io import StringIO
from pathlib import Path

import numpy as np

from shelfcast.data.profile import SalesProfile
from shelfcast.data.trade_profile import profile_trade
from shelfcast.monitoring.trade_checks import trade_faults
from shelfcast.sales.trade import Trade
from shelfcast.settings import Settings
from shelfcast_cli import training_log
from shelfcast_trainer.nightly import run_models

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from trading_shop import BAD_LOADS, CLOSURE, NIGHTS, TradingShop, open_shop

MODELS = {"weekly": {"task": "weekly", "table": "catalog", "id": "sku", "weeks": 4, "method": "linear"}}

type Night = Callable[[Settings, date], str | None]
"""Gives the reason why the night was held, if it was."""


def whole_night(settings: Settings, today: date) -> str | None:
    with redirect_stdout(StringIO()):
        runs = [each.run for each in run_models(Trade(settings, today), settings.models, "run", training_log)]
    if runs[-1].status == "failed":
        sys.exit(f"The night of {today} failed: {runs[-1].message}")
    return runs[0].message if runs[0].status == "held" else None


class ChecksOnly:
    """Nothing is trained. As for a weekly model, what counts as normal is renewed on Mondays."""

    normal: SalesProfile | None = None

    def __call__(self, settings: Settings, today: date) -> str | None:
        assert settings.sales
        tonight = profile_trade(Trade(settings, today), with_plans=True)
        faults = trade_faults(tonight, self.normal, settings.sales.silent_days)
        if not faults and (self.normal is None or today.weekday() == 0):
            self.normal = tonight
        return " ".join(faults) or None


def plant_faults(seed: int) -> dict[int, str]:
    """Not in the closure or the week after it, when most of these would leave the tables as they are."""
    nights = [night for night in range(1, NIGHTS) if not CLOSURE.start <= night < CLOSURE.stop + 7]
    chosen = np.random.default_rng(seed).choice(nights, len(BAD_LOADS), replace=False)
    return dict(zip(chosen.tolist(), BAD_LOADS, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--products", type=int, default=16)
    parser.add_argument("--checks-only", action="store_true", help="run the checks of trade, and train nothing")
    options = parser.parse_args()
    os.environ.pop("SHELFCAST_DATABASE", None)
    os.environ.pop("SHELFCAST_RESULTS_DATABASE", None)

    shop, planted = TradingShop.make(options.seed, options.products), plant_faults(options.seed)
    run: Night = ChecksOnly() if options.checks_only else whole_night
    caught = wrongly_held = 0
    with tempfile.TemporaryDirectory() as folder:
        for night in range(NIGHTS):
            for fault in [planted[night], None] if night in planted else [None]:
                reason = run(open_shop(Path(folder), shop.tables_on(night, fault), MODELS), shop.today(night).date())
                caught += bool(reason and fault)
                wrongly_held += bool(reason and not fault)
                if reason or fault:
                    print(
                        f"Night {night}, {fault or 'ordinary'}: {f'held. {reason}' if reason else 'passed.'}",
                        flush=True,
                    )
    print(f"\nHeld {caught} of {len(planted)} bad loads, and {wrongly_held} of {NIGHTS} ordinary nights.")
    sys.exit(caught < len(planted) or wrongly_held > 0)


if __name__ == "__main__":
    main()
