"""Tables about cells and bins: quality, counts, strand states, exchanges, copy number and masks."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model.arms import count_arms
from strandline.analyses.strandseq.model.checked import Checked
from strandline.analyses.strandseq.model.coverage import ARMS, NORMAL_MAD
from strandline.analyses.strandseq.model.masks import REASONS
from strandline.analyses.strandseq.model.sample import Sample
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_OUTLYING_SLOPE, _LEAST_SLOPE_SPREAD = 5, 0.005
_SHORTEST_ARM = 2_000_000
_ARM_CALLS = np.array(["loss", "normal", "gain", "undecided"], dtype=object)


def for_every_cell(sample: Sample, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn the model's row numbers in the column `cell` into names, repeating a row for each copy of its cell."""
    cells = pd.DataFrame({"row": sample.row, "name": pd.Series(sample.cells, dtype=object)})
    named = cells.merge(rows, left_on="row", right_on="cell")
    return named.assign(cell=named["name"], sample=sample.name).drop(columns=["row", "name"])


def strand_states(sample: Sample) -> pd.DataFrame:
    return for_every_cell(sample, sample.strands.states)[["chrom", "start", "end", "sample", "cell", "class", "phased"]]


def checked_cells(checked: Checked) -> pd.DataFrame:
    counts, quality = checked.counts, checked.quality
    return pd.DataFrame(
        {
            "sample": checked.name,
            "cell": counts.cells,
            "pass": quality.reason == "",
            "reason": np.where(quality.reason == "", None, quality.reason),  # type: ignore[call-overload]
            "reads": np.rint(counts.watson.sum(axis=1, dtype=float) + counts.crick.sum(axis=1, dtype=float)).astype(
                np.int64
            ),
            "median_reads": quality.median,
            "purity": quality.purity,
            "off_grid": quality.off_grid,
        }
    )


def fitted_cells(sample: Sample, exchanges: pd.DataFrame, calls: pd.DataFrame, subclone: list[str]) -> pd.DataFrame:
    """`subclone` has a name for each of the model's rows."""
    fit, row, cells = sample.genome.fit, sample.row, pd.Series(sample.cells, dtype=object)
    original = np.array(sample.checked.counts.cells, dtype=object)[sample.distinct[row]]
    passing = calls[calls["filter"] == "PASS"]
    return pd.DataFrame(
        {
            "sample": sample.name,
            "cell": cells,
            "subclone": np.array(subclone, dtype=object)[row],
            "calls": _rows_of(cells, passing),
            "sces": _rows_of(cells, exchanges),
            "searched_mb": sample.strands.megabases[row],
            "m": fit.depth[row],
            "p": fit.p[row],
            "alpha": fit.background[row],
            "tau": fit.drift[row],
            "tau_broad": fit.broad_drift[row],
            "tau_fine": fit.fine_drift.of_cells[row],
            "imbalance": fit.imbalance[row],
            "gc_slope": fit.gc_slope[row],
            "gc_outlier": pd.array(_outlying(fit.gc_slope)[row], dtype="boolean"),
            "waviness": sample.waviness[row],
            "wavy": pd.array(sample.wavy[row], dtype="boolean"),
            "damaged": pd.array(sample.damaged[row], dtype="boolean"),
            "copy_of": np.where(original == cells, None, original),  # type: ignore[call-overload]
        }
    )


def _outlying(slopes: FloatArray) -> BoolArray:
    distance = np.abs(slopes - np.median(slopes))
    return np.asarray(distance > _OUTLYING_SLOPE * np.fmax(_LEAST_SLOPE_SPREAD, NORMAL_MAD * np.median(distance)))


def _rows_of(cells: "pd.Series[str]", table: pd.DataFrame) -> "pd.Series[int]":
    return cells.map(table["cell"].value_counts()).fillna(0).astype("Int64")


def copy_numbers(sample: Sample) -> pd.DataFrame:
    numbers = sample.copy_number
    return numbers.windows.frame().assign(
        sample=sample.name, copy_number=numbers.copies, support=numbers.support, by_depth=numbers.by_depth
    )


def arm_copies(sample: Sample) -> pd.DataFrame:
    coverage, fit = sample.genome.coverage, sample.genome.fit
    first, after, normal, direction, copies = count_arms(sample.genome, sample.events, sample.ends.calls)
    reads = np.add(*coverage.strand_sums(first))
    by_depth = 2 * reads / np.array([np.add.reduceat(fit.expected(cell), first) for cell in range(len(reads))])
    # A few bins on the far side of a centromere are no arm.
    kept = np.flatnonzero(
        (coverage.arm[first] == ARMS.size - 1) | ((after - first) * coverage.bin_size >= _SHORTEST_ARM)
    )
    places = coverage.bins.merged(first).frame().assign(arm=ARMS[coverage.arm[first]], normal=normal)
    table = places.iloc[np.tile(kept, len(reads))].assign(
        cell=np.repeat(np.arange(len(reads)), len(kept)),
        copies=pd.Series(copies[:, kept].ravel()).astype("Int64").array,
        call=_ARM_CALLS[np.nan_to_num(direction + 1, nan=3).astype(int)[:, kept].ravel()],
        by_depth=by_depth[:, kept].ravel(),
    )
    return for_every_cell(sample, table)[
        ["cell", "chrom", "arm", "call", "copies", "normal", "by_depth", "start", "end", "sample"]
    ]


def masked_runs(checked: Checked, mask: IntArray) -> pd.DataFrame:
    bins = checked.counts.bins
    first = np.flatnonzero(np.diff(bins.chromosome * len(REASONS) + mask, prepend=-1))
    runs = bins.merged(first).frame().assign(sample=checked.name, reason=REASONS[mask[first]])
    return runs.iloc[np.flatnonzero(mask[first])]


def bins_of(checked: Checked, mask: IntArray) -> pd.DataFrame:
    return checked.counts.bins.frame().assign(sample=checked.name, exposure=checked.exposure, masked=mask != 0)
