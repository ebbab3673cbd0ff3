"""One model's training night: check the data, train a challenger unless nothing changed, and let the gate decide."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import orjson
from sqlalchemy import Engine

from shelfcast.data.dataset import Dataset
from shelfcast.data.profiling import Survey, survey_rows
from shelfcast.errors import InputError
from shelfcast.results.reads import read_holdout
from shelfcast.results.write_back import Outcome, utc_now, write_holdout
from shelfcast.settings import Settings
from shelfcast.store import versions as store
from shelfcast.store.card import Card
from shelfcast.store.integrity import champion_card, is_whole, promote_challenger, readable_card
from shelfcast_trainer.features.kinds import Choice, choose_inputs
from shelfcast_trainer.leakage.detection import find_leaks
from shelfcast_trainer.observer import Observer
from shelfcast_trainer.promotion.data_checks import find_faults, profile_faults
from shelfcast_trainer.promotion.fingerprint import fingerprint
from shelfcast_trainer.promotion.gate import Champion, decide_promotion, holdout_table
from shelfcast_trainer.tasks import trainer_of

LABEL_SETTINGS = ("task", "id", "target", "level", "weeks")
"""Changing one of these asks a new question, so the champion's answers are no yardstick."""


@dataclass(frozen=True)
class Tonight:
    dataset: Dataset
    faults: list[str]
    choice: Choice
    survey: Survey
    fingerprint: str


def challenge(settings: Settings, dataset: Dataset, results: Engine, observer: Observer) -> Outcome:
    folder = settings.model_folder(dataset.name)
    live = store.live_version(folder)
    champion = _find_champion(folder, dataset, results)
    faults = find_faults(dataset, champion, settings.sales) if champion else []
    try:
        tonight = _survey(dataset, faults)
        observer.show_data(dataset, tonight.choice)
        card = _trained_already(settings, tonight, champion, results) or _train(
            folder, tonight, champion, results, observer
        )
    except InputError as error:
        if not faults:
            raise
        return Outcome("held", f"{' '.join(faults)} Mend the data: no model could be trained on it ({error})")

    if champion and card is champion.card:
        return Outcome("unchanged", "The data and settings are unchanged, so training was skipped.")
    if not card.gate.passed:
        accept = f"If this is as it should be, accept it with `shelfcast promote {card.model} {card.version}`."
        return Outcome("held", " ".join([*(faults or card.gate.reasons), accept]), card.version)
    if not promote_challenger(folder, card.version, live):
        return Outcome("waiting", f"Version {card.version} passed the gate, and waits for a promote.", card.version)
    return Outcome("promoted", " ".join([f"Version {card.version} passed the gate.", *card.gate.notes]), card.version)


def _find_champion(folder: Path, dataset: Dataset, results: Engine) -> Champion | None:
    card = champion_card(folder)
    if card is None or any(card.setting(name) != getattr(dataset.settings, name) for name in LABEL_SETTINGS):
        return None
    return Champion(card, read_holdout(results, dataset.name, card.version, holdout_table(card.task)))


def _survey(dataset: Dataset, faults: list[str]) -> Tonight:
    choice = choose_inputs(dataset, find_leaks(dataset))
    survey = survey_rows(dataset, choice.inputs)
    return Tonight(dataset, faults, choice, survey, fingerprint(dataset, choice.inputs, survey.row_hashes))


def _trained_already(settings: Settings, tonight: Tonight, champion: Champion | None, results: Engine) -> Card | None:
    """A stored version that training would only repeat: the champion itself, or one that was judged against it."""
    if champion is None:
        return None
    folder = settings.model_folder(tonight.dataset.name)
    cards = filter(None, (readable_card(folder / version) for version in reversed(store.versions(folder))))
    judged_alike = [
        card
        for card in cards
        if card.gate.champion == champion.card.version and bool(card.gate.data_faults) == bool(tonight.faults)
    ]
    for card in judged_alike if tonight.faults else [champion.card, *judged_alike]:
        if (
            card.fingerprint == tonight.fingerprint
            # Otherwise promoting it would not end the hold.
            and not profile_faults(tonight.survey.profile, card.profile, settings.sales)
            and len(
                champion.holdout
                if card is champion.card
                else read_holdout(results, card.model, card.version, holdout_table(card.task))
            )
            and is_whole(folder / card.version)
        ):
            return card
    return None


def _train(folder: Path, tonight: Tonight, champion: Champion | None, results: Engine, observer: Observer) -> Card:
    dataset, version = tonight.dataset, store.next_version(folder)
    with observer.progress(dataset.name) as progress:
        trained = trainer_of(dataset.settings.task).train(dataset, tonight.choice.inputs, version, progress)
    card = Card(
        model=dataset.name,
        task=dataset.settings.task,
        version=version,
        trained_at=utc_now().replace(microsecond=0),
        fingerprint=tonight.fingerprint,
        model_sha256=hashlib.sha256(trained.onnx).hexdigest(),
        settings=dataset.settings.model_dump(mode="json", exclude={"query"}),
        rows_read=dataset.rows_read,
        rows_used=len(dataset.rows),
        dropped=dataset.dropped,
        notes=dataset.notes,
        inputs=tonight.choice.inputs,
        left_out=tonight.choice.left_out,
        profile=tonight.survey.profile,
        validation=trained.validation,
        gate=decide_promotion(
            dataset, tonight.survey.cells, trained.validation, trained.holdout, champion, tonight.faults
        ),
    )
    # The holdout goes first, so that no version is ever in the store without one.
    write_holdout(results, dataset.name, version, trained.holdout, store.versions(folder), holdout_table(card.task))
    files = {
        "model.onnx": trained.onnx,
        "card.json": card.model_dump_json(indent=2).encode(),
        "golden.json": orjson.dumps(trained.golden),
    }
    store.publish(folder, version, files)
    observer.show_results(card)
    return card
