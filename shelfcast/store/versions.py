"""The model store: a folder of unchanging versions per model, and the pointer to the live one.

HISTORY lists the versions that have been live, oldest first. A rollback only moves CURRENT back along it, so a rollback
is in force exactly when CURRENT is an earlier line than the last, and no crash can separate the two facts.
"""

import os
import re
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from shelfcast.errors import ShelfcastError

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from shelfcast.store.card import Card

VERSION_FORMAT = "%Y%m%d-%H%M%S"
VERSION_PATTERN = re.compile(r"\d{8}-\d{6}")
UNFINISHED = ".unfinished-"
ROLLBACK_NOTICE = "A rollback is in force until the next `shelfcast promote`."


def live_version(model_folder: Path) -> str | None:
    names = _names_in(model_folder / "CURRENT")
    return names[0] if names else None


def live_folder(model_folder: Path) -> Path | None:
    """The live version's folder, or None if the model has never been published."""
    version = live_version(model_folder)
    if version is None and not (model_folder / "CURRENT").exists():
        return None
    if version is None or Path(version).name != version or not (model_folder / version).is_dir():
        raise ShelfcastError(f"{model_folder / 'CURRENT'} names no version in the store. `shelfcast train` mends it.")
    return model_folder / version


def versions(model_folder: Path) -> list[str]:
    """Every stored version, oldest first."""
    return sorted(path.name for path in model_folder.glob("*") if VERSION_PATTERN.fullmatch(path.name))


def history(model_folder: Path) -> list[str]:
    """The stored versions that led to the live one, oldest first and ending with it."""
    past, live = _names_in(model_folder / "HISTORY"), live_version(model_folder)
    line = past[: past.index(live) + 1] if live in past else [*past, live]
    stored = set(versions(model_folder))
    return [version for version in line if version is not None and version in stored]


def is_rolled_back(model_folder: Path) -> bool:
    return live_version(model_folder) in _names_in(model_folder / "HISTORY")[:-1]


def read_card(version_folder: Path) -> Card:
    from shelfcast.store.card import parse_card

    return parse_card(version_folder / "card.json")


def next_version(model_folder: Path) -> str:
    """The time in UTC, moved on where needed so that names sort in the order that they were made."""
    taken = [datetime.strptime(name, VERSION_FORMAT).replace(tzinfo=UTC) for name in versions(model_folder)]
    return max([datetime.now(UTC), *(time + timedelta(seconds=1) for time in taken)]).strftime(VERSION_FORMAT)


def publish(model_folder: Path, version: str, files: Mapping[str, bytes]) -> None:
    """Store a version. It is whole and on the disk before it is visible, and it is not yet live."""
    draft = model_folder / f"{UNFINISHED}{version}"
    draft.mkdir(parents=True)
    try:
        for name, content in files.items():
            replace_file(draft / name, content)
        draft.rename(model_folder / version)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _sync_folder(model_folder)


def pointer_lock(model_folder: Path) -> BaseFileLock:
    """Held briefly by whoever moves CURRENT or prunes, so that a rollback need not wait for a night's training."""
    from filelock import FileLock

    return FileLock(model_folder / ".lock")


def make_live(model_folder: Path, version: str) -> None:
    """Promote a version, which also ends a rollback."""
    earlier = [past for past in history(model_folder) if past != version]
    # Whichever write a crash comes after, the files never read as a rollback that nobody asked for.
    if not is_rolled_back(model_folder):
        _write_names(model_folder / "HISTORY", earlier)
    _write_names(model_folder / "CURRENT", [version])
    _write_names(model_folder / "HISTORY", [*earlier, version])


def go_back_to(model_folder: Path, version: str) -> None:
    """Roll back to a version of the history."""
    if not is_rolled_back(model_folder):
        _write_names(model_folder / "HISTORY", history(model_folder))
    _write_names(model_folder / "CURRENT", [version])


def discard(model_folder: Path, version: str) -> None:
    """Remove a version, hiding it first so that nobody sees a part of it."""
    shutil.rmtree((model_folder / version).rename(model_folder / f"{UNFINISHED}{version}"))


def prune(model_folder: Path, keep: int) -> None:
    """Keep the newest `keep` versions, counting the live one, its predecessor and the very newest, which all stay."""
    newest_first = versions(model_folder)[::-1]
    protected = {*history(model_folder)[-2:], *newest_first[:1]}
    others = [version for version in newest_first if version not in protected]
    for version in others[max(keep - len(protected), 0) :]:
        discard(model_folder, version)


def sweep(model_folder: Path) -> None:
    """Remove what an interrupted run left."""
    for draft in model_folder.glob(f"{UNFINISHED}*/"):
        shutil.rmtree(draft)


def replace_file(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, also after a crash or on a full disk."""
    draft = path.with_name(f"{UNFINISHED}{path.name}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise ShelfcastError(f"{path} could not be written: {error.strerror}. Mend that and run again.") from None
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_names(path: Path, names: list[str]) -> None:
    replace_file(path, "".join(f"{name}\n" for name in names).encode())


def _names_in(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8", errors="replace").split()
    except FileNotFoundError:
        return []
