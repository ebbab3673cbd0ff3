"""On a catalog of variants, the error that a model claims is the one that new products get."""

import numpy as np
import pandas as pd
from trained import rmsle, train


def catalog(seed, products):
    """Synthetic jackets in four colours, whose price owes most to what no column shows."""
    random = np.random.default_rng(seed)
    names = ["".join(random.choice(list("bcdfghjklmnpaeiou"), 7)) for _ in range(products)]
    lined = random.random(products) < 0.5
    jackets = pd.DataFrame({"name": names, "lined": lined, "target": random.lognormal(4 + lined, 0.4)})
    rows = jackets.merge(pd.DataFrame({"colour": ["red", "navy", "olive", "black"]}), how="cross")
    return rows.assign(title=rows.pop("colour") + " " + rows.pop("name") + " jacket").sample(frac=1, random_state=0)


def test_new_products_get_the_claimed_error_and_range(shelfcast, tmp_path):
    trained, new = train(shelfcast, tmp_path, catalog(0, 150)), catalog(1, 300)
    answers = trained.model.score(new)
    assert "600 rows are variants of 150 products" in trained.log
    assert rmsle(new["target"], answers["prediction"]) < 1.25 * trained.validation["scores"]["error"]
    assert new["target"].between(answers["low"], answers["high"]).mean() > 0.7
