"""Shelfcast and its peers, one after another on the same rows. Writes the results table in docs/benchmarks.md.

python benchmarks/peers.py [SET...]

It reads the data sets and the peers' script from ../shared, and runs the peers in .venv-peers. Allow 30 minutes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PAGE = ROOT / "docs" / "benchmarks.md"

# Each set's Shelfcast settings, and its peers. AutoGluon gives no result on listings within 20 minutes.
CONTESTS = {
    "listings": ([{}, {"time_limit": 20}], ["constant", "ridge", "gru", "sparse_mlp"]),
    "houses": ([{}, {"method": "linear"}], ["constant", "ridge", "catboost", "autogluon"]),
    "apparel": ([{}, {"inputs": "tabular"}, {"inputs": "photo"}], ["constant", "ridge", "catboost", "autogluon"]),
    "reviews": ([{}], ["constant", "ridge", "autogluon"]),
}
COLUMNS = {
    "Inside range": ("inside", ".1%"),
    "Total": ("total", ".1%"),
    "Training, s": ("fit_s", ",.1f"),
    "Rows/s": ("rows_per_s", ",.0f"),
    "One row, ms": ("one_row_ms", ".2f"),
    "Peak, MB": ("peak_mb", ",.0f"),
    "File, MB": ("file_mb", ".1f"),
}


def run(*command):
    """The figures that a contestant prints last, and its peak memory."""
    with tempfile.TemporaryFile("w+") as printed:
        process = subprocess.Popen(command, stdout=printed)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        printed.seek(0)
        return json.loads(printed.readlines()[-1]) | {"peak_mb": usage.ru_maxrss / 1024}


def line(data, name, figures):
    error = f"{figures['rmsle']:.4f}" if "rmsle" in figures else "{accuracy:.3f} / {macro_f1:.3f}".format(**figures)
    shown = figures if name != "constant" else {}
    cells = [format(shown[key], form) if key in shown else "" for key, form in COLUMNS.values()]
    text = "| " + " | ".join([f"`{data}`", name, error, *cells]) + " |"
    print(text, flush=True)
    return text


def contest(data):
    folder, (settings, peers) = SHARED / "data" / data, CONTESTS[data]
    for changes in settings:
        name = "**Shelfcast**" + "".join(f" `{key} = {json.dumps(value)}`" for key, value in changes.items())
        yield line(data, name, run(sys.executable, ROOT / "benchmarks/one_set.py", folder, json.dumps(changes)))
    for peer in peers:
        yield line(data, peer, run(ROOT / ".venv-peers/bin/python", SHARED / "peers/peers.py", folder, peer))


if __name__ == "__main__":
    for data in sys.argv[1:] or CONTESTS:
        lines = "".join(f"{text}\n" for text in contest(data))
        PAGE.write_text(re.sub(rf"(?m)(^\| `{data}` \|.*\n)+", lines, PAGE.read_text(), count=1))
