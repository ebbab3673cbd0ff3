"""What `train` tells about a model: its rows and columns, how well it did, and how it stood at the gate."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

import typer

from shelfcast.data.dataset import Dataset
from shelfcast.errors import ShelfcastError
from shelfcast.scoring.manifest import InputKind
from shelfcast.store.card import Card
from shelfcast.store.validation import Validation
from shelfcast.tasks import TASKS, Task
from shelfcast_cli.plain_table import plain_table
from shelfcast_trainer.features.kinds import Choice


def show_data(dataset: Dataset, choice: Choice) -> None:
    lines = [f"Read {dataset.rows_read:,} rows; {len(dataset.rows):,} have a usable label."]
    lines += [f"Dropped {count:,}: {reason}" for reason, count in dataset.dropped.items()]
    if (series := dataset.series) is not None:
        lines = [f"Read {len(series):,} series of {len(dataset.products):,} products, over {series.past_weeks} weeks."]
    lines += dataset.notes
    for kind in get_args(InputKind):
        if labels := [each.label for each in choice.inputs if each.kind == kind]:
            lines.append(f"Used as {kind}: {', '.join(labels)}")
    lines += [f"Left out {label}: {reason}" for label, reason in choice.left_out.items()]
    _show([f"\n{dataset.name} ({dataset.settings.task})"], indent="")
    _show(lines)


def show_results(card: Card) -> None:
    validation = card.validation
    _show([f"Validated on {validation.rows:,} rows: {validation.scheme}"])
    _show(_leaderboard(TASKS[card.task], validation), indent="    ")
    if validation.confusion:
        _show(["Actual ratings down, predicted across:"])
        rows = [(stars, *counts) for stars, counts in zip(validation.ratings, validation.confusion, strict=True)]
        _show(plain_table(("", *validation.ratings), rows, text_columns=0), indent="    ")
    _show([*_findings(validation), *validation.notes, *_gate(card)])


def show_failure(model: str, failure: ShelfcastError) -> None:
    place = f"models.{model}"
    typer.echo(f"Error: {failure}" if str(failure).startswith(place) else f"Error: {place}: {failure}", err=True)


@contextmanager
def progress(model: str) -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stdout.isatty():
        yield lambda step, done: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("  {task.description}", markup=False), BarColumn(), TimeElapsedColumn(), transient=True
    ) as bar:
        task = bar.add_task(f"Training {model}", total=1)
        yield lambda step, done: bar.update(task, description=f"Training {model}: {step}", completed=done)


def _leaderboard(task: Task, validation: Validation) -> list[str]:
    header = ("", *(metric.title for metric in task.metrics), f"mean error ({task.unit})", "weight")
    rows = [
        (
            entry.name,
            *(_shown(getattr(entry.scores, metric.field), metric.form) for metric in task.metrics),
            f"{entry.scores.mean_error:,.2f}",
            f"{entry.weight:.2f}" if entry.weight else "",
        )
        for entry in validation.leaderboard
    ]
    return plain_table(header, rows)


def _findings(validation: Validation) -> Iterator[str]:
    if validation.coverage is not None:
        yield f"Coverage: {validation.coverage:.1%} of rows fall inside low..high, which aims at 80%."
    if validation.total_ratio is not None:
        yield f"The total of expected is {validation.total_ratio:.1%} of the actual total."
    if validation.own_total_ratio is not None:
        yield f"On its own training rows, the file's total is {validation.own_total_ratio:.1%} of the actual one."
    for name, found in (("Flops", validation.flops), ("Hits", validation.hits)):
        if found:
            precision, recall = _shown(found.precision, ".0%"), _shown(found.recall, ".0%")
            yield f"{name}: precision {precision}, recall {recall}, AUC {_shown(found.auc, '.2f')}."
    if validation.by_known_weeks:
        errors = (f"{scores.error:.3f} with {weeks}" for weeks, scores in enumerate(validation.by_known_weeks))
        yield f"RMSLE by weeks of sales known: {', '.join(errors)}."
    if photo := validation.photo:
        yield (
            f"Photo only {photo.photo_only:.3f}, attributes only {photo.attributes_only:.3f}, both {photo.both:.3f}: "
            f"the photo cuts the error by {photo.gain_low:z.3f} to {photo.gain_high:z.3f} (95% interval), "
            f"and is {'used' if photo.used else 'not used'}."
        )


def _gate(card: Card) -> Iterator[str]:
    task = TASKS[card.task]
    for rival in ("baseline", "champion"):
        if result := card.gate.overall(rival):
            standing = "level with" if result.verdict == "level" else f"{result.verdict} than"
            errors = f"{result.error:.3f} against {result.rival_error:.3f}{f' {task.unit}' * (task.log_floor is None)}"
            yield f"Gate: {standing} the {rival}, {errors} on {result.rows:,} rows."
    yield f"Gate: {'passed' if card.gate.passed else 'held back'}."


def _shown(figure: float | None, form: str) -> str:
    return "-" if figure is None else format(figure, form)


def _show(lines: Sequence[str], indent: str = "  ") -> None:
    for line in lines:
        typer.echo(indent + line)
