"""The report's few kinds of chart, in Vega-Lite. They are drawn here, so the page carries pictures and no library."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import vl_convert

from shelfcast_reports.formats import Formats

Spec = dict[str, Any]

ACCENT, MUTED, INK, RULE = "#14665c", "#b4bab6", "#4b5551", "#e9e8e2"
WIDTH, HEIGHT = 340, 200
DOTS = 500
THEME = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": None,
    "aria": False,
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 12},
    "title": {"color": INK, "fontSize": 11, "fontWeight": "normal", "anchor": "end"},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": RULE,
        "labelColor": INK,
        "labelFontSize": 11,
        "labelPadding": 6,
        "titleColor": INK,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
}


def draw(spec: Spec, formats: Formats) -> str:
    sized = {"width": WIDTH, "height": HEIGHT, "autosize": {"type": "fit-x", "contains": "padding"}, **spec}
    return vl_convert.vegalite_to_svg({**sized, "config": THEME}, format_locale=formats.axes(), allowed_base_urls=[])


def bars(values: pd.Series, number_format: str, stressed: str | None = None) -> Spec:
    """Labelled bars. With one `stressed`, the others step back."""
    rows = [  # keyed by place, since Vega fails on a key such as "constructor"
        {"place": place, "name": name, "value": float(value), "colour": ACCENT if stressed in (None, name) else MUTED}
        for place, (name, value) in enumerate(values.items())
    ]
    return {
        "data": {"values": rows},
        "height": {"step": 52 if len(rows) < 5 else 38},
        "encoding": {
            "y": {"field": "place", "type": "ordinal", "axis": None},
            "x": {"field": "value", "type": "quantitative", "axis": None, "scale": {"nice": False}},
        },
        "layer": [
            {
                "mark": {"type": "text", "align": "left", "dy": -15, "limit": WIDTH - 50},
                "encoding": {"text": {"field": "name"}, "x": {"value": 0}},
            },
            {
                "mark": {"type": "bar", "size": 14, "cornerRadiusEnd": 3},
                "encoding": {"color": {"field": "colour", "scale": None}},
            },
            {
                "mark": {"type": "text", "align": "left", "dx": 5, "fontWeight": "bold"},
                "encoding": {"text": {"field": "value", "format": number_format}},
            },
        ],
    }


def columns(labels: Sequence[str], counts: np.ndarray, across: str, up: str) -> Spec:
    return {
        "data": {"values": [{"x": label, "y": float(count)} for label, count in zip(labels, counts, strict=True)]},
        "mark": {"type": "bar", "color": ACCENT, "cornerRadiusEnd": 2},
        "encoding": {
            "x": {"field": "x", "sort": None, "title": across, "axis": {"labelAngle": 0, "labelOverlap": True}},
            "y": _quantity("y", up, ",~f"),
        },
    }


def line(points: pd.Series, across: str | None, up: str, number_format: str, span: Sequence[float] = ()) -> Spec:
    """Values along their index, which holds dates or counts."""
    dated = isinstance(points.index, pd.DatetimeIndex)
    places = points.index.strftime("%Y-%m-%d") if dated else points.index
    months = {"field": "x", "type": "temporal", "title": across, "scale": {"type": "utc"}}
    return {
        "data": {"values": [{"x": x, "y": y} for x, y in zip(places.tolist(), points.tolist(), strict=True)]},
        "mark": {
            "type": "line",
            "color": ACCENT,
            "point": {"color": ACCENT, "size": 24} if len(points) < 40 else False,
        },
        "encoding": {
            "x": months | {"axis": {"format": "%b %Y", "tickCount": min(4, len(points)), "grid": False}}
            if dated
            else _quantity("x", across, ",d"),
            "y": _quantity("y", up, number_format) | ({"scale": {"domain": list(span)}} if span else {}),
        },
    }


def against(forecast: pd.Series, actual: pd.Series, titles: tuple[str, str], money: bool) -> Spec:
    """A dot a product, around the diagonal where the two agree. Each step of the axes multiplies."""
    dots = pd.DataFrame({"x": forecast, "y": actual}).dropna().clip(lower=0.01 if money else 1)
    sampled = {"title": f"A sample of {DOTS} products"} if len(dots) > DOTS else {}
    dots = dots.sample(min(DOTS, len(dots)), random_state=0)
    ends = [float(dots.min().min()) / 1.15, float(dots.max().max()) * 1.15]
    steps = (1,) if ends[1] / ends[0] > 3000 else (1, 3) if ends[1] / ends[0] > 40 else (1, 2, 5)
    ticks = [tick for tick in np.outer(10.0 ** np.arange(-2, 13), steps).flat if ends[0] <= tick <= ends[1]]
    scale = {"type": "log", "domain": ends, "nice": False}
    axis = {"format": ("$" if money else "") + ("~s" if ends[1] > 20_000 else ",~f"), "values": ticks or ends}
    return sampled | {
        "encoding": {
            place: {"field": place, "type": "quantitative", "title": title, "scale": scale, "axis": axis}
            for place, title in zip("xy", titles, strict=True)
        },
        "layer": [
            {
                "data": {"values": dots.round(2).to_dict("records")},
                "mark": {"type": "circle", "color": ACCENT, "opacity": 0.4, "size": 22},
            },
            {
                "data": {"values": [{"x": end, "y": end} for end in ends]},
                "mark": {"type": "line", "color": INK, "strokeWidth": 1, "strokeDash": [4, 3]},
            },
        ],
    }


def _quantity(field: str, title: str | None, number_format: str) -> Spec:
    whole = {"tickMinStep": 1} if number_format.startswith(",") else {}
    axis = {"format": number_format, "tickCount": 4, "grid": field == "y", **whole}
    return {"field": field, "type": "quantitative", "title": title, "axis": axis}
