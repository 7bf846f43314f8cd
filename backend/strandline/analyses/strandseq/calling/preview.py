"""How the cells were understood, from the files' headers or the top of the table."""

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.pipeline import haplotags_need_variants
from strandline.analyses.strandseq.inputs import (
    CallOptions,
    CellFiles,
    CellList,
    CellOptions,
    Cells,
    ComparisonOptions,
    NormalisationTrack,
    PhaseOptions,
    Variants,
)
from strandline.analyses.strandseq.reading.cells import are_reads
from strandline.analyses.strandseq.reading.conditions import read_conditions
from strandline.analyses.strandseq.reading.count_table import Layout, sample_name
from strandline.analyses.strandseq.study.fitting import needs_reads
from strandline.analyses.strandseq.study.preview import ROWS_SHOWN, preview_of_reads
from strandline.formats.tables.table import read_table
from strandline.inputs.groups import Groups
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_ROWS_READ = 200


def preview(
    cells: Cells,
    track: NormalisationTrack | None,
    variants: Variants | None,
    include: CellList | None,
    groups: Groups | None,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    comparison: ComparisonOptions,
) -> Preview:
    if calling.haplotag and not variants:
        raise haplotags_need_variants()
    named: pd.DataFrame | None
    if are_reads(cells):
        seen, named = preview_of_reads(CellFiles(cells, track, variants=variants, include=include), reading, phasing)
    elif variants:
        raise needs_reads()
    elif cells.result is not None:
        seen = Preview(summary=cells.result.manifest.headlines[:1])
        named = cells.result.table("cells", ["sample", "cell"]).rename(columns=str.capitalize)
    else:
        seen, named = _of_table(cells)
    # The top of a long table does not name all cells, so there the sheet is checked when the run starts.
    if groups and named is not None:
        files = list(named.get("File", []))
        conditions = read_conditions(groups, list(named["Sample"]), list(named["Cell"]), files, comparison)
        sizes = np.bincount(conditions.group[conditions.group >= 0])
        seen.tables.append(
            PreviewTable.of("sizes", "Groups", pd.DataFrame({"Group": conditions.names, "Cells": sizes}))
        )
        seen.choices["baseline"] = conditions.names
        seen.proposals |= {"group_by": conditions.column, "baseline": conditions.names[0]}
    return seen


def _of_table(cells: Cells) -> tuple[Preview, pd.DataFrame | None]:
    source = cells.files[0] if cells.files else cells.loaded
    table = read_table(source, max_rows=_ROWS_READ)
    layout = Layout.of(table)
    columns = {"Chromosome": layout.chrom, "Start": layout.start, "End": layout.end, "Sample": layout.sample}
    columns |= {"Cell": layout.cell, "Crick reads": layout.crick[0], "Watson reads": layout.watson[0]}
    shown = pd.DataFrame({title: table.text(at) for title, at in columns.items() if at is not None})
    summary = [Headline("layout", "Count table", "two columns per cell" if layout.cells else "a row per cell and bin")]
    if layout.cells:
        summary.append(Headline("cells", "Cells", len(layout.cells)))
    widths = pd.Series(table.numbers(layout.end) - table.numbers(layout.start)).dropna()
    if len(widths):
        summary.append(Headline("bin_size", "Bin size", int(widths.median())))
    title = f"The first rows of {layout.cells[0]}" if layout.cells else "The first rows"
    named = pd.DataFrame({"Cell": layout.cells, "Sample": sample_name(source)})
    seen = Preview(summary=summary, tables=[PreviewTable.of("rows", title, shown.head(ROWS_SHOWN))])
    return seen, named if layout.cells and len(cells.files) <= 1 else None
