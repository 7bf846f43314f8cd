"""The `strandseq-links` run."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.strandseq.display.columns import LINK_COLUMNS, UNIT_COLUMNS
from strandline.analyses.strandseq.inputs import ExtraCopies, Intervals, StrandStates
from strandline.analyses.strandseq.model.cosegregation import FEWEST_CELLS, link_table, linkage_groups
from strandline.analyses.strandseq.model.switches import (
    RECURRENT_COLUMNS,
    bin_size_of,
    reach_in,
    recurrent_switches,
    switches_of,
)
from strandline.analyses.strandseq.model.units import Unit, block_units, copy_units, state_units
from strandline.analyses.strandseq.reading.states import given_states, read_extra_copies
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.formats.bed import read_bed
from strandline.genome.sequences import chromosome_key
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable
from strandline.results.result import Result
from strandline.results.tables import Table

MAX_UNITS = 2000
_ENOUGH_CELLS = 20


def preview(states: StrandStates) -> Preview:
    table = given_states(states)
    summary = [
        Headline("cells", "Cells", len(table[["sample", "cell"]].drop_duplicates())),
        Headline("chromosomes", "Chromosomes", table["chrom"].nunique()),
        Headline("phased", "Phased", bool(table["phased"].any())),
    ]
    titles = {"cell": "Cell", "chrom": "Chromosome", "start": "Start", "end": "End", "class": "State"}
    first = table.head(8)[list(titles)].rename(columns=titles)
    return Preview(summary=summary, tables=[PreviewTable.of("rows", "The first states", first)])


def run(
    states: StrandStates,
    extra_copies: ExtraCopies | None,
    regions: Intervals | None,
    *,
    kinds: Sequence[str] | None,
    ignore_phase: bool,
    max_q: float,
    seed: int,
) -> Result:
    table, earlier = given_states(states), states.result
    table["phased"] &= not ignore_phase
    cells = _distinct_cells(table, earlier)
    copies = _extra_copies(extra_copies, earlier, cells)
    pieces = _regions(regions, table) if regions else None
    reach = reach_in(earlier.details["bin_size"] if earlier else bin_size_of(table))
    links, units, sites, thresholds = [], [], [], {}
    for sample, names in cells.items():
        own = table[(table["sample"] == sample) & table["cell"].isin(names)]
        wanted = kinds or (["blocks"] if earlier and earlier.details["ploidy"][sample] != 2 else ["ends", "majority"])
        _check_number(own, pieces, wanted)
        found = [*copy_units(copies[copies["sample"] == sample], names), *state_units(own, names, wanted, pieces)]
        found += _blocks(earlier, sample, names) if "blocks" in wanted else []
        _check_names(found)
        pairs, thresholds[sample] = link_table(found, sample, max_q=max_q, seed=seed)
        links.append(pairs)
        units.append(_unit_table(found, sample, pairs))
        genome_mb = (own["end"] - own["start"]).sum() / len(names) / 1e6
        sites.append(recurrent_switches(switches_of(own), genome_mb, reach)[0].assign(sample=sample))
        if len(names) < _ENOUGH_CELLS:
            message = (
                f"{clipped(sample)} has only {counted(len(names), 'cell')}, so a true link may not be significant."
            )
            notify("few-cells", message, level="warning")
    pairs = pd.concat([frame for frame in links if len(frame)] or links[:1], ignore_index=True)
    if pairs.empty:
        message = (
            f"Nothing to compare: that takes two chromosomes whose states vary among {FEWEST_CELLS} or more cells."
        )
        notify("nothing-to-compare", message, level="warning")
    return _result(
        pairs, pa.concat_tables(units), pd.concat(sites), cells, thresholds, bool(table["phased"].any()), max_q
    )


def _distinct_cells(states: pd.DataFrame, earlier: Result | None) -> dict[str, list[str]]:
    cells = states[["sample", "cell"]].drop_duplicates()
    if earlier:
        cells = earlier.table("cells")
        cells = cells[cells["pass"] & cells["copy_of"].isna()]
    return {str(sample): list(names) for sample, names in cells.groupby("sample", sort=False)["cell"]}


def _extra_copies(given: ExtraCopies | None, earlier: Result | None, cells: dict[str, list[str]]) -> pd.DataFrame:
    """`sample cell unit chrom strand`: the user's, and the gains of an earlier run."""
    found = [pd.DataFrame(columns=["sample", "cell", "unit", "chrom", "strand"], dtype=object)]
    if earlier and "extra_copies" in earlier.tables:
        gains = earlier.table("extra_copies")
        found.append(gains.assign(unit=gains["event"] + " (extra " + gains["chrom"] + ")"))
    if given:
        copies = read_extra_copies(given.source).assign(chrom="")
        known = pd.DataFrame(
            [(name, cell) for name, names in cells.items() for cell in names], columns=["sample", "cell"]
        )
        if (
            not copies["sample"].isin(cells).any()
            and known["cell"].is_unique
            and not copies.duplicated(["cell", "unit"]).any()
        ):
            copies = copies.drop(columns="sample")
        matched = copies.merge(known)
        if matched.empty:
            raise InputError(
                f"The extra copies name {listing(copies['cell'].unique(), 3) or 'no cell'}, "
                f"but the states have {listing(known['cell'], 3)}.",
                code="extra-copies-mismatch",
                field="extra_copies",
                hint="Use the same sample and cell names in both.",
            )
        if lost := len(copies) - len(matched):
            notify(
                "unknown-cells",
                f"Skipped {counted(lost, 'strand')} of extra copies in cells without states.",
                count=lost,
            )
        found.append(matched)
    return pd.concat(found, ignore_index=True)


def _regions(regions: Intervals, states: pd.DataFrame) -> pd.DataFrame:
    pieces = read_bed(regions.source)
    known = set(map(chromosome_key, states["chrom"].unique()))
    if len(elsewhere := pieces["chrom"][~pieces["chrom"].map(chromosome_key).isin(known)]):
        message = (
            f"Skipped {counted(len(elsewhere), 'region')} on sequences without states: {listing(elsewhere.unique())}."
        )
        notify("intervals-elsewhere", message, count=len(elsewhere), level="warning")
    return pieces


def _blocks(earlier: Result | None, sample: str, cells: list[str]) -> list[Unit]:
    if earlier is None:
        raise InputError(
            "Blocks are made from read counts, which a file of strand states does not hold.",
            code="blocks-need-counts",
            field="units",
            hint="Give the result of a strandseq run, or compare ends and majority states.",
        )
    return block_units(earlier.table("watson_fractions", where={"sample": sample}), cells)


def _check_number(states: pd.DataFrame, regions: pd.DataFrame | None, kinds: Sequence[str]) -> None:
    per_chromosome = 2 * ("ends" in kinds) + ("majority" in kinds)
    pieces = states["chrom"].nunique() * per_chromosome + (0 if regions is None else len(regions))
    if (units := pieces * (1 + states["phased"].any())) > MAX_UNITS:
        raise InputError(
            f"That makes {units:,} pieces to compare, past the limit of {MAX_UNITS:,}.",
            code="too-many-units",
            field="units",
            hint="Compare only majority states, or give fewer sequences or regions.",
        )


def _check_names(units: list[Unit]) -> None:
    if repeated := [name for name, count in Counter(unit.name for unit in units).items() if count > 1]:
        message = f"Several pieces are called {listing(repeated)}."
        raise InputError(message, code="repeated-unit", hint="Give each region and extra copy a name of its own.")


def _unit_table(units: list[Unit], sample: str, links: pd.DataFrame) -> pa.Table:
    cells = [int((~np.isnan(unit.watson)).sum()) for unit in units]
    shares = [np.nansum(unit.watson) / count if count else None for unit, count in zip(units, cells, strict=True)]
    return pa.table(
        {
            "sample": pa.array([sample] * len(units), pa.string()),
            "unit": pa.array([unit.name for unit in units], pa.string()),
            "chrom": pa.array([unit.chrom for unit in units], pa.string()),
            "kind": pa.array([unit.kind for unit in units], pa.string()),
            "cells": pa.array(cells, pa.int64()),
            "watson_share": pa.array(shares, pa.float64()),
            "group": pa.array(linkage_groups(units, links), pa.int64()),
            "watson": pa.array([unit.watson for unit in units], pa.list_(pa.float64())),
        }
    )


def _result(
    links: pd.DataFrame,
    units: pa.Table,
    sites: pd.DataFrame,
    cells: dict[str, list[str]],
    thresholds: dict[str, float | None],
    phased: bool,
    max_q: float,
) -> Result:
    linked = links[links["linked"] & ~links["acrocentric"]]
    if misplaced := int((links["linked"] & links["acrocentric"]).sum()):
        message = f"Not counted as translocations: {counted(misplaced, 'link')} of acrocentric short arms."
        notify("acrocentric-links", message, count=misplaced)
    origins = [
        linked[f"chrom_{side}"].where(~_is_extra(linked[f"unit_{side}"], units), linked[f"unit_{side}"])
        for side in "ab"
    ]
    strongest = linked[~pd.concat([linked["sample"], *origins], axis=1).duplicated()].drop(
        columns=["linked", "acrocentric"]
    )
    summary = [
        Headline("cells", "Cells", sum(map(len, cells.values()))),
        Headline("phased", "Phased", phased),
        Headline("pairs", "Pairs tested", len(links)),
        Headline("translocations", "Linked chromosome pairs", len(strongest)),
        Headline("recurrent_switches", "Recurrent switches", len(sites)),
    ]
    methods = (
        "Co-segregation of template strands was tested between pieces of different chromosomes, by an exact binomial "
        "test for single strands and a t test of Pearson's correlation otherwise, at a false discovery rate "
        f"(Benjamini-Hochberg) of {max_q:g}."
    )
    if shuffled := [threshold for threshold in thresholds.values() if threshold is not None]:
        methods += " Watson fractions of 10 Mb blocks were judged by a 5% family-wise threshold from shuffled cells."
        summary.append(Headline("threshold", "Family-wise threshold of r", max(shuffled)))
    strands = units.select(["sample", "unit", "chrom", "watson"])
    tables = [
        Table(
            "translocations",
            "Translocations",
            "The strongest link between each two linked chromosomes.",
            strongest,
            LINK_COLUMNS,
        ),
        Table("links", "Links", "Every pair of pieces that was tested, strongest first.", links, LINK_COLUMNS),
        Table(
            "recurrent_switches",
            "Recurrent switches",
            "Where many cells change state: the likely breakpoints.",
            sites[list(RECURRENT_COLUMNS)],
            RECURRENT_COLUMNS,
        ),
        Table("units", "Pieces", "The pieces that were compared.", units.drop_columns("watson"), UNIT_COLUMNS),
        Table("strands", "Strands", "Each piece in each cell.", strands, UNIT_COLUMNS, detail=True),
    ]
    return Result.create(
        summary=summary, tables=tables, methods=methods, details={"cells": cells, "thresholds": thresholds}
    )


def _is_extra(names: "pd.Series[str]", units: pa.Table) -> "pd.Series[bool]":
    kinds = zip(units["unit"].to_pylist(), units["kind"].to_pylist(), strict=True)
    return names.isin([name for name, kind in kinds if kind == "extra copy"])
