"""Any valid table trains, and its exported file passes the check on every row."""

import json

import numpy as np
import pandas as pd
import pytest
from trained import train

from shelfcast.errors import ShelfcastError
from shelfcast.scoring.inputs import prepare_columns
from shelfcast.scoring.manifest import Input
from shelfcast_exporter.check import check_export
from shelfcast_exporter.features import compute_features
from shelfcast_exporter.graph import evaluate
from shelfcast_exporter.preprocessor import fit_preprocessor
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.learners.trees import Boosting

WORDS = np.array(["red", "oak", "tyre", "city", "wool", "mug", "café", "緑茶", "250 g", "1.5 l", "pack of 3", "7"])


def texts(random, rows, longest):
    return [" ".join(random.choice(WORDS, length)) for length in random.integers(1, longest, rows)]


COLUMNS = {
    "title": lambda random, rows: texts(random, rows, 5),
    "description": lambda random, rows: texts(random, rows, 40),
    "brand": lambda random, rows: random.choice(WORDS, rows),
    "line": lambda random, rows: [f"line-{number}" for number in random.integers(0, rows // 2, rows)],
    "path": lambda random, rows: ["/".join(random.choice(WORDS[:4], 3)) for _ in range(rows)],
    "weight": lambda random, rows: random.choice([0, 0.1, 0.3, 384], rows),
    "change": lambda random, rows: random.integers(-2, 3, rows),
    "close": lambda random, rows: random.choice([-1e6, 1e6], rows) + random.integers(0, 6, rows) / 8,
    "wild": lambda random, rows: random.choice([-1, 1], rows) * 10.0 ** random.integers(-45, 45, rows),
    "flag": lambda random, rows: random.random(rows) < 0.3,
    "listed": lambda random, rows: np.datetime64("2020-01-01") + random.integers(0, 400, rows),
    "details": lambda random, rows: [json.dumps({"net": text}) for text in texts(random, rows, 3)],
}

KINDS = dict.fromkeys(["title", "description", "details"], "text") | {"listed": "date"}
KINDS |= dict.fromkeys(["brand", "line", "path"], "category")


def generated_table(seed, task):
    """Synthetic products of a few random columns, with gaps, and with variants that repeat most of their cells."""
    random = np.random.default_rng(seed)
    rows, names = random.integers(40, 250), random.choice(list(COLUMNS), random.integers(3, 9), replace=False)
    table = pd.DataFrame({str(name): COLUMNS[name](random, rows) for name in names})
    level = sum(table[name].rank(pct=True) for name in table) / len(names) ** 0.5 + random.normal(0, 0.1, rows)
    targets = {"price": np.exp(2 * level).round(2), "sell_through": random.poisson(np.exp(2 * level))}
    target = targets.get(task, np.ceil(5 * level.rank(pct=True)))
    copies = np.repeat(np.arange(rows), random.integers(1, 5, rows))
    table = table.take(copies).reset_index(drop=True)
    gaps = random.random(table.shape) < random.choice([0, 0.1, 0.5], len(names))
    return table.mask(gaps & (table.columns != "flag")).assign(target=np.asarray(target)[copies])


@pytest.mark.parametrize("seed", range(3, 8))
def test_trees_see_the_same_bits_and_give_the_same_forecasts_in_the_graph(seed):
    table = generated_table(seed, "price")
    inputs = [Input(name=name, column=name, kind=KINDS.get(name, "number")) for name in table.columns[:-1]]
    prepared, rows = prepare_columns(table, inputs, None), np.arange(len(table))
    preprocessor = fit_preprocessor(inputs, prepared, {"listed": "season"} if "listed" in table else {})
    features, logs = compute_features(preprocessor, prepared), np.log1p(table[["target"]].to_numpy())
    target = Target(logs, sold_out=rows < 0, bought=logs * np.nan, buckets=rows)
    trees = Boosting(60, 15, 0.1, Ridge(), compared=(0,) if features.columns else (), seed=0).fit(
        features, target, rows
    )

    outputs = {"columns": trees.encoding.fragment(preprocessor), "forecast": trees.fragment(preprocessor)}
    batches = list(evaluate(preprocessor.arguments, outputs, prepared))
    columns, forecast = (np.vstack([batch[name] for batch in batches]) for name in outputs)
    np.testing.assert_array_equal(columns, trees.encoding.columns(features))
    np.testing.assert_allclose(forecast, trees.predict(features), atol=1e-4)


@pytest.mark.parametrize(("seed", "task"), [(1, "sell_through"), (2, "rating")])
def test_a_table_is_published_and_one_row_that_disagrees_would_stop_it(shelfcast, tmp_path, seed, task):
    table = generated_table(seed, task)
    trained = train(shelfcast, tmp_path, table, task=task, method="trees", time_limit=1)
    assert not trained.validation["baseline_published"]
    model, content = trained.model, (trained.version_folder / "model.onnx").read_bytes()
    rows = model.prepare(table[:100])
    wanted = model.answer(rows)
    wanted["expected"][7] *= 1.01
    with pytest.raises(ShelfcastError, match='"expected" differs in 1 of 100 rows'):
        check_export(content, rows, wanted)
