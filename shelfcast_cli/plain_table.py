"""Tables that read the same on a terminal and in cron's mail."""

from collections.abc import Sequence


def plain_table(header: Sequence[object], rows: Sequence[Sequence[object]], text_columns: int = 1) -> list[str]:
    """The first `text_columns` are set to the left, and the figures after them to the right."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    forms = [f"{'<' if place < text_columns else '>'}{width}" for place, width in enumerate(widths)]
    return ["  ".join(map(format, row, forms, strict=False)).rstrip() for row in cells]
