"""Strand states as MosaiCatcher writes them, and the strands of extra copies as TranslocatoR takes them."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.inputs import StrandStates
from strandline.analyses.strandseq.model.bins import UNNAMED_SAMPLE, chromosome_order
from strandline.analyses.strandseq.model.statuses import STATE_NAMES
from strandline.contract.arrays import BoolArray, TextArray
from strandline.contract.errors import clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.bed import CHROM, END, START, coordinates
from strandline.formats.tables.table import TextTable, read_table
from strandline.formats.tables.words import MISSING, NO, YES
from strandline.genome.sequences import Sequences

CLASSES = tuple(dict.fromkeys(STATE_NAMES))
_YES, _NO = ([word.upper() for word in words] for words in (YES, NO))
_TOO_MANY_FOR_CHANCE = 10


def given_states(states: StrandStates) -> pd.DataFrame:
    return read_states(states.source) if states.result is None else states.result.table("strand_states")


def read_states(source: Source | pd.DataFrame) -> pd.DataFrame:
    """`chrom start end sample cell class phased`, sorted by cell and position.

    A class's first letter is haplotype 1 only where `phased` is true, which it is only for WC and CW.
    """
    table = read_table(source)
    sample = table.find("sample")
    spelled = _filled(table, table.require(*CHROM))
    sequences = Sequences()
    chromosome = sequences.number(list(spelled), add=True)
    states = pd.DataFrame(
        {
            "chrom": pd.Series(np.array(sequences.names, dtype=object)[chromosome], dtype=object),
            "start": coordinates(table, table.require(*START), lowest=0),
            "end": coordinates(table, table.require(*END), lowest=0),
            "sample": UNNAMED_SAMPLE if sample is None else _filled(table, sample),
            "cell": _filled(table, table.require("cell")),
            "class": _one_of(table, table.require("class", "state", "strand state"), CLASSES, "a strand state"),
        }
    )
    if unknown := int((states["class"] == "").sum()):
        notify("unknown-states", f"{table.source}: skipped {unknown:,} rows without a state.", count=unknown)
    if unknown == len(states):
        raise table.error("The table has no strand states.", code="empty-file", hint="Check the export.")
    if (column := table.find("phased")) is None:
        phased = _phased(states)
    else:
        phased = np.isin(_one_of(table, column, _YES + _NO, "true or false"), _YES)
    states["phased"] = phased & states["class"].isin(["WC", "CW"])
    rank = {name: at for at, name in enumerate(sorted(sequences.names, key=chromosome_order))}
    states = states[states["class"] != ""].assign(rank=states["chrom"].map(rank))
    states = states.sort_values(["sample", "cell", "rank", "start"]).drop(columns="rank")
    previous_end = states.groupby(["sample", "cell", "chrom"])["end"].shift()
    if (wrong := (states["end"] <= states["start"]) | (states["start"] < previous_end)).any():
        raise table.error(
            "This state ends before it starts, or overlaps another of the same cell.",
            code="overlapping-states",
            row=int(states.index[wrong].min()),
            hint="Give each cell one state at each position.",
        )
    return states.reset_index(drop=True)


def _phased(states: pd.DataFrame) -> BoolArray:
    """Any CW shows that a sample is phased, except on a chromosome where phasing evidently failed."""
    by_sample, by_chromosome = states["sample"], [states["sample"], states["chrom"]]
    is_cw, is_wc = states["class"] == "CW", states["class"] == "WC"
    phased = is_cw.groupby(by_sample).transform("any")
    failed = phased & ~is_cw.groupby(by_chromosome).transform("any")
    failed &= is_wc.groupby(by_chromosome).transform("sum") >= _TOO_MANY_FOR_CHANCE
    if len(names := states.loc[failed, "chrom"].unique()):
        message = f"The states have many WC but no CW on {listing(names)}, so they count as unphased there."
        notify("unphased-chromosomes", message, count=len(names), level="warning")
    return (phased & ~failed).to_numpy()


def read_extra_copies(source: Source | pd.DataFrame) -> pd.DataFrame:
    """`sample cell unit strand`, from a table with a column of W and C for each extra copy.

    `sample` is empty if the table does not say.
    """
    table = read_table(source)
    cell, sample = table.require("cell"), table.find("sample")
    cells = pd.DataFrame({"sample": "" if sample is None else _filled(table, sample), "cell": _filled(table, cell)})
    if cells.duplicated().any():
        row = int(cells.duplicated().argmax())
        raise table.error("This cell has an earlier row.", code="repeated-cell", row=row, hint="Give each cell once.")
    columns = {name: at for at, name in enumerate(table.header) if name and at not in (cell, sample)}
    if repeated := [name for name, count in Counter(table.header).items() if name and count > 1]:
        message = f"Several columns are called {listing(repeated)}."
        raise table.error(message, code="repeated-column", hint="Rename or remove all but one.")
    if notes := {name: at for name, at in columns.items() if not {"W", "C", "w", "c"} & set(table.text(at))}:
        notify(
            "skipped-columns", f"{table.source}: {listing(notes)} holds no W or C, and is not used.", count=len(notes)
        )
    if not (names := [name for name in columns if name not in notes]):
        hint = "Add a column named after the copy, with W or C for each cell."
        raise table.error("There is no column for an extra copy.", code="missing-column", hint=hint)
    copies = pd.concat(
        [cells.assign(unit=name, strand=_one_of(table, columns[name], ("W", "C"), "a strand")) for name in names]
    )
    return copies[copies["strand"] != ""].reset_index(drop=True)


def _filled(table: TextTable, column: int) -> TextArray:
    text = table.text(column)
    if (text == "").any():
        message = f"This row has nothing in the column {clipped(table.header[column])!r}."
        raise table.error(message, code="missing-value", row=int(np.argmax(text == "")), hint="Fill it in.")
    return text


def _one_of(table: TextTable, column: int, allowed: Collection[str], what: str) -> TextArray:
    """A column in upper case, empty where the value is missing."""
    codes, distinct = pd.factorize(table.text(column))
    values = np.array(["" if text.lower() in MISSING else text.upper() for text in distinct], dtype=object)
    if len(wrong := [at for at, value in enumerate(values) if value and value not in allowed]):
        raise table.error(
            f"{clipped(distinct[wrong[0]])!r} in the column {clipped(table.header[column])!r} is not {what}.",
            code="bad-state",
            row=int(np.argmax(codes == wrong[0])),
            hint=f"Write one of {', '.join(allowed)}, or leave it empty.",
        )
    text: TextArray = values[codes]
    return text
