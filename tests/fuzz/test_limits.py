"""The page of limits gives the code's own figures, and a file past one is refused without being read whole."""

import csv
import gzip
import io
import re
import tarfile
from pkgutil import resolve_name

import openpyxl
import pytest

from strandline import InputError
from strandline.formats import archives
from strandline.formats.tables.workbook import read_workbook
from tests.fuzz.files import SAMPLES, zipped
from tests.support import ROOT, written

MASTER_HEADER = "SuperPos,SuperStrand,Genome,detected,enriched,stepHeight,Pos"
CONSTANTS = {
    "Characters in a line": "formats.text:MAX_LINE_CHARACTERS",
    "Loci in a table of freq": "analyses.haplotypes.reading.frequency_table:MAX_LOCI",
    "Patients × donors": "analyses.haplotypes.imputation.study:MOST_COMPARISONS",
    "People × loci in a": "analyses.haplotypes.populations.pipeline:MOST_TYPINGS",
    "That × other": "analyses.haplotypes.populations.pipeline:MOST_SHUFFLED",
    "People phased along": "analyses.haplotypes.phase.preview:MOST_PEOPLE",
    "Columns of a table": "formats.tables.rows:MAX_COLUMNS",
    "Comments and empty lines": "formats.tables.rows:MAX_PREAMBLE_LINES",
    "Bytes of a workbook": "formats.tables.workbook:MAX_WORKBOOK_BYTES",
    "Files in a folder": "formats.archives:MAX_FILES",
    "Times its own size": "formats.archives:MAX_EXPANSION",
    "Bytes of an archive": "formats.archives:MAX_EXPANDED_BYTES",
    "Loci in a run": "analyses.haplotypes.reading.genotypes.choice:MAX_LOCI",
    "Alleles at a locus": "analyses.haplotypes.reading.coding:MAX_ALLELES",
    "Readings of one": "analyses.haplotypes.reading.coding:MAX_PHASE_OPTIONS",
    "People that one row": "analyses.haplotypes.reading.genotypes.table:MAX_COUNT",
    "Populations in a table": "analyses.haplotypes.reading.frequency_table:MAX_POPULATIONS",
    "Ways in which one": "analyses.haplotypes.reading.known_alleles:MOST_COMBINATIONS",
    "Lines in one person's": "analyses.haplotypes.reading.genotypes.typers:_MOST_LINES",
    "Residues": "analyses.haplotypes.reading.hla_proteins:_MOST_COLUMNS",
    "Cells that a nearly empty": "formats.tables.workbook:MAX_SPARSE_CELLS",
    "Paired donors": "inputs.study_design:MOST_LEVELS",
    "Reads of one library": "analyses.tss.reading.counts:_MOST_READS",
    "Simulated bases": "analyses.tss.simulation.pipeline:_MOST_BASES",
    "Simulated reads": "analyses.tss.simulation.pipeline:_MOST_READS",
    "Reads in one bin": "analyses.strandseq.reading.count_table:_MOST_READS",
    "Populations of a cohort": "analyses.haplotypes.reading.cohort:MAX_POPULATIONS",
    "People of a population": "analyses.haplotypes.association.plan:MAX_PEOPLE",
    "Categories": "analyses.haplotypes.association.traits:MAX_CATEGORIES",
    "Pairs of loci": "analyses.haplotypes.linkage.pairs:MAX_MULTIALLELIC_PAIRS",
    "Pairs × permutations": "analyses.haplotypes.linkage.pairs:MAX_SHUFFLED_TYPINGS",
    "Loci in a study": "analyses.haplotypes.window_study.preview:MAX_LOCI",
    "A junction's": "analyses.splicing.reading.junctions:MAX_VALUE",
    "Ways in which junctions": "analyses.splicing.model.sites:MAX_LOCUS_PAIRS",
    "Such ways": "analyses.splicing.model.sites:MAX_PAIRS",
    "Samples or pools": "analyses.splicing.model.matrix:MAX_SAMPLES",
    "Pairs of groups in": "analyses.splicing.reading.study:MAX_COMPARISONS",
    "Events × samples": "analyses.splicing.quantify.pipeline:MAX_VALUES",
    "Events × groups": "analyses.distributions.survey.describe:MOST_ROWS",
    "Groups of cells": "analyses.distributions.reading.psi_groups:MOST_GROUPS",
    "Dimensions of a map": "analyses.distributions.reading.psi_sources:MOST_DIMENSIONS",
    "Comparisons": "analyses.distributions.voyages.pairs:MOST_COMPARISONS",
    "Bases in the genome": "formats.coverage:MOST_BASES",
    "Replicons": "formats.coverage:MOST_REPLICONS",
    "Tracks": "analyses.tss.reading.design:MOST_TRACKS",
    "Conditions": "analyses.tss.reading.site_lists:MAX_CONDITIONS",
    "Libraries in a table": "analyses.tss.reading.counts:MOST_LIBRARIES",
    "Pairs of conditions": "analyses.tss.changes.study:MOST_COMPARISONS",
    "Strains": "analyses.tss.reading.strains:MOST_STRAINS",
    "Alignments between": "analyses.tss.strains.pipeline:MOST_ALIGNMENTS",
    "A site's position": "analyses.age.reading.site_names:MAX_POSITION",
    "Ages in a table of curves": "analyses.age.reading.reference_tables:MAX_CURVE_AGES",
    "Blocks in a chain file": "formats.chain:MAX_CHAIN_BLOCKS",
    "Places that chains give": "analyses.age.reading.lifting:MOST_PLACES",
    "Bins": "analyses.strandseq.model.bins:MAX_BINS",
    "Cells × bins": "analyses.strandseq.model.bins:MAX_CELL_BINS",
    "Intervals": "analyses.strandseq.calling.pipeline:MAX_INTERVALS",
    "Inversions to genotype": "analyses.strandseq.inversions.pipeline:MAX_INTERVALS",
    "SNVs to phase": "analyses.strandseq.reading.snvs:MAX_SITES",
    "Pieces to link": "analyses.strandseq.links.pipeline:MAX_UNITS",
}


def test_the_page_gives_the_limits_in_force():
    rows = re.findall(r"(?m)^\| (.+?) \| ([\d,]+) \|", (ROOT / "docs" / "limits.md").read_text(encoding="utf-8"))
    names = resolve_name("strandline.analyses.distributions.reading.psi_values:MOST_NAMES")
    in_force = {start: resolve_name(f"strandline.{name}") for start, name in CONSTANTS.items()} | {
        "Characters in a table's": csv.field_size_limit(),
        "Events in a Psi": names["event"],
        "Cells in a Psi": names["cell"],
        "A bin's position": resolve_name("strandline.genome.positions:LAST_POSITION"),
    }
    stated = {start: int(most.replace(",", "")) for what, most in rows for start in in_force if what.startswith(start)}
    assert stated == in_force


def endless(text):
    """A gigabyte or more of this text, if it were read to its end."""
    return gzip.compress(text * (2**20 // len(text)), 9) * 1024


def numbered(header, row, count):
    return "\n".join([header, *map(row.format, range(1, count + 1))])


def zip_that_claims(size):
    content = bytearray(zipped({"a": b"x"}))
    at = content.index(b"PK\x01\x02") + 24
    content[at : at + 4] = size.to_bytes(4, "little")
    return bytes(content)


def tar_that_claims(size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("a")
    member.size, member.type = size, kind
    return gzip.compress(member.tobuf(tarfile.GNU_FORMAT)) + endless(b"\0")


@pytest.mark.parametrize(
    ("kind", "make", "code"),
    [
        ("groups", lambda: endless(b"x"), "line-too-long"),
        ("star", lambda: endless(b"x"), "line-too-long"),
        ("fasta", lambda: gzip.compress(b">") + endless(b"x"), "line-too-long"),
        ("groups", lambda: b"id,group\nc1," + b"x" * 140_000, "bad-quote"),
        ("psi_by_event", lambda: b"a," * 5_000_001 + b"\n", "too-many-columns"),
        ("groups", lambda: endless(b"# x\n"), "empty-file"),
        ("intervals", lambda: endless(b"\n"), "empty-file"),
        ("groups", lambda: zip_that_claims(2**31), "workbook-too-large"),
        ("zip", lambda: zip_that_claims(2**31), "archive-too-large"),
        ("tar", lambda: tar_that_claims(2**40), "archive-too-large"),
        ("tar", lambda: tar_that_claims(2**30, tarfile.XHDTYPE), "damaged-archive"),
        ("groups", lambda: zipped({"inner.zip": zipped({"a.csv": b"id\n"})}), "unreadable-workbook"),
        ("microsatellites", lambda: b"count,S\n1000000001,A/G\n", "bad-count"),
        ("hla_typings", lambda: numbered("A_1,A_2", "{0},1", 3001), "too-many-alleles"),
        ("hla_typings", lambda: numbered("id,pop,S", "p{0},g{0},A/G", 501), "too-many-populations"),
        ("haplotype_frequencies", lambda: numbered("pop,A,freq", "g{0},1,1", 51), "frequencies-too-large"),
        ("psi_by_cell", lambda: numbered("cell,group,e1", "c{0},g{0},1", 501), "too-many-groups"),
        ("master table", lambda: numbered(MASTER_HEADER, "5,+,g{0},1,1,3,5", 501), "too-many-conditions"),
        ("wiggle", lambda: b"variableStep chrom=a\n50000001 1\n", "genome-too-large"),
        ("wiggle", lambda: b"variableStep chrom=a span=99999999999\n4 1\n", "genome-too-large"),
        ("bed12", lambda: b"c\t1\t2147483999\tj\t5\t+\t1\t9\t0\t2\t9,9\t0,90\n", "bad-junction"),
        ("methylation bismark.cov", lambda: b"1\t4000000001\t4000000001\t50\t1\t1\n", "bad-value"),
        ("wide counts", lambda: b"chrom,start,end,a:c,a:w\n1,0,1099511627776,1,1\n", "bad-position"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, kind, make, code):
    (name,) = SAMPLES[kind].files
    with pytest.raises(InputError) as caught:
        SAMPLES[kind].read(written(tmp_path, make(), name))
    assert caught.value.code == code


def test_formatting_far_from_a_table_is_no_stray_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "group"], ["c1", "a"], ["c2", "b"]):
        book.active.append(row)
    book.active["CL1000000"].number_format = "0.00"
    book.save(content := io.BytesIO())
    assert list(read_workbook(written(tmp_path, content.getvalue()))[1])[-1] == ["c2", "b"]


@pytest.mark.parametrize("corner", ["CW1000000", "CL1000000"])
def test_a_stray_cell_in_a_sheet_s_far_corner(tmp_path, corner):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[corner] = "id", "x"
    book.save(content := io.BytesIO())
    with pytest.raises(InputError, match=r"stray cell.*workbook-too-large"):
        SAMPLES["groups"].read(written(tmp_path, content.getvalue()))


def test_a_zip_of_too_many_files_is_refused_before_any_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    source = written(tmp_path, zipped(dict.fromkeys("abc", b"x")), "a.zip")
    with pytest.raises(InputError, match="too-many-files"):
        archives.unpack(source, tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [source.path]
