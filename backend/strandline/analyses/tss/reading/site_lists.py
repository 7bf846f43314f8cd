"""Lists of start sites: TSSpredator's MasterTable, GFF, BED, or a table with a position and a strand."""

import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import BoolArray, FloatArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.bed import bed_intervals, coordinates, preamble_lines
from strandline.formats.gff import read_features
from strandline.formats.tables import workbook as spreadsheet
from strandline.formats.tables.table import TextTable, name_key, read_table
from strandline.formats.tables.words import CHROMOSOME_HEADINGS, STRANDS
from strandline.formats.text import read_lines

PLACE = ["replicon", "position", "strand"]
MAX_CONDITIONS = 500
_REPLICON = ("replicon", *CHROMOSOME_HEADINGS)
_REPLICON_AT_A_PINCH = ("accession", "genome", "sequence id", "reference")
_POSITION = ("position", "pos", "tss position", "tss pos", "coordinate", "tss coordinate", "tss", "location")
_HEIGHT = ("height", "step height", "starts per million", "starts", "reads", "count", "coverage", "score")
_CLASS = ("class", "classes", "type", "tss type", "tss class")
_SITE_TYPES = {"tss", "transcriptionstartsite", "so0000315"}
_GFF_LINE = re.compile(r"[^\t]+\t[^\t]*\t[^\t]*[a-zA-Z][^\t]*\t\d+\t\d+\t[^\t]*\t[-+.?]\t[.012]\t")


@dataclass(frozen=True)
class ListedSites:
    """Distinct sites in the file's order."""

    source: str
    sites: pd.DataFrame
    """replicon (empty if the file names none), position (1-based), strand and line (0 if there is none).

    Where the list gives classes, also `listed_primary`.
    """
    conditions: list[str]
    heights: FloatArray
    """Shape (sites, conditions). NaN where the list gives none."""
    detected: BoolArray
    """Shape (sites, conditions)."""


def read_sites(source: Source | pd.DataFrame) -> ListedSites:
    if isinstance(source, pd.DataFrame):
        return _from_table(read_table(source))
    if not spreadsheet.is_workbook(source):
        first = next((line for line in islice(read_lines(source), 10_000) if line.strip() and line[0] != "#"), "")
        if _GFF_LINE.match(first):
            return _from_gff(source)
    skipped = preamble_lines(source)
    top = read_table(source, header=False, skip_lines=skipped, max_rows=1)
    if len(top.header) >= 3 and len(top) and all(cell.removesuffix(".0").isdigit() for cell in top.text([1, 2])[0]):
        return _from_bed(read_table(source, header=False, skip_lines=skipped))
    table = read_table(source, skip_lines=skipped)
    if table.matches("SuperPos") and table.matches("detected"):
        return _from_master_table(table)
    return _from_bed(table) if table.matches("chromStart") else _from_table(table)


def table_places(table: TextTable) -> tuple[pd.DataFrame, set[int]]:
    """Each row's replicon, position, strand and line, and the columns that gave them."""
    strand = table.require("strand", "tss strand", "direction", "orientation")
    strands = _strands(table, strand)
    if table.find(*_POSITION) is None and table.find("start") is not None:
        starts = coordinates(table, table.require("start"), lowest=0)
        if (end := table.find("end", "stop")) is not None and np.any(coordinates(table, end, lowest=0) != starts):
            raise table.error(
                "The columns start and end differ, and a table does not say whether it counts from 0 or 1.",
                code="ambiguous-coordinates",
                hint="Add a column 'position' with the first transcribed base, counted from 1. If this is BED, "
                "remove the header.",
            )
    position, named = table.require(*_POSITION, "start"), table.find(*_REPLICON, *_REPLICON_AT_A_PINCH)
    replicons, positions = "" if named is None else table.text(named), coordinates(table, position, lowest=1)
    rows = pd.DataFrame({"replicon": replicons, "position": positions, "strand": strands, "line": table.lines})
    return _spelled_alike(rows), {strand, position, *([] if named is None else [named])}


def _spelled_alike(rows: pd.DataFrame) -> pd.DataFrame:
    """A replicon that was typed in two letter cases is one replicon, under its commoner spelling."""
    spellings = {name.casefold(): name for name in rows["replicon"].value_counts().index[::-1]}
    return rows.assign(replicon=rows["replicon"].astype(str).str.casefold().map(spellings))


def _from_table(table: TextTable) -> ListedSites:
    rows, height = table_places(table)[0], table.find(*_HEIGHT)
    if classes := table.matches(*_CLASS):
        rows["listed_primary"] = _names_primary(pd.Series(table.text(classes[0])))
    return _distinct(table.source, rows, np.nan if height is None else table.numbers(height))


def _from_bed(table: TextTable) -> ListedSites:
    rows = bed_intervals(table).rename(columns={"chrom": "replicon"})
    if len(table.header) < 6:
        hint = "Give BED with six columns, or a table with the header: replicon, position, strand."
        raise table.error("This BED file has no strand column.", code="bad-strand", row=0, hint=hint)
    if len(empty := np.flatnonzero(rows["start"] == rows["end"])):
        raise table.error(
            "This interval holds no base: its start and end are equal.",
            code="ambiguous-coordinates",
            row=int(empty[0]),
            hint="In BED, the site at position 100 runs from 99 to 100.",
        )
    rows = rows.assign(start=rows["start"] + 1, strand=_strands(table, 5))
    return _distinct(table.source, _five_prime_ends(table.source, rows), table.numbers(4))


def _from_gff(source: Source) -> ListedSites:
    rows = read_features(source, keys=("height", "score", "class")).rename(columns={"sequence": "replicon"})
    # ANNOgesic's attribute is named like the column of feature types.
    rows["listed_primary"] = _names_primary(rows["class"] + read_features(source, keys=["type"])["type"])
    lines = dict(enumerate(islice(read_lines(source), rows["line"].max()), 1))
    sixth = pd.Series([(lines[line].split("\t")[5:] or [""])[0] for line in rows["line"]])
    given = [rows["height"], sixth, rows["score"]]
    heights = [pd.to_numeric(column, errors="coerce") for column in given]
    rows["height"] = next((column for column in heights if column.notna().any()), np.nan)
    is_site = rows["type"].map(name_key).isin(_SITE_TYPES)
    if is_site.any() and not is_site.all():
        others = counted(int((~is_site).sum()), "feature")
        notify("other-features", f"{source.name}: kept the TSS features and left out {others} of other types.")
        rows = rows[is_site]
    elif not is_site.any() and rows["type"].isin(["gene", "CDS"]).any() and (rows["end"] > rows["start"] + 50).any():
        raise InputError(
            f"This file holds {listing(rows['type'].unique())} features, and no start sites.",
            code="not-a-site-list",
            source=source.name,
            hint="Give genes as the annotation. Start sites have the type TSS.",
        )
    if len(unknown := rows["line"][rows["strand"] == "."]):
        hint = "Write + or - for each site."
        raise InputError(
            "This site has no strand.", code="bad-strand", source=source.name, line=min(unknown), hint=hint
        )
    return _distinct(source.name, _five_prime_ends(source.name, rows), rows["height"].to_numpy(float))


def _names_primary(classes: "pd.Series[str]") -> "pd.Series[bool]":
    return classes.str.contains("primary", case=False)


def _five_prime_ends(source: str, rows: pd.DataFrame) -> pd.DataFrame:
    if wide := int((rows["end"] > rows["start"]).sum()):
        message = f"{source}: took the 5′ end of {counted(wide, 'interval')} longer than one base as the site."
        notify("wide-sites", message, count=wide, level="warning")
    return rows.assign(position=np.where(rows["strand"] == "+", rows["start"], rows["end"]))


def _from_master_table(table: TextTable) -> ListedSites:
    """A call is a row that is both detected and enriched."""
    called = (table.numbers(table.require("detected")) == 1) & (table.numbers(table.require("enriched")) == 1)
    conditions, condition = _master_conditions(table)
    table, condition = table.take(np.flatnonzero(called)), condition[called]
    contig = table.find("contigID")
    # With several replicons, Pos runs over all of them joined.
    replicon = "" if contig is None else [name.rstrip("|").rpartition("|")[2] for name in table.text(contig)]
    position = coordinates(table, table.require(*(["Pos"] if contig is None else ["contigPos", "Pos"])), lowest=1)
    strand = _strands(table, table.require("Strand", "SuperStrand"))
    rows = pd.DataFrame({"replicon": replicon, "position": position, "strand": strand, "line": table.lines})
    cells = pc.replace_substring_regex(table.cells, r"^>|^Infinity$", "")
    heights = replace(table, cells=cells).numbers(table.require("stepHeight"))
    return _distinct(table.source, rows, heights, conditions, condition)


def _master_conditions(table: TextTable) -> tuple[list[str], np.ndarray]:
    """Conditions may share a name; each site's rows then give them in order, once for each class."""
    names = table.text(table.require("Condition", "Genome"))
    site = [table.require("SuperPos"), table.require("SuperStrand")]
    classes = [table.find(name) for name in ("Locus_tag", "Primary", "Secondary", "Internal", "Antisense")]
    keys = pd.DataFrame(table.text([*site, *filter(None, classes)])).assign(name=names)
    turn = keys.groupby(list(keys), sort=False).cumcount()
    shared = turn.groupby(names).transform("max") > 0
    number, conditions = pd.factorize(keys["name"].where(~shared, keys["name"] + " " + (turn + 1).astype(str)))
    return list(conditions), number


def _strands(table: TextTable, column: int) -> TextArray:
    spelled = pc.index_in(pc.utf8_lower(table.arrow(column)), pa.array(list(STRANDS), pa.large_string()))
    if spelled.null_count:
        row = pc.index(spelled.is_null(), True).as_py()
        found = clipped(table.text(column)[row])
        raise table.error(f"The strand is {found!r}.", code="bad-strand", row=row, hint="Write + or - for each site.")
    strands: TextArray = np.array(list(STRANDS.values()), dtype=object)[spelled.to_numpy()]
    return strands


def _distinct(
    source: str,
    rows: pd.DataFrame,
    height: FloatArray | float,
    conditions: list[str] | None = None,
    condition: np.ndarray | int = 0,
) -> ListedSites:
    if rows.empty:
        raise InputError("This list holds no start sites.", code="empty-file", source=source, hint="Check the export.")
    rows = _spelled_alike(rows)
    site = rows.groupby(PLACE, sort=False).ngroup().to_numpy()
    sites = rows.drop_duplicates(PLACE)[[*PLACE, "line"]].reset_index(drop=True)
    if "listed_primary" in rows and rows["listed_primary"].any():
        sites["listed_primary"] = rows["listed_primary"].groupby(site).any()
    if conditions is None and (repeats := len(rows) - len(sites)):
        notify("repeated-sites", f"{source}: joined {counted(repeats, 'row')} that repeat a site.", count=repeats)
    conditions = conditions or ["all"]
    if len(conditions) > MAX_CONDITIONS:
        message, hint = f"This list has over {MAX_CONDITIONS} conditions.", "Check the column that names them."
        raise InputError(message, code="too-many-conditions", source=source, hint=hint)
    heights = np.full((len(sites), len(conditions)), np.nan)
    detected = np.zeros(heights.shape, bool)
    np.fmax.at(heights, (site, np.asarray(condition)), height)
    detected[site, condition] = True
    return ListedSites(source, sites, conditions, heights, detected)
