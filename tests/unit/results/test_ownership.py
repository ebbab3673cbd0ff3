"""Projects that share result tables, and models that leave the settings."""

import shutil

import pandas as pd
import pytest
from night_shop import PRICE, Shop

from shelfcast.errors import InputError
from shelfcast.results.ownership import open_results, retire_removed_models
from shelfcast.results.tables import PREDICTIONS
from shelfcast.results.write_back import Run, utc_now, write_run
from shelfcast.settings import read_settings


@pytest.fixture
def project(tmp_path):
    """Writes a project's settings, with result tables that all projects share."""

    def write(name, model="price", file="shelfcast.toml", database="sqlite:///shop.db"):
        (tmp_path / name).mkdir(exist_ok=True)
        top = f'database = "{database}"\nresults_database = "sqlite:///{tmp_path / "shop.db"}"'
        (tmp_path / name / file).write_text(top + PRICE.replace("models.price", f"models.{model}"))
        return read_settings(tmp_path / name / file)

    return write


def night(settings):
    [model], version = settings.models, f"{utc_now():%f}"
    engine = open_results(settings, model)
    (settings.model_folder(model) / version).mkdir(parents=True)
    run = Run(model, "run", utc_now(), utc_now(), "promoted", version, None, False, 1, "")
    write_run(engine, run, tables={PREDICTIONS: pd.DataFrame({"id": ["a"], "scored_at": utc_now()})})
    retire_removed_models(settings)


def live_models(tmp_path):
    return Shop(tmp_path).read("SELECT model FROM shelfcast_predictions ORDER BY model")["model"].tolist()


@pytest.mark.parametrize("is_copy", [False, True])
def test_another_project_may_share_the_tables_but_not_a_name(project, tmp_path, is_copy):
    night(project("first"))
    if is_copy:
        shutil.copytree(tmp_path / "first", tmp_path / "second")
    with pytest.raises(InputError, match=r"another project, .*first"):
        night(project("second"))
    night(project("second", "outlet_price"))
    night(project("first"))
    assert live_models(tmp_path) == ["outlet_price", "price"]


def test_a_project_keeps_its_rows_when_it_moves_loses_its_store_or_changes_its_database(project, tmp_path):
    night(project("first"))
    (tmp_path / "first").rename(tmp_path / "moved")
    night(project("moved"))
    shutil.rmtree(tmp_path / "moved" / "onnx_models")
    night(project("moved"))
    night(project("moved", database="sqlite:///new.db"))
    assert live_models(tmp_path) == ["price"]


def test_two_settings_files_with_one_store_leave_each_others_models(project, tmp_path):
    night(project("first"))
    night(project("first", "trade_price", "trade.toml"))
    assert live_models(tmp_path) == ["price", "trade_price"]


def test_a_renamed_model_is_no_longer_live(project, tmp_path):
    night(project("first"))
    for _ in range(2):
        night(project("first", "pricing"))
    assert live_models(tmp_path) == ["pricing"]
    runs = Shop(tmp_path).read("SELECT status FROM shelfcast_runs WHERE model = 'price' ORDER BY started_at")
    assert runs["status"].tolist() == ["promoted", "removed"]
