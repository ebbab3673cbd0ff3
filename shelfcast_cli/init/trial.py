"""Reads each model's rows as `run` will, and switches off what would stop it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shelfcast.data.dataset import FEWEST_LABELS, Dataset, read_dataset
from shelfcast.errors import InputError
from shelfcast.photos.decoding import looks_like_photos
from shelfcast.sales.trade import Trade
from shelfcast.settings import Settings
from shelfcast_cli.init.sections import Section
from shelfcast_cli.photo_paths import share_found
from shelfcast_trainer.features.kinds import choose_inputs

DISPENSABLE = ("receipts", "stock", "plans")


def tried_out(sections: list[Section], url: str, folder: Path) -> list[Section]:
    tried = {section.title: section for section in sections}

    def settings() -> Settings:
        given = [section for section in tried.values() if not section.fault]
        models = {section.model: section.given for section in given if section.model}
        others = {section.title: section.given for section in given if not section.model}
        return Settings.model_validate({"folder": folder, "database": url, "models": models, **others})

    trade = Trade(settings())
    for title, name in [(section.title, section.model) for section in sections if section.model]:
        while not tried[title].fault:
            try:
                tried[title] = _passed(tried[title], read_dataset(settings(), name, trade))
                break
            except InputError as error:
                place, _, problem = str(error).partition(": ")
                culprit = place if place in DISPENSABLE and not tried[place].fault else title
                tried[culprit] = replace(tried[culprit], fault=problem if place == culprit else str(error))
                trade = trade if culprit == title else Trade(settings())
    models = [section for section in tried.values() if section.model]
    if all(model.fault for model in models):  # then none stands in another's way, and `dataset` can show its rows
        for model in models:
            about = f"{model.about} It cannot be trained yet: {model.fault}"
            tried[model.title] = replace(model, about=about, fault=None)
    return list(tried.values())


def _passed(section: Section, dataset: Dataset) -> Section:
    """The section, with what its trial showed."""
    if absent := _absent_photos(dataset):
        ignored = [*dataset.settings.ignore, *absent]
        dataset = replace(dataset, settings=dataset.settings.model_copy(update={"ignore": tuple(ignored)}))
        about = f"{section.about} The photos in {', '.join(absent)} were not found, and are ignored."
        section = replace(section, about=about, settings={**section.settings, "ignore": ignored})
    if dataset.series is not None:
        if not len(dataset.rows):
            raise InputError(f"{section.title}: no product has sales in a week that has ended.")
        return replace(section, about=f"{section.about} {len(dataset.rows):,} products have sales.")
    if len(dataset.rows) < FEWEST_LABELS:
        dropped = "; ".join(f"{reason}: {count:,}" for reason, count in dataset.dropped.items())
        problem = f"only {len(dataset.rows)} rows have a label{f' ({dropped})' * bool(dropped)}"
        raise InputError(f"{section.title}: {problem}, and training needs {FEWEST_LABELS}.")
    if np.ptp(dataset.target) == 0:
        raise InputError(f"{section.title}: the target is the same in every row.")
    choose_inputs(dataset, {})
    return replace(section, about=f"{section.about} {len(dataset.rows):,} rows have a label.")


def _absent_photos(dataset: Dataset) -> list[str]:
    pictured = (column for column in dataset.candidates if looks_like_photos(dataset.products[column]))
    return [column for column in pictured if share_found(dataset.products[column], dataset.folder) < 1 / 2]
