"""Sort a heap of files into samples: which format each has, and which sample it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from strandline.analyses.splicing.reading.junction_alignments import Tags
from strandline.analyses.splicing.reading.junction_matrix import id_column
from strandline.analyses.splicing.reading.junction_star import SoloRun
from strandline.analyses.splicing.reading.junction_table import ColumnNames, table_columns
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices, notify
from strandline.formats.tables.table import read_table
from strandline.formats.text import open_bytes

Kind = Literal["STAR", "BED", "alignments", "table", "matrix", "STARsolo"]

_BY_SUFFIX: dict[str, Kind] = {
    ".bed": "BED", ".junc": "BED", ".bam": "alignments", ".sam": "alignments", ".cram": "alignments",
}  # fmt: skip
_BY_CONTENT: dict[Kind, re.Pattern[bytes]] = {
    # In a matrix of eight samples, the first field is a whole junction.
    "STAR": re.compile(rb"^(?!\S*[:_]\d+[-:_]\d+[:\s\"])\S+(?:[ \t]+\d+){8}\s*$", re.MULTILINE),
    "BED": re.compile(rb"^\S+\t\d+\t\d+\t(?:(?:[^\t\n]*\t){6}2\t\d+,\d+|[^\t\n]*\t\d+\t[-+.?]\r?$)", re.MULTILINE),
    "alignments": re.compile(rb"\A(?:BAM\x01|CRAM[\x02-\x04]|@(?:HD|SQ)\t)"),
}
_STAR_ENDING = re.compile(
    r"(?:SJ\.out\.tab|Aligned\.(?:sortedByCoord\.)?out\.(?:\w+\.)*(?:[bs]am|cram)|^junctions\.bed"
    r"|^(?:accepted_hits|possorted_genome_bam|sample_alignments)\.bam)$",
    re.IGNORECASE,
)
_STAR_EXTRAS = re.compile(
    r"(?:Log\.(?:\w+\.)?out|ReadsPerGene\.out\.tab|Chimeric\.out\.\w+|toTranscriptome\.out\.bam|out\.mate[12])$"
    r"|_STAR(?:pass1|genome|tmp)/|Solo\.out/|(?:^|/)(?:(?:insertions|deletions)\.bed|unmapped\.bam)$"
)
_PROCESSING = re.compile(r"(?:\.(?:sort|sorted|markdup|md|dedup|rmdup|filtered|junctions))+$", re.IGNORECASE)


@dataclass(frozen=True)
class JunctionFile:
    source: Source
    kind: Kind
    sample: str | None = None
    """None for a file that names its own samples."""
    solo: SoloRun | None = None
    tags: Tags | None = None
    """Of alignments from droplets."""

    @property
    def holds_barcodes(self) -> bool:
        return self.kind == "STARsolo" or bool(self.tags and self.tags.apart)

    @property
    def counts_molecules(self) -> bool:
        return self.kind == "STARsolo" or bool(self.tags and self.tags.umi)


def sort_files(sources: Sequence[Source], names: ColumnNames) -> list[JunctionFile]:
    """What a folder holds besides junctions is left out with a notice; a file given by itself must be readable."""
    files, rest = _solo_runs(sources)
    extras, foreign = [], []
    for source in rest:
        if _STAR_EXTRAS.search(source.name) and len(sources) > 1:
            extras.append(source)
        elif kind := _kind(source, names, lenient="/" in source.name and len(sources) > 1):
            files.append(JunctionFile(source, kind, None if kind in ("table", "matrix") else sample_name(source)))
        else:
            foreign.append(source)
    counted_runs = {_run_prefix(file) for file in files if file.kind != "alignments"} - {None}
    extras += [file.source for file in files if file.kind == "alignments" and _run_prefix(file) in counted_runs]
    skipped = set(extras)
    files = [file for file in files if file.source not in skipped]
    if not files:
        raise _not_junctions((foreign or extras)[0])
    if extras:
        message = f"Left out {counted(len(extras), 'other file')} of the aligner's: {listing(s.name for s in extras)}."
        notify("star-extras", message, count=len(extras))
    if foreign:
        message = f"Left out {counted(len(foreign), 'file')} without junctions: {listing(s.name for s in foreign)}."
        notify("not-junction-files", message, count=len(foreign), level="warning")
    files = _named_by_outer_folders(files)
    _refuse_repeats(files)
    return files


def sample_name(source: Source) -> str:
    """The file name before its format's ending or, if that leaves nothing, the folder's name."""
    name, folder = _own_name(source), PurePosixPath(source.name).parent.name
    if not (name or folder) and source.path.name == source.file_name:
        folder = source.path.absolute().parent.name
    return name or folder or source.plain_name


def _own_name(source: Source) -> str:
    ending = _STAR_ENDING.search(source.plain_name)
    return source.plain_name[: ending.start()].rstrip(".") if ending else PurePosixPath(source.plain_name).stem


def _named_by_outer_folders(files: list[JunctionFile]) -> list[JunctionFile]:
    """In ``a/star/SJ.out.tab`` and ``b/star/SJ.out.tab``, the innermost folder that differs names the sample."""
    nameless = [file for file in files if file.sample is not None and not _own_name(file.source)]
    if len({(file.sample, file.kind) for file in nameless}) != 1:
        return files
    levels = zip(*(PurePosixPath(file.source.name).parent.parts[::-1] for file in nameless), strict=False)
    if not (names := next((level for level in levels if len(set(level)) > 1), None)):
        return files
    message = f"The folder {nameless[0].sample} repeats, so those above it name the samples: {listing(names)}."
    notify("samples-named-by-folders", message, count=len(names))
    renamed = {file: replace(file, sample=name) for file, name in zip(nameless, names, strict=True)}
    return [renamed.get(file, file) for file in files]


def repeated_sample(sample: str, first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} both hold the sample {clipped(sample)!r}.",
        code="repeated-sample",
        hint="Remove or rename one. To add up lanes of one sample, name them apart and use the pool-by option.",
    )


def _refuse_repeats(files: Sequence[JunctionFile]) -> None:
    """``a.sorted.bam`` beside ``a.bam`` or ``a_SJ.out.tab`` holds the same reads, and must not pass for a replicate."""
    seen: dict[str, JunctionFile] = {}
    for file in files:
        if file.sample is not None:
            sample = (file.sample if file.kind == "STAR" else _PROCESSING.sub("", file.sample)).rstrip("_")
            if seen.setdefault(sample, file) is not file:
                raise repeated_sample(sample, seen[sample].source.name, file.source.name)


def _run_prefix(file: JunctionFile) -> str | None:
    """What the paths of all files start with that one run of STAR or TopHat wrote."""
    source = file.source
    if file.solo:
        prefix, found, _ = source.name.rpartition("Solo.out/")
        if found:
            return prefix
        source = file.solo.features
    ending = _STAR_ENDING.search(source.plain_name)
    return source.name.removesuffix(source.file_name) + source.plain_name[: ending.start()] if ending else None


def _is_star_table(source: Source) -> bool:
    return source.plain_name.lower().endswith("sj.out.tab")


def _start(source: Source) -> bytes:
    with open_bytes(source) as stream:
        return stream.read(4096).removeprefix(b"\xef\xbb\xbf")


def _kind(source: Source, names: ColumnNames, *, lenient: bool) -> Kind | None:
    if _is_star_table(source):
        return "STAR"
    start = b"" if _BY_SUFFIX.get(source.suffix) == "alignments" else _start(source)
    for kind, pattern in _BY_CONTENT.items():
        if pattern.search(start):
            return kind
    if source.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[source.suffix]
    if source.suffix == ".tab" and not start.strip():
        return "STAR"
    try:
        with collect_notices():
            if id_column(head := read_table(source, max_rows=1)) is not None and names == ColumnNames():
                return "matrix"
            table_columns(head, names)
    except InputError as error:
        if source.suffix in (".csv", ".tsv", ".xlsx") and not lenient:
            error.hint = f"{error.hint} A table of junction reads needs sample_id, junction_id and reads."
            raise
        if lenient and source.suffix != ".tab":
            return None
        raise _not_junctions(source) from None
    return "table"


def _not_junctions(source: Source) -> InputError:
    return InputError(
        "This is not a file of junction reads.",
        code="not-junctions",
        source=source.name,
        hint="Give STAR's SJ.out.tab, BED from regtools, TopHat or LeafCutter, BAM, SAM, a reads.csv, "
        "a matrix of junctions by samples, or STARsolo's matrix.mtx with its barcodes and features.",
    )


def _solo_runs(sources: Sequence[Source]) -> tuple[list[JunctionFile], list[Source]]:
    """The STARsolo matrices, and the files that are no part of one."""
    by_name = {source.name.removesuffix(source.file_name) + source.plain_name: source for source in sources}
    stems = [name.removesuffix("matrix.mtx") for name in by_name if name.endswith("matrix.mtx")]
    parts = {by_name.get(stem + part) for stem in stems for part in ("matrix.mtx", "barcodes.tsv", "features.tsv")}
    # A whole Solo.out folder holds the matrices of genes too.
    stems = [stem for stem in stems if "SJ" in PurePosixPath(stem).parts] or stems
    totals = [source for source in sources if _is_star_table(source) and "_STARpass1/" not in source.name]
    files = []
    for stem in stems:
        matrix, features = by_name[stem + "matrix.mtx"], by_name.get(stem + "features.tsv")
        if (barcodes := by_name.get(stem + "barcodes.tsv")) is None:
            raise InputError(
                "The matrix came without its barcodes.tsv.",
                code="solo-barcodes-missing",
                source=matrix.name,
                hint="Give the whole folder Solo.out/SJ/raw.",
            )
        parts.add(total := _run_total(stem, totals))
        # A link that was copied without its target is missing, empty, or a line that names the target.
        if features is None or b"\t" not in _start(features):
            features = total
        elif total:
            notify("solo-totals", f"Left out {total.name}, taking it for the totals of the run of {matrix.name}.")
        if features is None:
            raise InputError(
                "The matrix came without its junctions: STARsolo writes features.tsv as a link, which copying loses.",
                code="solo-features-missing",
                source=matrix.name,
                hint="Add the SJ.out.tab of the same run.",
            )
        files.append(JunctionFile(matrix, "STARsolo", solo=SoloRun(matrix, barcodes, features)))
    if len(files) > 1:
        files = [
            replace(file, solo=replace(file.solo, prefix=_run_name(stem) + "_"))
            for file, stem in zip(files, stems, strict=True)
            if file.solo
        ]
    return files, [source for source in sources if source not in parts]


def _run_total(stem: str, totals: Sequence[Source]) -> Source | None:
    """The SJ.out.tab of a matrix's run: the one written under the same prefix, or else the only one."""
    prefixes = {source.name[: source.name.lower().rindex("sj.out.tab")]: source for source in totals}
    if fitting := [prefix for prefix in prefixes if stem.startswith(prefix)]:
        return prefixes[max(fitting, key=len)]
    return totals[0] if len(totals) == 1 else None


def _run_name(stem: str) -> str:
    parts = [part.removesuffix("Solo.out").rstrip("._") for part in PurePosixPath(stem).parts]
    return next((part for part in reversed(parts) if part not in ("", "SJ", "raw", "filtered")), "run")
