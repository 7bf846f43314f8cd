"""How the cells' files of reads were understood, from their headers."""

import pandas as pd

from strandline.analyses.strandseq.inputs import CellFiles, CellOptions, PhaseOptions
from strandline.analyses.strandseq.reading.bed_reads import is_bed
from strandline.analyses.strandseq.reading.cell_list import file_stem
from strandline.analyses.strandseq.reading.cells import Alignments
from strandline.analyses.strandseq.reading.snvs import sample_columns
from strandline.analyses.strandseq.reading.track import read_track
from strandline.analyses.strandseq.study.fitting import needs_reads, tiling
from strandline.formats.vcf import VcfReader
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

ROWS_SHOWN = 12


def preview_of_reads(
    files: CellFiles, reading: CellOptions, phasing: PhaseOptions, *, people: bool = False
) -> tuple[Preview, pd.DataFrame | None]:
    """With `File Cell Sample` for every cell; None for BED files, which have no header to read quickly."""
    if is_bed(files.cells.files[0]):
        if files.variants:
            raise needs_reads()
        names = [file.name for file in files.cells.files[:ROWS_SHOWN]]
        first = PreviewTable.of(
            "names", "The first cells", pd.DataFrame({"File": names, "Cell": map(file_stem, names)})
        )
        return Preview(summary=[Headline("cells", "Cells", len(files.cells.files))], tables=[first]), None
    cells = Alignments(
        files.cells, files.include, samples=reading.samples, chromosomes=reading.chromosomes, people=people
    )
    track = read_track(files.track.source) if files.track else None
    bins, size = tiling(cells, reading, track)
    if track:
        track.on(bins)
    choices = {"chromosomes": list(cells.headers[0].lengths)[:200]}
    if files.variants:
        reader = VcfReader(files.variants.file)
        sample_columns(reader, phasing.variant_sample, cells.roster.samples)
        choices["variant_sample"] = reader.samples[:200]
    names = [header.source.file_name for header in cells.headers]
    named = pd.DataFrame({"File": names, "Cell": cells.roster.cells, "Sample": cells.roster.samples})
    summary = [
        Headline("cells", "Cells", len(named)),
        Headline("samples", "Samples", named["Sample"].nunique()),
        Headline("chromosomes", "Chromosomes", len(cells.lengths)),
        Headline("bin_size", "Bin size", size),
    ]
    first = PreviewTable.of("names", "The first cells", named.head(ROWS_SHOWN))
    return Preview(summary=summary, tables=[first], choices=choices, proposals={"bin_size": size}), named
