"""Column kinds, from a table in a database to the inputs of a model."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from retail_schemas import load

from shelfcast.data.dataset import read_dataset
from shelfcast.errors import InputError
from shelfcast.settings import Settings
from shelfcast_trainer.features.kinds import MOST_KEYS, choose_inputs

ROWS = 600
N = np.arange(ROWS)


@pytest.fixture
def choose(sqlite_url, tmp_path):
    tables = (f"catalog_{number}" for number in range(100))

    def run(columns_, leaks=None, **settings):
        frame = columns_ if isinstance(columns_, pd.DataFrame) else pd.DataFrame({"id": N, "price": N + 1, **columns_})
        load(sqlite_url, **{(table := next(tables)): frame})
        model = {"task": "price", "table": table, "id": "id", "target": "price", **settings}
        whole = Settings.model_validate({"folder": tmp_path, "database": sqlite_url, "models": {"m": model}})
        return choose_inputs(read_dataset(whole, "m"), leaks or {})

    return run


def kinds(choice):
    return {each.label: each.kind for each in choice.inputs}


def each(spelling, values=ROWS):
    return [spelling.format(n % values) for n in range(ROWS)]


def png(shade):
    Image.new("L", (2, 2), int(shade)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


KINDS = {
    "number": {
        "size": N % 8 + 36,
        "pages": N * 3,
        "weight": N / 7,
        "organic": N % 2 == 0,
        "paid": N % 40,
        "stored as text": each(" {}.50"),
        "with blanks": ["", "3", "4"] * 200,
    },
    "category": {
        "zip": 98_000 + N % 70,
        "CategoryID": N % 8,
        "supplierid": N % 30,
        "colour_code": np.where(N % 9, N % 20, np.nan),
        "style": N // 3,
        "padded": each("0{}", 12),
        "maker": each("Maker {}", 280),
        "brand": each("The House of Maker {}"),
        "aisle": each("Home & Garden > Kitchen & Dining > Pots and Pans > Size {}", 100),
        "dept_desc": each("Ladies knitwear and jersey {}", 15),
        "fit": ["8", "10", "XL"] * 200,
        "on offer": ["yes", None] * 300,
        "one stray": ["heavy", *each("{}", 30)[1:]],
    },
    "text": {
        "title": each("Shirt {}", 100),
        "blurb": each("A shirt of washed linen with a collar and {} buttons down the front", 10),
        "label": each("Washed linen shirt {}", 400),
        "名前": each("麻のシャツ、洗いざらしの風合い{}"),
        "volume": each("{}ml"),
    },
    "date": {
        "added": pd.date_range("2023-01-01", periods=ROWS),
        "as text": pd.date_range("2023-01-01", periods=ROWS).strftime("%Y-%m-%dT10:00:00+02:00"),
        "created_at": 1_700_000_000 + N * 86_400,
        "launch_date": 20_240_101 + N % 28,
    },
}
LEFT_OUT = {
    "legacy_id": (N + 5_000, "identifier"),
    "Unnamed: 0": (N, "identifier"),
    "scan": (5_012_345_000_000 + N, "identifier"),
    "token": (each("3f2b8c1e-77aa-4c1d-9e0f-{:012d}"), "identifier"),
    "link": (each("https://shop.example/p/{}", 50), "web addresses"),
    "image": (each("https://shop.example/{}.jpg"), "web addresses"),
    "buyer": (each("buyer{}@shop.example", 9), "email addresses"),
    "updated_at": (pd.date_range("2023-01-01", periods=ROWS), "last changed"),
    "currency": ("EUR", "the same in every row"),
    "void": ([None, " "] * 300, "empty"),
    "rare": (["a", "b", *[None] * 598], "fewer than 5"),
    "manual": ([b"%PDF" + bytes([n % 256]) for n in N], "no JPEG"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_are_inferred(choose, kind):
    assert kinds(choose(KINDS[kind])) == dict.fromkeys(KINDS[kind], kind)


def test_what_cannot_help_is_left_out_with_its_reason(choose):
    choice = choose({"size": N % 5, **{name: cells for name, (cells, _) in LEFT_OUT.items()}})
    assert kinds(choice) == {"size": "number"}
    for name, (_, reason) in LEFT_OUT.items():
        assert reason in choice.left_out[name]


def test_only_categories_of_numbers_are_numeric(choose):
    columns = {"zip": N % 9, "shop_code": each("0{}", 9), "grade": N % 4, "fit": ["8", "XL"] * 300}
    choice = choose(columns, columns={"grade": "category"})
    assert [one.numeric for one in choice.inputs] == [True, True, True, False]


def test_a_stray_word_among_numbers_is_named(choose, caplog):
    choose({"weight": [*each("{}.5")[:-1], "heavy"]})
    assert 'column "weight", row 599: "heavy" is not a number' in caplog.text


def test_the_kind_suits_products_that_have_no_label_yet(choose):
    choice = choose({"price": [*range(1, ROWS), None], "fit": [*each("{}", 9)[:-1], "XL"]})
    assert kinds(choice) == {"fit": "category"}


def test_one_photo_column_is_used_as_paths_or_bytes(choose):
    columns = {"front": each("photos/{}.JPG"), "back": [png(n % 9) for n in N], "size": N % 5}
    assert kinds(choose(columns)) == {"front": "photo", "size": "number"}
    assert kinds(choose(columns, columns={"back": "photo"}, inputs="photo")) == {"back": "photo"}
    assert kinds(choose(columns, inputs="tabular")) == {"size": "number"}


def details(n):
    keys = {"Colour": f"shade {n % 7}", "Size": {"Width": f"{n % 40} cm"}, "Rank": {"Toys": n}, "Model no": f"AB-{n}"}
    return json.dumps(keys | ({"Five": n} if n < 5 else {}) | ({"Private": n} if n < 4 else {}))


def test_json_gives_its_frequent_keys_and_never_names_the_rare_ones(choose, caplog):
    choice = choose({"details": [*map(details, range(ROWS - 1)), "{broken"]}, leaks={"details.Rank": "it tracks sales"})
    assert [one.key for one in choice.inputs] == [("Colour",), ("Size", "Width"), ("Five",)]
    assert choice.left_out["details.Rank.Toys"] == "it tracks sales"
    assert "identifier" in choice.left_out["details.Model no"]
    assert "Private" not in repr(choice)
    assert not caplog.text


def test_json_keys_are_capped_to_the_commonest(choose):
    documents = [json.dumps({f"key {k}": n % 3 for k in range(100) if n >= 5 * k}) for n in range(ROWS)]
    assert list(kinds(choose({"details": documents}))) == [f"details.key {k}" for k in range(MOST_KEYS)]


def test_settings_name_json_keys_with_or_without_their_column(choose):
    settings = {"ignore": ["Rank", "details.Size.Width", "Five"], "columns": {"details.Colour": "text"}}
    assert kinds(choose({"details": [*map(details, range(ROWS))]}, **settings)) == {"details.Colour": "text"}


def test_names_clash_with_no_output_and_no_other_input(choose):
    columns = {"low": N % 3, "low_2": N % 4, "buy": N % 5, "😀": N % 6, "d": each('{{"k": {}}}', 3), "d.k": N % 7}
    choice = choose({**columns, "pic": each("{}.png"), "has_pic": N % 2})
    assert [one.name for one in choice.inputs] == ["low_3", "low_2", "buy_2", "_", "d.k_2", "d.k", "pic", "has_pic"]
    assert choice.inputs[-2].flag == "has_pic_2"


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"ignore": ["cots"]}, 'models.m.ignore: there is no column or JSON key "cots". Did you mean "cost"?'),
        ({"columns": {"fitt": "text"}}, 'Did you mean "fit"?'),
        ({"columns": {"fit": "number"}}, 'models.m: column "fit", row 1: "XL" is not a number'),
        ({"inputs": "photo"}, "no column holds photos"),
        ({"ignore": ["cost", "fit"]}, "no column is left to learn from"),
    ],
)
def test_wrong_settings_are_explained(choose, settings, words):
    with pytest.raises(InputError) as caught:
        choose({"cost": N / 2, "fit": ["8", "XL"] * 300}, **settings)
    assert words in str(caught.value)


@pytest.mark.parametrize("name", ["listings", "houses", "apparel", "reviews"])
def test_real_catalogs_get_the_kinds_that_their_jobs_declare_at_any_size(choose, shared_data, name):
    job = json.loads((shared_data / name / "job.json").read_text())
    frame = pd.read_parquet(shared_data / name / "test.parquet")
    declared = {column: kind for kind in ("number", "category", "text") for column in job.get(kind, ())}
    declared = {column: kind for column, kind in declared.items() if frame[column].nunique() > 2}  # a flag is either
    for rows in (frame, frame.sample(500, random_state=0)):
        found = kinds(choose(rows, target=job["target"]))
        assert {column: found[column] for column in declared} == declared
