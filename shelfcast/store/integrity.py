"""The live version of a model: whether it is whole, who may take its place, and what stands in if it is damaged."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shelfcast.errors import InputError, ShelfcastError
from shelfcast.store import golden
from shelfcast.store import versions as store
from shelfcast.store.card import Card, DamagedCard, UnusableCard, card_fields

log = logging.getLogger(__name__)


def readable_card(version_folder: Path) -> Card | None:
    try:
        return store.read_card(version_folder)
    except DamagedCard, UnusableCard:
        return None


def is_whole(version_folder: Path) -> bool:
    """Its file is the one that was published, and still gives the answers of `golden.json`."""
    try:
        with (version_folder / "model.onnx").open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != card_fields(version_folder / "card.json")["model_sha256"]:
            return False
        golden.verify(version_folder)
    except InputError:  # made by a later release, which is no reason to delete it
        raise
    except FileNotFoundError, ShelfcastError:
        return False
    return True


def champion_card(model_folder: Path) -> Card | None:
    """The card that says what is normal. The live version's still does when its other files are damaged."""
    cards = (readable_card(model_folder / version) for version in reversed(store.history(model_folder)))
    return next(filter(None, cards), None)


def last_whole(model_folder: Path, versions: list[str]) -> str | None:
    return next((version for version in reversed(versions) if is_whole(model_folder / version)), None)


def promote_challenger(model_folder: Path, version: str, live_at_start: str | None) -> bool:
    """Make a challenger live, unless a person has moved the model meanwhile or a rollback is in force."""
    with store.pointer_lock(model_folder):
        if store.live_version(model_folder) != live_at_start:
            return False
        if store.is_rolled_back(model_folder) and last_whole(model_folder, store.history(model_folder)):
            return False
        store.make_live(model_folder, version)
        return True


@contextmanager
def repairing(model_folder: Path) -> Iterator[list[str]]:
    """Around a night's training. A damaged live version that it does not replace gives way to an earlier one.

    The list says afterwards what was done.
    """
    live = store.live_version(model_folder)
    published = live is not None or bool(store.history(model_folder))
    damaged = published and not (live in store.versions(model_folder) and is_whole(model_folder / live))
    repairs: list[str] = []
    try:
        yield repairs
    finally:
        if damaged:
            repairs.append(_retire(model_folder, live))
            log.warning("%s: %s", model_folder.name, repairs[0])


def _retire(model_folder: Path, damaged: str | None) -> str:
    with store.pointer_lock(model_folder):
        if store.live_version(model_folder) == damaged:
            stand_in = last_whole(model_folder, store.history(model_folder))
            if stand_in is None:
                return "The live version is damaged, and no earlier one can stand in."
            (store.go_back_to if store.is_rolled_back(model_folder) else store.make_live)(model_folder, stand_in)
        if damaged in store.versions(model_folder):
            store.discard(model_folder, damaged)
        return f"The live version was damaged, and {store.live_version(model_folder)} has taken its place."
