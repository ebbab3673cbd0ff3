"""Joins the preprocessor, the learners' fragments and a head into one ONNX file."""

import json
from collections.abc import Mapping
from typing import Protocol

import onnx
import onnx.compose
import pandas as pd
from spox import Var

from shelfcast.scoring.manifest import METADATA_KEY, Manifest
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.graph import build, evaluate_whole
from shelfcast_exporter.heads.distribution import Signals


class Head(Protocol):
    def answers(self, signals: Signals) -> dict[str, Var]:
        """Each output, as `float64[rows]`."""


def head_answers(head: Head, signals: Prepared) -> pd.DataFrame:
    return pd.DataFrame(evaluate_whole(head.answers, signals))


def compose(
    arguments: Mapping[str, Var], answers: Mapping[str, Var], manifest: Manifest, backbone: onnx.ModelProto | None
) -> bytes:
    """`arguments` hold a photo as its embedding. The backbone is put in front, so that the file takes pixels."""
    if backbone is None:
        model = build(arguments, answers)
    else:
        assert manifest.embedding
        photo, embedding = next(spec.name for spec in manifest.inputs if spec.kind == "photo"), manifest.embedding.name
        body = build({embedding if name == photo else name: var for name, var in arguments.items()}, answers)
        first = _with_ends(backbone, photo, embedding)
        model = onnx.compose.merge_models(first, body, [(embedding, embedding)], outputs=[*answers, embedding])
    model.producer_name, model.producer_version = "shelfcast", manifest.provenance.shelfcast
    model.doc_string = model.graph.doc_string = ""
    # In ASCII, since Java reads metadata as modified UTF-8.
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(manifest.model_dump(mode="json"))})
    return model.SerializeToString()


def _with_ends(backbone: onnx.ModelProto, pixels: str, embedding: str) -> onnx.ModelProto:
    """The backbone with that input and output, and no other name that could clash."""
    model = onnx.compose.add_prefix(backbone, "backbone/")
    names = {model.graph.input[0].name: pixels, model.graph.output[0].name: embedding}
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    model.graph.input[0].name, model.graph.output[0].name = pixels, embedding
    return model
