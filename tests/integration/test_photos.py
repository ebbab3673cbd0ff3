"""Photos in every form, missing and broken ones, and the cache of their embeddings."""

import contextlib
import io
import os
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pandas as pd
import pytest
from photo_shop import open_shop, saved, shirt
from PIL import ExifTags, Image

from shelfcast import InputError, load
from shelfcast.photos import decoding
from shelfcast.photos.cache import ENTRIES_PER_SHELF, Entry

RED, GREY = shirt((200, 60, 60)), shirt((120, 120, 120)).convert("L")


@pytest.fixture(scope="module")
def shop(shelfcast, tmp_path_factory):
    folder = open_shop(shelfcast, tmp_path_factory.mktemp("shop"))
    trained = shelfcast("train", cwd=folder)
    assert trained.status == 0, trained.err
    return folder


@pytest.fixture(scope="module")
def model(shop):
    return load(shop / "onnx_models" / "price")


@pytest.fixture(scope="module")
def prices(model, shop):
    def score(*cells):
        frame = pd.DataFrame({"photo": pd.Series(cells, dtype=object), "large": 0})
        return model.score(frame, shop)["prediction"].to_numpy()

    return score


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SHELFCAST_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def paths(count):
    return [f"photos/{sku}.jpg" for sku in range(count)]


def turned(image, form, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), form, exif=exif, **options)


def cut_out(image):
    """The backdrop is transparent, and black underneath."""
    pixels = np.array(image.convert("RGBA"))
    pixels[(pixels == 255).all(axis=2)] = 0
    return Image.fromarray(pixels)


def sixteen_bit(image, backdrop=65535):
    levels = np.asarray(image, np.uint16) * 257
    return Image.fromarray(np.where(levels == 65535, backdrop, levels).astype(np.uint16))


def claiming(width, height):
    """A tiny PNG whose header claims another size."""
    png = saved(Image.new("1", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


SAME_PIXELS = {
    "lossless WebP": (RED, saved(RED, "WEBP", lossless=True)),
    "turned PNG": (RED, turned(RED, "PNG")),
    "turned WebP": (RED, turned(RED, "WEBP", lossless=True)),
    "damaged EXIF": (RED, saved(RED, exif=b"Exif\0\0not a TIFF header")),
    "transparent PNG": (RED, saved(cut_out(RED))),
    "transparent WebP": (RED, saved(cut_out(RED), "WEBP", lossless=True)),
    "grey": (GREY, saved(GREY)),
    "transparent grey": (GREY, saved(cut_out(GREY).convert("LA"))),
    "palette": (GREY, saved(GREY.convert("P"))),
    "16-bit": (GREY, saved(sixteen_bit(GREY))),
    "transparent 16-bit": (GREY, saved(sixteen_bit(GREY, backdrop=1), transparency=1)),
}
NEARLY_RED = {
    "JPEG": saved(RED, "JPEG", quality=90),
    "turned JPEG": turned(RED, "JPEG", quality=90),
    "CMYK": saved(RED.convert("CMYK"), "JPEG", quality=90),
    "CMYK with a damaged profile": saved(RED.convert("CMYK"), "JPEG", quality=90, icc_profile=b"no profile"),
    "WebP": saved(RED, "WEBP", quality=90),
    "large": saved(RED.resize((1500, 2000)), "JPEG", quality=90),
    "another shape": saved(RED.resize((700, 240))),
}
UNUSABLE = {
    "absent.jpg": (None, "no such file"),
    "photos": (None, "no such file"),
    "empty.jpg": (b"", "not a readable JPEG, PNG or WebP"),
    "page.jpg": (b"<html>Not found</html>", "not a readable JPEG, PNG or WebP"),
    "other-format.jpg": (saved(RED, "TIFF"), "not a readable JPEG, PNG or WebP"),
    "half.jpg": (saved(RED, "JPEG")[:2000], "damaged or cut short"),
    "half.png": (saved(RED)[:500], "damaged or cut short"),
    "large.png": (claiming(10_001, 10_000), "over the limit of 100,000,000 pixels"),
    "vast.png": (claiming(100_000, 100_000), "over the limit of 100,000,000 pixels"),
}


def test_the_photo_sets_the_price(prices):
    blue, red = prices(saved(shirt((50, 60, 210))), saved(shirt((210, 60, 50))))
    assert (blue, red) == pytest.approx((21, 39), rel=0.15)


def test_a_path_however_written_is_its_bytes(prices, shop):
    content = (shop / "photos" / "3.jpg").read_bytes()
    cells = ["photos/3.jpg", " photos\\3.jpg ", shop / "photos" / "3.jpg", content, memoryview(content)]
    assert len(set(prices(*cells).round(6))) == 1


@pytest.mark.parametrize("form", SAME_PIXELS)
def test_forms_with_the_same_pixels_give_the_same_answer(prices, form):
    image, content = SAME_PIXELS[form]
    plain, other = prices(saved(image.convert("RGB")), content)
    assert other == pytest.approx(plain, rel=1e-6)


@pytest.mark.parametrize("form", NEARLY_RED)
def test_other_forms_give_nearly_the_same_answer(prices, form):
    plain, other = prices(saved(RED), NEARLY_RED[form])
    assert other == pytest.approx(plain, rel=0.05)


def test_a_decoders_noise_barely_moves_the_answer(prices):
    noise = np.random.default_rng(0).integers(-1, 2, (5, RED.height, RED.width, 3))
    noisy = [saved(Image.fromarray(pixels)) for pixels in (np.asarray(RED) + noise).clip(0, 255).astype(np.uint8)]
    assert prices(*noisy) == pytest.approx(prices(saved(RED))[0], rel=0.02)


def test_odd_shapes_get_ordinary_answers(prices):
    answers = prices(*(saved(RED.resize(size)) for size in [(1, 1), (1, 3000), (3000, 2), (641, 640)]))
    assert ((answers > 10) & (answers < 80)).all()


def test_an_embedding_is_the_same_alone_and_in_company(model, shop, cache):
    frame = pd.DataFrame({"photo": ["photos/1.jpg", None, NEARLY_RED["large"], "photos/2.jpg"], "large": 0})
    together = model.score(frame, shop, embedding=True)["embedding"]
    shutil.rmtree(cache)
    alone = model.score(frame.tail(1), shop, embedding=True)["embedding"]
    assert alone[3].shape == (960,)
    np.testing.assert_array_equal(alone[3], together[3])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")  # pytest drops the package's own filter
@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_photo_is_named_and_its_row_scored_from_the_rest(prices, shop, caplog, name):
    content, reason = UNUSABLE[name]
    if content is not None:
        (shop / name).write_bytes(content)
    assert prices(name) == prices(None)
    assert f"1 of 1 photos are missing or broken: '{name}' ({reason})" in caplog.text


def test_blank_cells_are_no_fault(prices, caplog):
    assert len(set(prices(None, np.nan, pd.NA, "", " ", b"").round(6))) == 1
    assert not caplog.text


def test_bytes_and_web_addresses_are_named_by_row(prices, caplog):
    prices("photos/0.jpg", b"not a photo", "https://shop:secret@photos.invalid/1.jpg")
    assert "2 of 3 photos" in caplog.text
    assert "row 1 (not a readable JPEG, PNG or WebP), row 2 (a web address, not a file)" in caplog.text
    assert "secret" not in caplog.text


def test_randomly_damaged_files_never_stop_scoring(prices, shop):
    random = np.random.default_rng(0)
    for content in (NEARLY_RED["turned JPEG"], NEARLY_RED["CMYK"], turned(RED, "PNG"), turned(RED, "WEBP")):
        damaged = np.tile(np.frombuffer(content, np.uint8), (9, 1))
        damaged[np.arange(9), random.integers(0, 200, 9)] = random.integers(0, 256, 9)
        assert np.isfinite(prices(*map(bytes, damaged))).all()


def test_a_minority_of_missing_photos_is_counted(prices, caplog):
    prices(*paths(12), *(f"absent/{sku}.jpg" for sku in range(12)))
    assert "12 of 24 photos are missing or broken: 'absent/0.jpg' (no such file)" in caplog.text
    assert "and 7 more" in caplog.text


def test_a_wrong_folder_stops_scoring(shelfcast, model, shop, tmp_path):
    shutil.copy(shop / "catalog.csv", tmp_path)
    result = shelfcast("score", "price", "--input", tmp_path / "catalog.csv", "--out", tmp_path / "out.csv", cwd=shop)
    assert result.status == 2
    assert "48 of 48 photos are missing" in result.err
    assert str(tmp_path) in result.err
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(InputError, match="48 of 48 photos are missing"):
        model.score(pd.read_csv(shop / "catalog.csv"), tmp_path)


def test_a_thumbnail_is_upright_small_and_on_white(tmp_path):
    small = Image.open(io.BytesIO(decoding.thumbnail(turned(cut_out(RED), "PNG"), tmp_path, 60)))
    assert small.size == (45, 60)
    assert min(small.getpixel((0, 0))) > 240
    assert decoding.thumbnail("absent.jpg", tmp_path, 60) is None


def test_only_new_content_is_decoded(prices, shop, cache, monkeypatch):
    first = prices(*paths(3))
    shutil.copy(shop / "photos" / "0.jpg", shop / "renamed.jpg")
    with monkeypatch.context() as patch:
        patch.delattr(decoding, "picture")
        assert prices("renamed.jpg", *paths(3)[1:]) == pytest.approx(first, rel=1e-9)
    shutil.copy(shop / "photos" / "47.jpg", shop / "renamed.jpg")
    assert prices("renamed.jpg") > 1.5 * first[0]
    assert len(entries(cache)) == 4


def test_damaged_entries_are_computed_again(prices, cache):
    first = prices(*paths(5))
    whole = [entry.read_bytes() for entry in entries(cache)]
    damage = [b"", whole[1][:1000], bytes(len(whole[2])), b"\xff" * 8 + whole[3][8:], whole[0]]
    for entry, content in zip(entries(cache), damage, strict=True):
        entry.write_bytes(content)
    np.testing.assert_array_equal(prices(*paths(5)), first)
    assert [entry.read_bytes() for entry in entries(cache)] == whole


def test_a_cache_that_cannot_be_written_costs_one_warning(shelfcast, shop, prices, tmp_path):
    (tmp_path / "a-file").touch()
    arguments = ["score", "price", "--input", "catalog.csv", "--out", tmp_path / "out.csv"]
    result = shelfcast(*arguments, cwd=shop, env={"SHELFCAST_CACHE": str(tmp_path / "a-file")})
    assert result.status == 0
    assert result.err.count("Set SHELFCAST_CACHE") == 1
    assert pd.read_csv(tmp_path / "out.csv")["prediction"][0] == pytest.approx(prices("photos/0.jpg")[0], rel=1e-3)


def test_processes_share_the_cache_and_one_may_be_killed(shop, prices, cache, tmp_path):
    command = [sys.executable, "-m", "shelfcast_cli", "score", "price", "--input", "catalog.csv", "--out"]
    killed, survivor = (subprocess.Popen([*command, tmp_path / f"{run}.csv"], cwd=shop) for run in range(2))
    while not entries(cache) and killed.poll() is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            killed.wait(0.02)
    killed.kill()
    killed.wait()
    cached = prices(*paths(48))
    assert survivor.wait() == 0
    assert pd.read_csv(tmp_path / "1.csv")["prediction"][::2].tolist() == pytest.approx(cached[::2], rel=1e-3)
    shutil.rmtree(cache)
    np.testing.assert_array_equal(prices(*paths(48)), cached)


def test_a_full_shelf_drops_the_entry_unused_for_longest(tmp_path):
    shelf = [Entry(tmp_path / str(place)) for place in range(ENTRIES_PER_SHELF + 1)]
    for age, entry in enumerate(shelf[:-1]):
        entry.write(np.ones(4))
        os.utime(entry.path, (age, age))
    shelf[0].read()
    shelf[-1].write(np.ones(4))
    assert [entry for entry in shelf if entry.read() is None] == [shelf[1]]
