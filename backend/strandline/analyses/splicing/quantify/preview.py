"""How the splicing inputs are understood, from the start of a few files."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from strandline.analyses.splicing.inputs import Counting, Junctions, StudyOptions
from strandline.analyses.splicing.quantify.sources import junction_files
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.junction_bed import read_junction_bed
from strandline.analyses.splicing.reading.junction_files import JunctionFile
from strandline.analyses.splicing.reading.junction_matrix import id_column, sample_columns
from strandline.analyses.splicing.reading.junction_star import read_star, solo_barcodes
from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.analyses.splicing.reading.study import foreseen, lay_out
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.formats.alignments import read_header
from strandline.formats.tables.table import read_head
from strandline.genome.sequences import Sequences
from strandline.inputs.annotation import Annotation
from strandline.inputs.groups import Groups
from strandline.inputs.samples import whole_sheet
from strandline.inputs.sheet_table import number_columns
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_SHOWN = 8


def preview(
    junctions: Junctions, annotation: Annotation | None, groups: Groups | None, study: StudyOptions, counting: Counting
) -> Preview:
    files = junction_files(junctions, groups, counting)
    chroms = Sequences()
    for file in files[:_SHOWN]:
        chroms.match(_chromosomes(file), add=True)
    models = read_gene_models(annotation.file, most_blocks=1) if annotation else None
    if models and chroms.names and (chroms.match(models.chroms) < 0).all():
        message = (
            f"The annotation starts with {listing(models.chroms, 3)}, the junctions with {listing(chroms.names, 3)}."
        )
        notify("chromosomes-differ", f"{message} Check that they are for the same genome.", level="warning")
    kinds = Counter("droplet alignments" if file.tags else file.kind for file in files)
    described = "none: clusters only" if models is None else "GFF3" if models.gff3 else "GTF"
    seen = Preview(
        summary=[
            Headline("files", "Junction files", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())),
            Headline("chromosomes", "Chromosome names", listing(chroms.names, 3) or "none yet"),
            Headline("annotation", "Annotation", described),
        ]
    )
    if any(file.holds_barcodes for file in files) and study.pool_by is None:
        cure = "Add a sheet of barcodes, and choose" if groups is None else "Choose"
        message = f"Single droplet cells seldom have enough reads for a Psi. {cure} a column to pool by."
        notify("cells-not-pooled", message, level="warning")
    samples = [(name, file) for file in files for name in _samples(file)]
    compared = groups is not None and _add_sheet(seen, groups, study, files, samples)
    if groups is None and samples:
        rows = pd.DataFrame([(name, file.source.name) for name, file in samples[:_SHOWN]], columns=["Sample", "File"])
        seen.tables.append(PreviewTable.of("sample_names", f"The first of {counted(len(samples), 'sample')}", rows))
    if not compared:
        seen.obstacles["voyages"] = "Voyages lead from one group to another. Add a sheet with at least two groups."
    if groups is None or not number_columns(whole_sheet(groups)):
        seen.obstacles["splicing-trends"] = "A trend needs a sheet with each cell's pseudotime or place on a map."
    return seen


def _chromosomes(file: JunctionFile) -> list[str]:
    if file.kind == "alignments":
        return list(read_header(file.source).lengths)
    if file.kind == "matrix":
        head = read_head(file.source)
        return list(
            dict.fromkeys(name.split(":")[0] for name in head.text(id_column(head) or 0) if name.count(":") > 1)
        )
    if file.kind == "table":
        blocks = read_junction_table(file.source, ColumnNames())
    else:
        blocks = (read_junction_bed if file.kind == "BED" else read_star)(
            file.solo.features if file.solo else file.source
        )
    return [name for rows in islice(blocks, 1) for name in rows.chroms]


def _samples(file: JunctionFile) -> list[str]:
    """Those of a long table, or of a droplet BAM file, are known only when all of it is read."""
    if file.solo and file.solo.barcodes.path.stat().st_size < 2_000_000:
        return [file.solo.prefix + name for name in solo_barcodes(file.solo.barcodes).to_pylist()]
    if file.kind == "matrix":
        head = read_head(file.source)
        return [head.header[column] for column in sample_columns(head)]
    return [] if file.sample is None else [file.sample]


def _add_sheet(
    seen: Preview,
    groups: Groups,
    options: StudyOptions,
    files: list[JunctionFile],
    samples: list[tuple[str, JunctionFile]],
) -> bool:
    """Whether there are groups to compare. Samples that cannot be known yet are taken from the sheet."""
    whole = all(file.sample is not None or file.kind == "matrix" for file in files)
    if whole:
        study = lay_out(groups, options, [name for name, _ in samples], [file for _, file in samples])
    else:
        study = foreseen(groups, options, files, [name for name, _ in samples])[1]
    assert study.samples.sheet
    columns = study.samples.columns
    seen.choices = dict.fromkeys(("group_by", "pool_by", "adjust_for"), columns)
    seen.choices |= {
        "adjust_for": [*columns, "none"],
        "id_column": list(filter(None, study.samples.sheet.table.header)),
    }
    if study.groups is None:
        return False
    study.design(options)
    seen.proposals = {"group_by": study.groups.column}
    sizes = Counter(np.where(study.groups.codes < 0, "(no group)", study.groups.labels))
    unit = "Pools" if study.pooled else "Samples" if whole else "Rows of the sheet"
    seen.tables.append(
        PreviewTable.of("group_sizes", "Groups", pd.DataFrame(list(islice(sizes.items(), 50)), columns=["Group", unit]))
    )
    return len(study.groups.order) > 1
