"""Every method learns every task, and exports a file that stands alone."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from trained import attempt, rmsle, train

import shelfcast as library

BRANDS = {"Acme": 0.0, "Borealis": 0.6, "Cobalt": -0.5, "Dune": 0.2}
WORDS = {"leather": 0.7, "cotton": 0.0, "plastic": -0.6, "wool": 0.3}


def products(task, rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"brand": random.choice(list(BRANDS), rows), "size": random.uniform(1, 9, rows).round(1)})
    words = random.choice(list(WORDS), rows)
    frame["title"] = [f"a fine {word} bag in style {random.integers(10**6)} for you" for word in words]
    level = frame["brand"].map(BRANDS) + [WORDS[word] for word in words] + 0.1 * frame["size"]
    level += random.normal(0, 0.2, rows)
    targets = {"price": np.exp(level + 3).round(2), "sell_through": np.exp(level + 3).round()}
    return frame.assign(target=targets.get(task, np.clip(np.round(2 * level + 2), 1, 5)))


@pytest.mark.parametrize("task", ["price", "sell_through", "rating"])
@pytest.mark.parametrize("method", ["linear", "mlp", "gru", "trees"])
def test_each_method_learns_each_task(shelfcast, tmp_path, task, method):
    trained = train(shelfcast, tmp_path, products(task, 600, 0), task=task, method=method, time_limit=1)
    new = products(task, 500, 1)
    answers = trained.model.score(new)

    if task == "rating":
        assert (answers["prediction"] == new["target"]).mean() > 0.55
        chances = answers[[f"p_{stars}" for stars in range(1, 6)]]
        assert np.allclose(chances.sum(axis=1), 1)
        assert np.allclose(chances @ np.arange(1, 6), answers["expected"])
    else:
        assert rmsle(new["target"], answers["prediction"]) < 0.27
        assert 0.68 < new["target"].between(answers["low"], answers["high"]).mean() < 0.92
    graph = onnx.load(trained.version_folder / "model.onnx").graph
    assert {node.domain for node in graph.node} <= {"", "ai.onnx.ml"}
    operators = {node.op_type for node in graph.node}
    assert ("GRU" in operators) == (method == "gru")
    assert "Loop" not in operators


@pytest.fixture(scope="module")
def blended(shelfcast, tmp_path_factory):
    return train(shelfcast, tmp_path_factory.mktemp("auto"), products("price", 600, 0), method="auto", time_limit=12)


def test_auto_shows_a_leaderboard_with_the_naive_forecasts(blended):
    errors = {entry["name"]: entry["scores"]["error"] for entry in blended.validation["leaderboard"]}
    assert set(errors) == {"published", "linear", "mlp", "trees", "constant", "category average"}
    assert errors["published"] < errors["category average"] < errors["constant"]
    assert "category average" in blended.log


def test_the_same_data_and_seed_give_the_same_answers(shelfcast, tmp_path, blended):
    again = train(shelfcast, tmp_path, products("price", 600, 0), method="auto", time_limit=12)
    new = products("price", 50, 1)
    pd.testing.assert_frame_equal(again.model.score(new), blended.model.score(new), check_exact=True)


def test_an_answer_does_not_depend_on_its_batch(blended):
    model, new = blended.model, products("price", 3000, 2)
    together = model.score(new)
    alone = pd.concat(model.score(new.iloc[[row]]) for row in range(0, 3000, 37))
    pd.testing.assert_frame_equal(alone, together.loc[alone.index], rtol=1e-5)


def test_scoring_needs_no_training_library(blended):
    script = (
        "import sys, pandas, shelfcast;"
        "shelfcast.load(sys.argv[1]).score(pandas.DataFrame({'brand': ['x'], 'size': [1], 'title': ['y']}));"
        "assert not {'tensorflow', 'lightgbm', 'spox'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, blended.version_folder]).returncode == 0


def test_a_newer_format_is_refused(blended, tmp_path):
    model = onnx.load(blended.version_folder / "model.onnx")
    model.metadata_props[0].value = json.dumps({**json.loads(model.metadata_props[0].value), "format": 3})
    onnx.save(model, tmp_path / "newer.onnx")
    with pytest.raises(library.InputError, match="format version 3"):
        library.load(tmp_path / "newer.onnx")


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "broken.onnx").write_bytes(content)
    with pytest.raises(library.InputError, match=r"broken\.onnx is damaged"):
        library.load(tmp_path / "broken.onnx")


def test_noise_publishes_the_baseline(shelfcast, tmp_path):
    rows = products("price", 400, 0).assign(target=products("price", 400, 9)["target"])
    trained = train(shelfcast, tmp_path, rows)
    assert trained.validation["baseline_published"]
    assert trained.model.score(rows)["prediction"].nunique() == 1


def test_validation_by_group_does_not_reward_remembering_a_style(shelfcast, tmp_path):
    random = np.random.default_rng(0)
    styles = pd.DataFrame({"style": range(150), "target": np.exp(random.normal(3, 1, 150))})
    rows = styles.assign(line=[f"line {n}" for n in styles["style"]]).loc[np.repeat(styles.index, 6)]
    settings = {"columns": {"line": "category"}, "keep": ["line"]}
    by_row = train(shelfcast, tmp_path / "row", rows.drop(columns="style"), **settings)
    by_style = train(shelfcast, tmp_path / "style", rows, group="style", **settings)
    assert by_row.validation["scores"]["error"] < 0.4
    assert by_style.validation["scores"]["error"] > 0.8


@pytest.mark.parametrize(
    ("rows", "explanation"),
    [(products("price", 12, 0), "20 or more"), (products("price", 99, 0).assign(target=5.0), "5 in every row")],
)
def test_nothing_to_learn_is_explained(shelfcast, tmp_path, rows, explanation):
    result = attempt(shelfcast, tmp_path, rows)
    assert result.status == 2
    assert explanation in result.out + result.err


@pytest.mark.parametrize("task", ["price", "sell_through", "rating"])
def test_twenty_rows_are_enough(shelfcast, tmp_path, task):
    rows = products(task, 20, 3)
    answers = train(shelfcast, tmp_path, rows, task=task, method="trees").model.score(rows)
    assert np.isfinite(answers["expected"]).all()
