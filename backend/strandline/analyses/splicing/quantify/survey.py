"""One pass over all Psi values: what each event and each sample adds up to, and the changes between groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.changes import Sums, change_p_values, comparisons, group_sums
from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.matrix import JunctionMatrix
from strandline.analyses.splicing.model.psi import Measures, Rules, measure_blocks
from strandline.analyses.splicing.reading.study import Design
from strandline.contract.arrays import FloatArray, IntArray
from strandline.stats.adjust import q_values

OTHERS = "all others"


@dataclass(frozen=True)
class Survey:
    measured: IntArray
    mean: FloatArray
    deviation: FloatArray
    """Per event, over the samples that have a Psi."""
    cases: IntArray
    """Shape (samples, cases)."""
    changes: pd.DataFrame | None
    """With each row's `event` as a number; None unless there are groups to compare."""


def survey(matrix: JunctionMatrix, events: Events, rules: Rules, design: Design) -> Survey:
    groups, count = design.group_numbers, len(design.group_order)
    slots = np.arange(len(design.samples)) * len(CASES)

    def block(values: Measures) -> tuple[FloatArray, IntArray, Sums | None]:
        known = ~np.isnan(values.psi)
        moments = np.array(
            [known.sum(axis=1), values.psi.sum(axis=1, where=known), np.square(values.psi).sum(axis=1, where=known)]
        )
        cases = np.bincount((values.case + slots).ravel(), minlength=len(slots) * len(CASES))
        return moments, cases, group_sums(values.psi, values.reads, groups, count) if count > 1 else None

    moments, sums, cases = [], [], np.zeros(len(slots) * len(CASES), np.int64)
    for block_moments, block_cases, block_sums in measure_blocks(matrix, events, rules, block, "Measuring Psi"):
        moments.append(block_moments)
        sums += [vars(block_sums).values()] if block_sums else []
        cases += block_cases
    measured, total, square = np.hstack(moments)
    mean = total / np.where(measured > 0, measured, np.nan)
    deviation = np.sqrt(np.maximum(square - total * mean, 0) / np.where(measured > 1, measured - 1, np.nan))
    changes = _changes(Sums(*map(np.concatenate, zip(*sums, strict=True))), design.group_order) if sums else None
    return Survey(measured.astype(np.int64), mean, deviation, cases.reshape(-1, len(CASES)), changes)


def _changes(sums: Sums, groups: tuple[str, ...]) -> pd.DataFrame:
    """A row per comparison and event with Psi on both sides, the strongest evidence first."""
    parts, numbers = [], np.arange(len(groups))
    for a, b in comparisons(len(groups)):
        first, second = sums.over(numbers != b if a is None else numbers == a), sums.over(numbers == b)
        both = (first.samples > 0) & (second.samples > 0)
        first, second = first.at(both), second.at(both)
        names, p = (OTHERS if a is None else groups[a], groups[b]), change_p_values(first, second)
        psi_a, psi_b = first.psi / first.samples, second.psi / second.samples
        columns = {
            "event": np.flatnonzero(both),
            "comparison": f"{names[1]} vs {names[0]}",
            "delta_psi": psi_b - psi_a,
            "p": p,
            "q": q_values(p),
            "group_a": names[0],
            "group_b": names[1],
            "psi_a": psi_a,
            "psi_b": psi_b,
            "samples_a": first.samples.astype(np.int64),
            "samples_b": second.samples.astype(np.int64),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts).sort_values("p", kind="stable", ignore_index=True)
