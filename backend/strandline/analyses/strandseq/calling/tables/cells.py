"""Tables about cells and bins: quality, counts, strand states, exchanges, copy number and masks."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.masks import REASONS
from strandline.analyses.strandseq.model.sample import Checked, Sample
from strandline.analyses.strandseq.model.switches import recurrent_switches, switches_of
from strandline.contract.arrays import IntArray


def for_every_cell(sample: Sample, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn the model's row numbers in the column `cell` into names, repeating a row for each copy of its cell."""
    cells = pd.DataFrame({"row": sample.row, "name": pd.Series(sample.cells, dtype=object)})
    named = cells.merge(rows, left_on="row", right_on="cell")
    return named.assign(cell=named["name"], sample=sample.name).drop(columns=["row", "name"])


def strand_states(sample: Sample) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The states, the sister-chromatid exchanges, and the sites at which too many cells switch for that."""
    coverage, size = sample.genome.coverage, sample.genome.coverage.bin_size
    bins, runs = coverage.bins, coverage.runs(sample.genome.fit.ground)
    chromosome, later = bins.chromosome[runs.first], runs.continues
    start, end = bins.start[runs.first], bins.end[runs.after - 1]
    if sample.genome.whole_chromosomes:
        everything = sample.checked.counts.bins
        start, end = everything.start[everything.offsets[chromosome]], everything.lengths[chromosome]
    # A switch under masked bins is put in their middle.
    before, after = bins.end[runs.first[later] - 1], bins.start[runs.first[later]]
    start[later] = end[later - 1] = before + (after - before) // (2 * size) * size
    states = pd.DataFrame(
        {
            "chrom": bins.names(chromosome),
            "start": start,
            "end": end,
            "cell": runs.cell,
            "class": st.STATE_NAMES[runs.value],
            "phased": np.isin(runs.value, (st.WC, st.CW)),
            "stretch": runs.stretch,
        }
    )
    switches = switches_of(states)
    recurrent, shared = recurrent_switches(switches, len(bins) * size / 1e6)
    first = runs.first[switches.pop("row").to_numpy()]
    exchanges = switches.assign(start=bins.start[first - 1], end=bins.end[first])[~shared]
    return (
        for_every_cell(sample, states)[["chrom", "start", "end", "sample", "cell", "class", "phased"]],
        for_every_cell(sample, exchanges)[
            ["cell", "chrom", "start", "end", "sample", "position", "from_state", "to_state"]
        ],
        recurrent.assign(sample=sample.name)[["sample", *recurrent]],
    )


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
            "m": fit.depth[row],
            "p": fit.p[row],
            "alpha": fit.background[row],
            "tau": fit.drift[row],
            "waviness": sample.waviness[row],
            "wavy": pd.array(sample.wavy[row], dtype="boolean"),
            "copy_of": np.where(original == cells, None, original),  # type: ignore[call-overload]
        }
    )


def _rows_of(cells: "pd.Series[str]", table: pd.DataFrame) -> "pd.Series[int]":
    return cells.map(table["cell"].value_counts()).fillna(0).astype("Int64")


def copy_numbers(sample: Sample) -> pd.DataFrame:
    numbers = sample.copy_number
    return numbers.windows.frame().assign(
        sample=sample.name, copy_number=numbers.copies, support=numbers.support, by_depth=numbers.by_depth
    )


def masked_runs(checked: Checked, mask: IntArray) -> pd.DataFrame:
    bins = checked.counts.bins
    first = np.flatnonzero(np.diff(bins.chromosome * len(REASONS) + mask, prepend=-1))
    runs = bins.merged(first).frame().assign(sample=checked.name, reason=REASONS[mask[first]])
    return runs.iloc[np.flatnonzero(mask[first])]


def bins_of(checked: Checked, mask: IntArray) -> pd.DataFrame:
    return checked.counts.bins.frame().assign(sample=checked.name, exposure=checked.exposure, masked=mask != 0)
