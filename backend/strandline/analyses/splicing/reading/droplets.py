"""Tell alignments from droplets by their tags, and say how they are counted."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from strandline.analyses.splicing.inputs import NO_TAG, Counting
from strandline.analyses.splicing.reading.junction_alignments import Tags
from strandline.analyses.splicing.reading.junction_files import JunctionFile
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.alignments import open_alignments
from strandline.inputs.sheet_table import owner

_LOOKED_AT = 2000


def with_tags(files: Sequence[JunctionFile], counting: Counting, sheet: Sequence[Sequence[str]]) -> list[JunctionFile]:
    """Each barcode of a droplet file becomes a sample, unless the `sheet`, given by columns, lists the files."""
    tagged = {file: tags for file in files if file.kind == "alignments" and (tags := _tags(file, counting))}
    for option, found in (("cell_tag", tagged), ("umi_tag", any(tags.umi for tags in tagged.values()))):
        if not found and (tag := getattr(counting, option)) not in (NO_TAG, getattr(Counting, option)):
            message = f"None of the first {_LOOKED_AT:,} reads of any alignment file has a barcode with the tag {tag}."
            raise InputError(message, code="no-such-tag", field=option, hint="Look at the tags with samtools view.")
    if not tagged:
        return list(files)
    unique_columns = [set(column) for column in sheet if len(set(column)) == len(column)]
    whole = any(
        all(file.sample in column or owner(file.source.file_name, column) for file in tagged)
        for column in unique_columns
    )
    _say_how(tagged, counting, whole=whole)

    def marked(file: JunctionFile) -> JunctionFile:
        tags, prefix = tagged[file], f"{file.sample}_" * (len(tagged) > 1)
        if whole:
            return replace(file, tags=replace(tags, apart=False))
        seen = tuple(prefix + barcode for barcode in tags.seen)
        return replace(file, sample=None, tags=replace(tags, prefix=prefix, seen=seen))

    return [marked(file) if file in tagged else file for file in files]


def _tags(file: JunctionFile, counting: Counting) -> Tags | None:
    if counting.cell_tag == NO_TAG:
        return None
    with open_alignments(file.source) as alignments:
        reads = [read for read in islice(alignments, _LOOKED_AT) if read.has_tag(counting.cell_tag)]
        values = dict.fromkeys(read.get_tag(counting.cell_tag) for read in reads)
        has_umi = counting.umi_tag != NO_TAG and any(read.has_tag(counting.umi_tag) for read in reads)
    barcodes = tuple(value for value in values if isinstance(value, str))
    return Tags(counting.cell_tag, counting.umi_tag if has_umi else None, seen=barcodes) if barcodes else None


def _say_how(tagged: dict[JunctionFile, Tags], counting: Counting, *, whole: bool) -> None:
    samples = "The sheet lists the files, so each is one sample" if whole else "Each barcode is a cell"
    message = (
        f"The reads of {counted(len(tagged), 'file')} have cell barcodes ({counting.cell_tag}). {samples}, counted "
        f"from uniquely mapped reads. To count a file as bulk reads, set cell-tag to {NO_TAG}."
    )
    notify("droplets", message, count=len(tagged))
    if without := [file.source.name for file, tags in tagged.items() if not tags.umi]:
        message = f"Counted reads, not molecules, since no UMI was read in {listing(without)}."
        notify("no-umis", message, count=len(without), level="info" if counting.umi_tag == NO_TAG else "warning")
    if len(without) < len(tagged):
        notify("molecules", f"Each count is a molecule: a distinct barcode and UMI ({counting.umi_tag}).")
