"""Models that answer with their inputs, so that a test sees what a host read. A trained one would hide small slips."""

from datetime import date

import onnx
import onnx.parser

from shelfcast.scoring.manifest import METADATA_KEY, SERIES_FORMAT, Input, Manifest, Provenance

# A name comes back as the sum of its bytes.
GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
echo (uint8[bytes] name_in, double[rows] price_in, double[rows] stock_in, double[rows] launched_on_in)
    => (double[rows] name, double[rows] price, double[rows] stock, double[rows] launched_on)
    <int64 axis = {0}, double row_end = {0}, int64[2] one_later = {1, -1}> {
    levels = Cast <to = 11> (name_in)
    running = CumSum (levels, axis)
    ends = Equal (levels, row_end)
    through = Compress (running, ends)
    before = Pad (through, one_later)
    name = Sub (through, before)
    price = Identity (price_in)
    stock = Identity (stock_in)
    launched_on = Identity (launched_on_in)
}
"""
KINDS = {"name": "text", "price": "number", "stock": "number", "launched_on": "date"}
WEEKLY_GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
echo (uint8[bytes] location, double[rows, 3] units, double[rows, 3] planned_prices)
    => (double[rows, 3] past, double[rows, 3] plan) {
    past = Identity (units)
    plan = Identity (planned_prices)
}
"""


def write_echo_models(folder):
    inputs = [Input(name=f"{column}_in", column=column, kind=kind) for column, kind in KINDS.items()]
    write_model(folder / "echo.onnx", GRAPH, task="price", inputs=inputs)
    inputs = [
        Input(name="location", column="location", kind="category", optional=True),
        Input(name="units", column="units", kind="series", width=3),
        Input(name="planned_prices", column="planned_prices", kind="series", width=3, ahead=True, optional=True),
    ]
    write_model(folder / "weekly-echo.onnx", WEEKLY_GRAPH, format=SERIES_FORMAT, task="weekly", weeks=3, inputs=inputs)


def write_model(path, graph, **fields):
    model = onnx.parser.parse_model(graph)
    outputs = [output.name for output in model.graph.output]
    provenance = Provenance(shelfcast="", trained_at="", rows=0, learners=())
    manifest = Manifest(model="echo", version="1", id="sku", outputs=outputs, provenance=provenance, **fields)
    onnx.helper.set_model_props(model, {METADATA_KEY: manifest.model_dump_json()})
    onnx.save(model, path)


def days(iso):
    return iso and (date.fromisoformat(iso) - date(1970, 1, 1)).days
