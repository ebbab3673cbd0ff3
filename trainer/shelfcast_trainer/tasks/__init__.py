"""A module for each task, named as in `shelfcast.tasks`."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from shelfcast.data.dataset import Dataset
from shelfcast.scoring.manifest import Input

if TYPE_CHECKING:
    from shelfcast_trainer.pipeline import Progress, Trained


class TaskTrainer(Protocol):
    def train(self, dataset: Dataset, inputs: Sequence[Input], version: str, progress: Progress) -> Trained:
        """A checked ONNX file, and how the procedure that made it did on rows that it had not seen."""


def trainer_of(task: str) -> TaskTrainer:
    """Imported late: training libraries take seconds to load, and an unchanged night does without."""
    return cast(TaskTrainer, import_module(f"{__name__}.{task}"))
