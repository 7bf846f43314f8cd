"""How the cells were understood, from the files' headers or the top of the table."""

import pandas as pd

from strandline.analyses.strandseq.inputs import (
    CellList,
    CellOptions,
    Cells,
    NormalisationTrack,
    PhaseOptions,
    Variants,
)
from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.reading import cells as cell_files
from strandline.analyses.strandseq.reading.count_table import Layout
from strandline.analyses.strandseq.reading.snvs import sample_column
from strandline.analyses.strandseq.reading.track import read_track
from strandline.analyses.strandseq.study.fitting import needs_reads
from strandline.formats.tables.table import read_table
from strandline.formats.vcf import VcfReader
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_ROWS_READ = 200
_ROWS_SHOWN = 12


def preview(
    cells: Cells,
    track: NormalisationTrack | None,
    variants: Variants | None,
    include: CellList | None,
    reading: CellOptions,
    phasing: PhaseOptions,
) -> Preview:
    if not cell_files.are_alignments(cells):
        if variants:
            raise needs_reads()
        return _of_table(cells) if cells.result is None else Preview(summary=cells.result.manifest.headlines[:1])
    files = cell_files.Alignments(cells, include, samples=reading.samples, chromosomes=reading.chromosomes)
    known = read_track(track.source) if track else None
    size = reading.bin_size or (known.bins.size if known else cell_files.DEFAULT_BIN_SIZE)
    if known:
        known.on(Bins.tiling(files.lengths, size))
    choices = {"chromosomes": list(files.headers[0].lengths)[:200]}
    if variants:
        reader = VcfReader(variants.file)
        sample_column(reader, phasing.variant_sample, files.roster.samples)
        choices["variant_sample"] = reader.samples[:200]
    names = [header.source.name for header in files.headers]
    named = pd.DataFrame({"File": names, "Cell": files.roster.cells, "Sample": files.roster.samples})
    return Preview(
        summary=[
            Headline("cells", "Cells", len(named)),
            Headline("samples", "Samples", named["Sample"].nunique()),
            Headline("chromosomes", "Chromosomes", len(files.lengths)),
            Headline("bin_size", "Bin size", size),
        ],
        tables=[PreviewTable.of("names", "The first cells", named.head(_ROWS_SHOWN))],
        choices=choices,
        proposals={"bin_size": size},
    )


def _of_table(cells: Cells) -> Preview:
    table = read_table(cells.files[0] if cells.files else cells.loaded, max_rows=_ROWS_READ)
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
    return Preview(summary=summary, tables=[PreviewTable.of("rows", title, shown.head(_ROWS_SHOWN))])
