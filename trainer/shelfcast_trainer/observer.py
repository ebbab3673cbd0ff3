"""What a night tells whoever is watching it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from shelfcast.data.dataset import Dataset
from shelfcast.errors import ShelfcastError
from shelfcast.store.card import Card
from shelfcast_trainer.features.kinds import Choice


class Observer(Protocol):
    def show_data(self, dataset: Dataset, choice: Choice) -> None: ...

    def progress(self, model: str) -> AbstractContextManager[Callable[[str, float], None]]:
        """Hears each step of training, and the share of the work that is done."""

    def show_results(self, card: Card) -> None: ...

    def show_failure(self, model: str, failure: ShelfcastError) -> None: ...
