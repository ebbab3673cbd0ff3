"""The Java library, timed by JMH, beside the Python API on the same model and rows."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import pandas as pd

import shelfcast
from shelfcast.columns.lists import LIST

JAVA = Path(__file__).resolve().parent.parent / "java"
WARM_UPS, MEASUREMENTS = 3, 5


def time_java(model: Path, rows: pd.DataFrame, seconds: float) -> tuple[float, float]:
    """The seconds that one call takes: for all the rows, and for one."""
    build = ["mvn", "-q", "-B", "-f", JAVA, "-Pbenchmarks", "-pl", "benchmarks", "-am", "-DskipTests", "package"]
    subprocess.run(build, check=True, stdout=2)
    with tempfile.TemporaryDirectory() as folder:
        rows_file, results_file = Path(folder, "rows.json"), Path(folder, "results.json")
        rows.to_json(rows_file, orient="records", date_format="iso", double_precision=15)
        length = f"{round(seconds * 1000)}ms"
        jmh = ["java", "-jar", JAVA / "benchmarks/target/shelfcast-benchmarks.jar", "-foe", "true", "-v", "SILENT"]
        jmh += ["-wi", str(WARM_UPS), "-w", length, "-i", str(MEASUREMENTS), "-r", length]
        jmh += ["-p", f"modelPath={model}", "-p", f"rowsFile={rows_file}", "-rf", "json", "-rff", results_file]
        subprocess.run(jmh, check=True, stdout=2)
        results = json.loads(results_file.read_text())
    medians = {run["benchmark"].split(".")[-1]: run["primaryMetric"]["scorePercentiles"]["50.0"] for run in results}
    return medians["batch"], medians["oneRow"]


def time_python(path: Path, rows: pd.DataFrame, seconds: float) -> tuple[float, float]:
    model = shelfcast.load(path)
    single_rows = cycle([rows.iloc[[position]] for position in range(0, len(rows), len(rows) // 1000 + 1)])
    batch = median_time(lambda: model.score(rows), seconds)
    return batch, median_time(lambda: model.score(next(single_rows)), seconds)


def median_time(call: Callable[[], object], seconds: float) -> float:
    """As JMH does it: the mean time of a call in each of several spells, the first of which warm up."""
    means = []
    for _ in range(1 + MEASUREMENTS):
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < seconds:
            call()
            calls += 1
        means.append(elapsed / calls)
    return statistics.median(means[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model's folder in the store, or a .onnx file")
    parser.add_argument("parquet", type=Path, help="the rows to score; `shelfcast dataset` writes a weekly model's")
    parser.add_argument("--seconds", type=float, default=2, help="the length of each spell of timing")
    options = parser.parse_args()

    manifest = shelfcast.load(options.model).manifest
    if manifest.embedding:
        parser.error("Python caches the embeddings of photos and Java does not. Use a model without photos.")
    rows = pd.read_parquet(options.parquet).filter(dict.fromkeys([manifest.id, *(i.column for i in manifest.inputs)]))
    for column in {i.column for i in manifest.inputs if i.kind == "series"} & set(rows):
        rows[column] = rows[column].astype(pd.ArrowDtype(LIST))  # as the nightly job holds them
    hosts = {"Java library (JMH)": time_java, "Python API": time_python}
    times = {host: timer(options.model, rows, options.seconds) for host, timer in hosts.items()}

    print(f"| {manifest.model}, {len(rows):,} rows | Rows/s in one call | One row, ms |\n|---|--:|--:|")
    for host, (batch, one_row) in times.items():
        print(f"| {host} | {len(rows) / batch:,.0f} | {one_row * 1000:.3f} |")


if __name__ == "__main__":
    main()
