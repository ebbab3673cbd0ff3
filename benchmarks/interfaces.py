"""Every way to score, on 1, 1,000 and 1,000,000 rows: the time that it takes, and its peak memory.

python benchmarks/interfaces.py MODEL_PATH ROWS.parquet [--rows 1 1000 1000000]

The inputs repeat the rows of the Parquet file. A command is timed from its start to its exit. The Python API is timed
with the model loaded and the rows in a DataFrame, which its memory includes. Photo paths must be absolute.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "support"))
from servers import PostgreSQL  # noqa: E402

SHELFCAST = (sys.executable, "-m", "shelfcast_cli")
JAR = ROOT / "dist" / "shelfcast-cli.jar"
LARGE = 100_000


def write_inputs(source, rows, folder):
    # A child's peak memory starts at its parent's, so only the workers import pandas.
    import pandas as pd

    from shelfcast.files import write_file

    frame = pd.read_parquet(source)
    for name in ("rows.csv", "rows.parquet"):
        write_file(folder / name, (frame[: rows - start] for start in range(0, rows, len(frame))))


def time_python(model_path, folder, repeats):
    import pandas as pd

    import shelfcast

    model, frame = shelfcast.load(model_path), pd.read_parquet(folder / "rows.parquet")
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        model.score(frame)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[repeats // 2], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def time_command(command, folder, database="", repeats=1):
    """The median run's seconds and peak kilobytes."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        environment = {**os.environ, "SHELFCAST_DATABASE": database}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        runs.append((time.perf_counter() - start, usage.ru_maxrss))
    return sorted(runs)[repeats // 2]


def measure(model, source, rows, folder, databases):
    """Each interface's name, seconds and peak kilobytes."""
    repeats = 1 if rows >= LARGE else 3
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as worker:
        worker.apply(write_inputs, (source, rows, folder))
        yield "Python API", *worker.apply(time_python, (model, folder, 1 if rows >= LARGE else 51))
    score = (*SHELFCAST, "score", model)
    for name, suffix in (("CSV", "csv"), ("Parquet", "parquet")):
        command = (*score, "--input", f"rows.{suffix}", "--out", f"answers.{suffix}")
        yield f"Command line, {name} to {name}", *time_command(command, folder, repeats=repeats)
    for name, url in databases.items():
        time_command((*SHELFCAST, "import", "rows.parquet", "--table", "products", "--replace"), folder, url)
        command = (*score, "--table", "products", "--to-table", "answers", "--replace")
        yield f"Command line, {name} to {name}", *time_command(command, folder, url, repeats)
    if JAR.exists():
        command = ("java", "-jar", JAR, "score", model, "--input", "rows.csv", "--out", f"java-{rows}.csv")
        yield "Java command, CSV to CSV", *time_command(command, folder, repeats=repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("parquet", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 1_000, 1_000_000])
    options = parser.parse_args()
    print("| Interface | Rows | Time | Rows/s | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|")
    with PostgreSQL() as server, tempfile.TemporaryDirectory() as folder:
        databases = {"SQLite": "sqlite:///shop.db", "PostgreSQL": server.create_database()}
        for rows in options.rows:
            for name, seconds, peak in measure(options.model.resolve(), options.parquet, rows, Path(folder), databases):
                shown = f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.2f} ms"
                print(f"| {name} | {rows:,} | {shown} | {rows / seconds:,.0f} | {peak / 1024:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
