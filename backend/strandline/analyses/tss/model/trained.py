"""A scorer that learns from a list of known sites: gradient-boosted trees over each candidate's evidence."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from strandline.analyses.tss.model.axis import FOLDS, Axis
from strandline.analyses.tss.model.steps import UPSTREAM
from strandline.analyses.tss.model.study import NEAR, Condition
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks

_WINDOWS = {
    "cluster": (-NEAR, NEAR),
    "upstream_50": UPSTREAM,
    "downstream_50": (4, 53),
    "upstream_300": (-303, -4),
    "downstream_300": (4, 303),
}
_EVIDENCE = ("starts", "control_starts", "step", "enrichment", "replicates", "promoter")
FEATURES = (*_EVIDENCE, *_WINDOWS, "upstream_root")
FEWEST_EXAMPLES = 20
_DEPTH = 4


class Tree(BaseModel):
    """Nodes in order from the root. A value at most the node's limit goes left; a leaf leads to itself."""

    model_config = ConfigDict(allow_inf_nan=False)

    feature: Annotated[list[int], Field(min_length=1, max_length=2 ** (_DEPTH + 1))]
    limit: list[float]
    left: list[int]
    right: list[int]
    value: list[float]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        nodes = len(self.feature)
        if any(len(column) != nodes for column in (self.limit, self.left, self.right, self.value)):
            raise ValueError("the lists of a tree differ in length")
        if not (set(self.left + self.right) <= set(range(nodes)) and set(self.feature) <= set(range(len(FEATURES)))):
            raise ValueError("a tree names a node or a feature that does not exist")
        return self


class Scorer(BaseModel):
    """A trained model as plain data: it can be stored and shared without running anybody's code."""

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    features: tuple[str, ...] = FEATURES
    baseline: float
    trees: Annotated[list[Tree], Field(max_length=1000)]

    def log_odds(self, features: FloatArray) -> FloatArray:
        total, rows = np.full(len(features), self.baseline), np.arange(len(features))
        for tree in self.trees:
            feature, limit, children = np.array(tree.feature), np.array(tree.limit), np.array([tree.left, tree.right])
            node = np.zeros(len(features), np.intp)
            for _ in range(_DEPTH):
                node = children[(features[rows, feature[node]] > limit[node]).astype(np.intp), node]
            total += np.array(tree.value)[node]
        return total


def features_of(axis: Axis, condition: Condition, candidates: pd.DataFrame) -> FloatArray:
    """Shape (candidates, FEATURES)."""
    at, starts = candidates["at"].to_numpy(), condition.starts
    evidence = candidates[list(_EVIDENCE)].fillna({"enrichment": 1, "promoter": 0})
    cluster, *flanks = starts.around(axis, at, *_WINDOWS.values())
    means = [total / (high - low + 1) for total, (low, high) in zip(flanks, list(_WINDOWS.values())[1:], strict=True)]
    (roots,) = starts.around(axis, at, UPSTREAM, weights=np.sqrt(starts.count))
    return np.column_stack([evidence.to_numpy(np.float64), cluster, *means, np.round(roots / 50, 6)])


def fit(features: FloatArray, known: BoolArray, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    model = HistGradientBoostingClassifier(
        max_iter=150, learning_rate=0.05, max_depth=_DEPTH, early_stopping=False, random_state=seed
    )
    with threadpool_limits(1):
        return model.fit(features, known)


def as_data(model: Any) -> Scorer:
    """scikit-learn has no public way to read these trees; a test holds this to its own predictions."""
    trees = []
    for (predictor,) in model._predictors:
        nodes = predictor.nodes
        leaf, itself = nodes["is_leaf"].astype(bool), np.arange(len(nodes))
        left, right = (np.where(leaf, itself, nodes[side]).tolist() for side in ("left", "right"))
        limit = np.nan_to_num(nodes["num_threshold"]).tolist()
        trees.append(
            Tree(
                feature=nodes["feature_idx"].tolist(),
                limit=limit,
                left=left,
                right=right,
                value=nodes["value"].tolist(),
            )
        )
    return Scorer(baseline=float(model._baseline_prediction.item()), trees=trees)


def can_learn(known: BoolArray, folds: IntArray) -> bool:
    """Whether enough candidates of either kind are left when any one fold is held out."""
    return all(np.bincount(known[folds != fold], minlength=2).min() >= FEWEST_EXAMPLES for fold in range(FOLDS))


def cross_fit(
    features: FloatArray, known: BoolArray, usable: BoolArray, folds: IntArray, seed: int
) -> tuple[FloatArray, Scorer]:
    """Each candidate's log odds from a model that never saw its region, and a model of all `usable` rows."""
    held_out: Sequence[BoolArray] = [folds == fold for fold in range(FOLDS + 1)]

    def train(rows: BoolArray) -> tuple[FloatArray, Scorer]:
        scorer = as_data(fit(features[usable & ~rows], known[usable & ~rows], seed))
        return scorer.log_odds(features[rows]), scorer

    fitted = list(map_chunks(train, held_out, stage="Training the scorer"))
    log_odds = np.empty(len(features))
    for rows, (scores, _) in zip(held_out, fitted, strict=True):
        log_odds[rows] = scores
    # No row is in the last fold, so its model has seen them all.
    return log_odds, fitted[-1][1]
