"""LightGBM's trees as one ONNX operator, in which every row takes the branch that it takes in LightGBM."""

from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np
import spox.opset.ai.onnx.ml.v3 as ml
import spox.opset.ai.onnx.v18 as op
from spox import Var

_READ_AS_ZERO = np.float32(1e-35)
"""LightGBM reads values up to this size as 0, so the negative one lies above a threshold that it equals."""


@dataclass(frozen=True)
class _Node:
    tree: int
    number: int
    """Its place within its tree."""
    is_leaf: bool
    value: float
    """A leaf's score, or a branch's threshold."""
    column: int = 0
    missing_goes_left: bool = False
    left: int = 0
    right: int = 0


def raw_scores(booster: lightgbm.Booster, columns: Var) -> Var:
    """`booster.predict(columns, raw_score=True)` as `float32[rows, 1]`, for any objective with one score.

    `columns` is `float32[rows, columns]`, as it must have been in training, and NaN is missing.
    """
    trees = [_nodes(tree["tree_index"], tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    nodes = [node for tree in trees for node in tree]
    leaves = [node for node in nodes if node.is_leaf]
    largest_sum = sum(max(abs(node.value) for node in tree if node.is_leaf) for tree in trees)
    scores = ml.tree_ensemble_regressor(
        columns,
        n_targets=1,
        nodes_treeids=[node.tree for node in nodes],
        nodes_nodeids=[node.number for node in nodes],
        nodes_modes=["LEAF" if node.is_leaf else "BRANCH_LEQ" for node in nodes],
        nodes_featureids=[node.column for node in nodes],
        nodes_values=_rounded_down(np.array([node.value for node in nodes])).tolist(),
        nodes_missing_value_tracks_true=[int(node.missing_goes_left) for node in nodes],
        nodes_truenodeids=[node.left for node in nodes],
        nodes_falsenodeids=[node.right for node in nodes],
        target_treeids=[leaf.tree for leaf in leaves],
        target_nodeids=[leaf.number for leaf in leaves],
        target_ids=[0] * len(leaves),
        target_weights=_exactly_summable(np.array([leaf.value for leaf in leaves]), largest_sum).tolist(),
    )
    return op.reshape(scores, op.const([-1, 1]))


def _nodes(tree: int, root: dict[str, Any]) -> list[_Node]:
    nodes: list[_Node] = []

    def visit(dumped: dict[str, Any]) -> int:
        number = len(nodes)
        if "leaf_value" in dumped:
            nodes.append(_Node(tree, number, True, dumped["leaf_value"]))
            return number
        if dumped["decision_type"] != "<=" or dumped["missing_type"] == "Zero":
            raise ValueError("Trees with categorical features or zero_as_missing cannot be exported.")
        threshold = dumped["threshold"]
        # Where training met no missing value, LightGBM reads one as 0.
        goes_left = dumped["default_left"] if dumped["missing_type"] == "NaN" else threshold >= 0
        nodes.append(branch := _Node(tree, number, False, threshold, dumped["split_feature"], goes_left))
        nodes[number] = replace(branch, left=visit(dumped["left_child"]), right=visit(dumped["right_child"]))
        return number

    visit(root)
    return nodes


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """A threshold lies halfway between two values, and the nearest `float32` may be the one above it."""
    limit = np.finfo(np.float32).max
    nearest = thresholds.clip(-limit, limit).astype(np.float32)
    return np.where((nearest > thresholds) | (nearest == -_READ_AS_ZERO), np.nextafter(nearest, -limit), nearest)


def _exactly_summable(scores: np.ndarray, largest_sum: float) -> np.ndarray:
    """Multiples of one step, whose sum in `float32` does not depend on how threads share the trees."""
    step = float(np.spacing(np.float32(largest_sum)))
    return np.round(scores / step) * step
