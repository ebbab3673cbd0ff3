"""The trees in the graph against LightGBM's own answers."""

import lightgbm
import numpy as np
import pytest

from shelfcast.scoring.runtime import open_session
from shelfcast_exporter.graph import argument, build
from shelfcast_trainer.learners.booster_graph import raw_scores


def grow(columns, target, **settings):
    settings = {"min_data_in_leaf": 3, "min_data_in_bin": 1, "num_threads": 1, "verbose": -1, **settings}
    return lightgbm.train(settings, lightgbm.Dataset(columns, target), 100)


def in_graph(booster, columns, threads=1):
    given = argument(columns)
    graph = build({"columns": given}, {"scores": raw_scores(booster, given)})
    return open_session(graph.SerializeToString(), threads).run(None, {"columns": columns})[0][:, 0]


def test_values_that_differ_in_the_last_bit_take_their_own_branches():
    steps = np.repeat(np.arange(8), 10)
    columns = (1 + steps[:, None] * np.finfo(np.float32).eps).astype(np.float32)
    assert in_graph(grow(columns, steps), columns) == pytest.approx(steps, abs=0.01)


@pytest.mark.parametrize("settings", [{}, {"objective": "tweedie", "monotone_constraints": [1, 0, 0]}])
def test_missing_zero_and_extreme_values_are_scored_as_lightgbm_scores_them(settings):
    random = np.random.default_rng(0)
    seen = random.integers(-3, 4, (600, 3)).astype(np.float32)
    units = random.poisson(np.exp(0.3 * seen[:, 0] + (seen[:, 1] == 0) + np.sin(seen[:, 2])))
    seen[units > 6, 2] = np.nan
    booster = grow(seen, units, **settings)
    new = random.choice([np.nan, 0, -0.0, 1e-35, -1e-35, 0.5, -2, 3, 3e38, -3e38], (500, 3)).astype(np.float32)
    assert in_graph(booster, new) == pytest.approx(booster.predict(new, raw_score=True), abs=1e-4)
    assert np.array_equal(in_graph(booster, new, threads=2), in_graph(booster, new))


def test_trees_that_found_no_split_give_the_average():
    columns = np.ones((20, 2), np.float32)
    assert in_graph(grow(columns, np.full(20, 2.5)), columns) == pytest.approx(2.5)
