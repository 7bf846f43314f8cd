"""How the splicing inputs are understood, from the start of a few files."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from strandline.analyses.splicing.inputs import Junctions
from strandline.analyses.splicing.reading.gene_models import read_gene_models
from strandline.analyses.splicing.reading.junction_bed import read_junction_bed
from strandline.analyses.splicing.reading.junction_counts import Chromosomes
from strandline.analyses.splicing.reading.junction_files import JunctionFile, sort_files
from strandline.analyses.splicing.reading.junction_star import read_star, solo_barcodes
from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.analyses.splicing.reading.study import SheetChoices, lay_out, read_sheet
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.formats.alignments import open_alignments
from strandline.inputs.annotation import Annotation
from strandline.inputs.groups import GROUP_NAMES, Groups
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_SHOWN = 8


def preview(
    junctions: Junctions,
    annotation: Annotation,
    groups: Groups | None,
    group_by: str | None,
    pool_by: str | None,
    id_column: str | None,
    keep: list[str] | None,
) -> Preview:
    files = sort_files(junctions.files, ColumnNames())
    chroms = Chromosomes()
    for file in files[:_SHOWN]:
        chroms.find(_chromosomes(file), add=True)
    models = read_gene_models(annotation.file, most_blocks=1)
    if chroms.names and (chroms.find(models.chroms) < 0).all():
        message = (
            f"The annotation starts with {listing(models.chroms, 3)}, the junctions with {listing(chroms.names, 3)}."
        )
        notify("chromosomes-differ", f"{message} Check that they are for the same genome.", level="warning")
    kinds = Counter(file.kind for file in files)
    seen = Preview(
        summary=[
            Headline("files", "Junction files", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())),
            Headline("chromosomes", "Chromosome names", listing(chroms.names, 3) or "none yet"),
            Headline("annotation", "Annotation", "GFF3" if models.gff3 else "GTF"),
        ]
    )
    if "STARsolo" in kinds and pool_by is None:
        cure = "Add a sheet of barcodes, and choose" if groups is None else "Choose"
        message = f"Single droplet cells seldom have enough reads. {cure} a column to pool by."
        notify("cells-not-pooled", message, level="warning")
    samples = [(name, file) for file in files for name in _samples(file)]
    if groups is not None:
        _add_sheet(seen, groups, SheetChoices(group_by, pool_by, id_column, keep), samples, whole=_all_named(files))
    elif samples:
        rows = pd.DataFrame([(name, file.source.name) for name, file in samples[:_SHOWN]], columns=["Sample", "File"])
        seen.tables.append(PreviewTable.of("sample_names", f"The first of {counted(len(samples), 'sample')}", rows))
    return seen


def _all_named(files: Iterable[JunctionFile]) -> bool:
    return all(file.sample is not None for file in files)


def _chromosomes(file: JunctionFile) -> list[str]:
    if file.kind == "alignments":
        with open_alignments(file.source) as alignments:
            return list(alignments.references)
    if file.kind == "table":
        blocks = read_junction_table(file.source, ColumnNames())
    else:
        blocks = (read_junction_bed if file.kind == "BED12" else read_star)(
            file.solo.features if file.solo else file.source
        )
    return [name for rows in islice(blocks, 1) for name in rows.chroms]


def _samples(file: JunctionFile) -> list[str]:
    """A long table's samples are known only when all of it is read."""
    if file.solo and file.solo.barcodes.path.stat().st_size < 2_000_000:
        return [file.solo.prefix + name for name in solo_barcodes(file.solo.barcodes).to_pylist()]
    return [] if file.sample is None else [file.sample]


def _add_sheet(
    seen: Preview, groups: Groups, choices: SheetChoices, samples: list[tuple[str, JunctionFile]], *, whole: bool
) -> None:
    names, origins = [name for name, _ in samples], [file for _, file in samples]
    sheet = read_sheet(groups, choices, names, origins)
    seen.choices = {
        "group_by": sheet.columns,
        "pool_by": sheet.columns,
        "id_column": list(filter(None, sheet.table.header)),
    }
    column = sheet.role("group_by", choices.group_by, GROUP_NAMES, required=not choices.pool_by and bool(sheet.columns))
    if column is None:
        return
    seen.proposals = {"group_by": sheet.table.header[column]}
    design = lay_out(groups, choices, names, origins) if whole else None
    labels = np.array(design.groups if design else sheet.labels(column), object)
    sizes = Counter(np.where(labels == "", "(no group)", labels))
    unit = "Rows of the sheet" if design is None else "Pools" if design.pooled else "Samples"
    rows = pd.DataFrame(list(islice(sizes.items(), 50)), columns=["Group", unit])
    seen.tables.append(PreviewTable.of("group_sizes", "Groups", rows))
