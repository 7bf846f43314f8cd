"""One small, clean table of each kind that people type or save, with what its reader makes of it."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import openpyxl

from strandline.analyses.age.inputs import Bulk, ColumnOptions, GroupOptions
from strandline.analyses.age.reading.bulk import head_of, read_matrix
from strandline.analyses.age.reading.reference_tables import read_curve_table, read_lines_table
from strandline.analyses.age.reading.sheets import describe_cells
from strandline.analyses.age.reading.site_names import site_names
from strandline.analyses.distributions.inputs import Psi, PsiOptions, Reads, TrendOptions
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.trends.positions import cell_columns, find_positions
from strandline.analyses.haplotypes.association.traits import read_traits
from strandline.analyses.haplotypes.inputs import Genotypes, KnownFrequencies, TraitOptions
from strandline.analyses.haplotypes.reading.frequency_table import read_frequency_table
from strandline.analyses.haplotypes.reading.genetic_map import read_genetic_map
from strandline.analyses.splicing.inputs import StudyOptions
from strandline.analyses.splicing.reading.junction_files import JunctionFile
from strandline.analyses.splicing.reading.junction_matrix import read_junction_matrix
from strandline.analyses.splicing.reading.junction_table import ColumnNames, read_junction_table
from strandline.analyses.splicing.reading.study import lay_out
from strandline.analyses.strandseq.reading.cell_list import included
from strandline.analyses.strandseq.reading.composite_counts import read_composite_counts
from strandline.analyses.strandseq.reading.count_table import read_count_table
from strandline.analyses.strandseq.reading.gc import read_gc_table
from strandline.analyses.strandseq.reading.pedigree import read_pedigree
from strandline.analyses.strandseq.reading.states import read_extra_copies, read_states
from strandline.analyses.strandseq.reading.track import read_track
from strandline.analyses.tss.reading.counts import read_count_table as read_site_counts
from strandline.analyses.tss.reading.design import entries_of, libraries_of
from strandline.analyses.tss.reading.site_lists import read_sites
from strandline.formats.bed import read_bed
from strandline.formats.tables.table import read_head
from strandline.inputs.groups import Groups
from strandline.inputs.sheet import Sheet, SheetOptions
from tests.support import cohort_of, written

TABLES = {}
NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    read: Callable
    """From a file to plain values that do not depend on the order of its columns."""
    names: frozenset[int]
    """Columns headed by a name of the user's own (a cell, a locus), whose spelling is data."""
    fixed_order: bool


def table(text, *, names=(), fixed_order=False):
    def register(read):
        TABLES[read.__name__] = Table(rows_of(text), read, frozenset(names), fixed_order)
        return read

    return register


def rows_of(text):
    """Fields stand between spaces; ~ is a space within one and _ an empty one."""
    lines = text.strip().splitlines()
    return [["" if field == "_" else field.replace("~", " ") for field in line.split()] for line in lines]


def joined(rows, separator="\t", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def workbook(rows, *, top=1, left=1, notes=False):
    book = openpyxl.Workbook()
    if notes:
        book.active.append(["Typed up by the laboratory"])
    sheet = book.create_sheet("Data") if notes else book.active
    for down, row in enumerate(rows, top):
        for across, field in enumerate(row, left):
            sheet.cell(down, across, float(field) if NUMBER.fullmatch(field) else field or None)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def beside(source, name, text):
    path = source.path.parent / name
    return type(source)(name, path) if path.exists() else written(path.parent, joined(rows_of(text)), name)


def plain(values):
    return np.where(np.isnan(values), None, np.round(values, 6).astype(object)).tolist()


def typings(source, sheet=None, **options):
    cohort = cohort_of(Genotypes((source,)), sheet and Sheet((sheet,)), **options)
    calls = cohort.calls
    cohort.typings()
    loci = {locus.marker.name: [locus.calls[code] for code in locus.codes] for locus in calls.loci}
    return cohort, [
        list(calls.people),
        list(calls.counts),
        loci,
        None if cohort.labels is None else list(cohort.labels),
    ]


HLA = """
id population A_1 A_2 B_1 B_2
p1 north 01:01 02:01 08:01 44:02
p2 north 02:01 02:01 07:02 44:02
p3 south~east 24:02 03:01 _ _
p4 south~east 11:01 68:01 15:01 15:01
p5 north 02:101 30:10 35:01 51:01
"""


@table(HLA, names=range(2, 6))
def hla_typings(source):
    return typings(source)[1]


@table("sample rs11 rs25 rs37\n001 A/G C/C T/T\n002 G/G C/T _\n003 A/A T/T A/T\n004 A/G C/T A/A", names=range(1, 4))
def snp_genotypes(source):
    return typings(source)[1]


@table(
    """
    id count TH01_1 TH01_2 D5S818_1 D5S818_2
    p1 3 9.3 7 11 12
    p2 12 6 6 12 13
    p3 1 9.3 9.3 _ _
    p4 5 7 8 11 11
    """,
    names=range(2, 6),
)
def microsatellites(source):
    return typings(source)[1]


@table("id KIR2DL1 KIR2DL2 KIR3DS1\np1 1 0 1\np2 1 1 0\np3 0 1 _\np4 1 0 0", names=range(1, 4))
def gene_presence(source):
    return typings(source)[1]


@table("id gl~string\np1 A*01:01+A*02:01^B*08:01+B*44:02\np2 A*02:01/A*02:09+A*03:01^B*07:02+B*07:02\np3 _")
def gl_strings(source):
    return typings(source)[1]


@table(
    """
    id locus allele~1 allele~2
    p1 A 01:01 02:01
    p1 B 08:01 44:02
    p2 A 02:01 02:01
    p2 B 07:02 44:02
    p3 A 24:02 03:01
    """
)
def long_typings(source):
    return typings(source)[1]


@table("id population\np1 coast\np2 hills\np3 coast\np4 hills\np5 hills")
def populations(source):
    return typings(beside(source, "typings.tsv", HLA), source)[1]


@table(
    """
    id response age smoker
    p1 1.25 34 yes
    p2 -0.5 51 no
    p3 2.75 _ no
    p4 0.125 47 yes
    p5 3.5 29 no
    """
)
def traits(source):
    cohort, _ = typings(beside(source, "typings.tsv", HLA), source, traits=["response", "age", "smoker"])
    read = read_traits(cohort, TraitOptions(trait="response", covariates=["age", "smoker"]), ())
    return [plain(read.y), *(list(c.values) if c.is_text else plain(c.values) for c in read.covariates)]


PSI = """
event gene c1 c2 c3 c4
e1 SEPT2 0.25 0.5 _ 1
e2 MARCH1 0 0.125 0.75 0.45
e3 PKM 1 _ 0.9 0.05
e4 PKM 0.6 0.35 0 1
"""
GROUPS = "cell cell~type batch\nc1 stem 1\nc2 motor~neuron 1\nc3 stem 2\nc4 motor~neuron 2"


def psi_matrix(psi, groups=None, reads=None):
    matrix = read_psi(Psi((psi,)), groups and Groups((groups,)), reads and Reads((reads,)), PsiOptions(), CellColumns())
    block = matrix.block(slice(0, len(matrix.events)))
    genes = dict(zip(matrix.events, matrix.genes, strict=True)) if matrix.genes else {}
    quantities = (block.measured.psi, block.measured.reads)
    grids = [
        plain(replace(block.measured, psi=held).grid(len(matrix.cells))) for held in quantities if held is not None
    ]
    return {
        (event, genes.get(event), matrix.cells[cell], group): [grid[row][cell] for grid in grids]
        for row, event in enumerate(matrix.events)
        for group, cells in matrix.grouping.members.items()
        for cell in cells
    }


@table(PSI, names=range(2, 6))
def psi_by_event(source):
    return psi_matrix(source)


@table("cell group e1 e2\nc1 stem 0.25 0\nc2 neuron 0.5 0.125\nc3 stem _ 0.75\nc4 neuron 1 0.45", names=(2, 3))
def psi_by_cell(source):
    return psi_matrix(source)


@table("event cell psi reads\ne1 c1 0.25 12\ne1 c2 0.5 30\ne2 c1 1 7\ne2 c2 0.125 16\ne3 c1 _ 0")
def psi_long(source):
    return psi_matrix(source)


@table("cell pseudotime UMAP_1 UMAP_2\nc1 0.25 -1.5 2\nc2 12.5 0.75 -3.25\nc3 _ 4 0.5\nc4 7 2.5 1")
def cell_positions(source):
    psi, options = Psi((beside(source, "psi.tsv", PSI),)), TrendOptions()
    found = find_positions(read_psi(psi, Groups((source,)), None, PsiOptions(), cell_columns(options, None)), options)
    return [plain(place.values) for place in (found.along, found.drawn) if place]


@table(GROUPS)
def groups(source):
    return psi_matrix(beside(source, "psi.tsv", PSI), source)


@table("event c1 c2 c3 c4\ne1 12 1250 0 9\ne2 30 8 16 20\ne3 5 0 10 2400\ne4 15 20 7 3", names=range(1, 5))
def reads(source):
    return psi_matrix(beside(source, "psi.tsv", PSI), None, source)


@table(GROUPS)
def splicing_groups(source):
    names = ["c1", "c2", "c3", "c4"]
    files = [JunctionFile(beside(source, f"{name}.SJ.out.tab", ""), "STAR", name) for name in names]
    study = lay_out(Groups((source,)), StudyOptions(sheet=SheetOptions()), names, files)
    return [study.samples.names, study.groups.labels.tolist()]


@table(
    """
    junction s1 s2
    chr1:201-400:+ 12 7
    chr1:501-900:+ 1250 0
    chr2:1201-1400:- 0 30
    """,
    names=[1, 2],
)
def junction_matrix(source):
    return sorted(
        (rows.samples[sample], rows.chroms[chrom], *numbers)
        for rows in read_junction_matrix(source)
        for sample, chrom, *numbers in zip(
            rows.sample, rows.chrom, rows.start, rows.end, rows.strand, rows.unique, strict=True
        )
    )


@table(
    """
    sample_id junction_id reads
    s1 junction:chr1:201-400:+ 12
    s1 junction:chr1:501-900:+ 1250
    s2 junction:chr1:201-400:+ 7
    s2 junction:chr2:1201-1400:- 30
    """
)
def junction_reads(source):
    return [
        (rows.samples[sample], rows.chroms[chrom], *numbers)
        for rows in read_junction_table(source, ColumnNames())
        for sample, chrom, *numbers in zip(
            rows.sample, rows.chrom, rows.start, rows.end, rows.strand, rows.unique, strict=True
        )
    ]


@table(
    """
    file condition library replicate strand unit
    a.wig heat~shock enriched 1 forward 0.25
    b.wig heat~shock enriched 1 reverse 0.25
    c.wig heat~shock control 1 forward 1.5
    d.wig heat~shock control 1 reverse 1.5
    """
)
def track_design(source):
    pairs = libraries_of(entries_of([beside(source, f"{name}.wig", "") for name in "abcd"], source))
    return [
        (pair.name, pair.forward.condition, pair.forward.library, pair.forward.replicate, pair.unit) for pair in pairs
    ]


def listed_sites(source):
    listed = read_sites(source)
    return [listed.sites[["replicon", "position", "strand"]].to_numpy().tolist(), plain(listed.heights)]


@table("replicon position strand height\nchr 120 + 12.5\nchr 4500 - 3\npA 77 + 0.25\nchr 1250300 - 140")
def site_list(source):
    return listed_sites(source)


@table("replicon position strand a_rep1 b_rep1\nchr 120 + 12 0\nchr 4500 - 3 1250\npA 77 + 0 9", names=(3, 4))
def site_counts(source):
    read = read_site_counts(source)
    return [
        read.sites[["replicon", "position", "strand"]].to_numpy().tolist(),
        read.counts(sorted(read.columns)).tolist(),
    ]


@table("chr 119 120 a 12.5 +\nchr 4499 4500 b 3 -\npA 76 77 c 0.25 +\nchr 1250299 1250300 d 140 -", fixed_order=True)
def site_bed(source):
    return listed_sites(source)


@table("cell group animal age\nc1 liver m1 4.5\nc2 liver m2 26\nc3 bone~marrow m1 4.5\nc4 bone~marrow m3 _")
def cell_sheet(source):
    files = [beside(source, f"c{number}.cov", "") for number in range(1, 5)]
    cells = describe_cells(files, Sheet((source,)), ColumnOptions(), GroupOptions(), "months").cells
    return cells.astype(object).where(cells.notna(), None).to_dict("list")


def bulk_matrix(source, sheet=None):
    bulk = Bulk((source,))
    read = read_matrix(bulk, head_of(bulk), sheet and Sheet((sheet,)), ColumnOptions(), "months")
    sites = site_names(read.bulk.keys, read.chromosomes).to_pylist()
    return {
        (name, age): dict(zip(sites, levels, strict=True))
        for name, age, levels in zip(read.samples.names, read.samples.ages, plain(read.bulk.levels.T), strict=True)
    }


@table(
    """
    sample age chr1_100200 chr2_85324737
    m1 2 0.1 0.95
    m2 6.5 0.25 0.8
    m3 12 _ 0.625
    m4 20 0.7 0.4
    m5 26 1 0
    """,
    names=(2, 3),
)
def bulk_by_sample(source):
    return bulk_matrix(source)


BULK = """
site m1 m2 m3 m4 m5
chr1_100200 0.1 0.25 _ 0.7 1
chr1_100900 0.2 0.35 0.5 0.5 0.75
chr2_85324737 0.95 0.8 0.625 0.4 0
"""
AGES = "sample age\nm1 2\nm2 6.5\nm3 12\nm4 20\nm5 26"


@table(BULK, names=range(1, 6))
def bulk_by_site(source):
    return bulk_matrix(source, beside(source, "ages.tsv", AGES))


@table(AGES)
def bulk_ages(source):
    return bulk_matrix(beside(source, "bulk.tsv", BULK), source)


@table(
    """
    ChrPos PearsonR Coef Intercept
    chr1_100200 0.9 0.02 0.1
    chr1_100900 -0.75 -0.015 0.85
    chr2_85324737 0.5 0.01 0.25
    """
)
def age_reference(source):
    read = read_lines_table(source, read_head(source))
    return [read.chromosomes, read.keys.tolist(), {name: plain(values) for name, values in read.numbers.items()}]


@table(
    """
    site 1 2 10 50
    chr1_100200 0.1 0.125 0.25 0.5
    chr1_100900 0.9 0.875 0.75 0.625
    chr2_85324737 0.5 0.5 0.375 0.25
    """,
    names=range(1, 5),
)
def age_curves(source):
    read = read_curve_table(source, read_head(source))
    return [read.chromosomes, read.keys.tolist(), plain(read.ages), plain(read.levels)]


@table(
    """
    chrom start end sample cell class
    chr1 0 2400000 s c1 WC
    chr1 2400000 9000000 s c1 WW
    chr1 0 9000000 s c2 CW
    chr2 0 7000000 s c2 CC
    """
)
def strand_states(source):
    return read_states(source).to_numpy().tolist()


@table("cell der5 der9\nc1 W C\nc2 C _\nc3 W W", names=(1, 2))
def extra_copies(source):
    return sorted(read_extra_copies(source).to_numpy().tolist())


@table("chrom start end\nchr1 0 200000\nchr1 1500000 2400000\nchr2 300000 900000")
def intervals(source):
    return read_bed(source)[["chrom", "start", "end"]].to_numpy().tolist()


@table("chr1 0 200000\nchr1 1500000 2400000\nchr2 300000 900000", fixed_order=True)
def intervals_bed(source):
    return intervals(source)


@table("chrom start end scalar class\nchr1 0 100000 1.25 good\nchr1 100000 200000 0.5 None\nchr2 0 100000 1 good")
def bin_track(source):
    track = read_track(source)
    return [track.bins.frame().to_numpy().tolist(), plain(track.exposure), track.masked.tolist()]


@table(
    """
    chrom start end sample cell c w
    chr1 0 100000 s c1 12 30
    chr1 100000 200000 s c1 0 1250
    chr1 0 100000 s c2 7 9
    chr1 100000 200000 s c2 21 0
    """
)
def strand_counts(source):
    counts = read_count_table(source)
    return [counts.bins.frame().to_numpy().tolist(), counts.cells, plain(counts.watson), plain(counts.crick)]


@table("chrom start end gc\nchr1 0 100000 0.41\nchr1 100000 200000 0.5\nchr2 0 100000 0.37")
def bin_gc(source):
    return read_gc_table(source).to_numpy().tolist()


@table(
    """
    sample chrom start end CC_counts_W CC_counts_C WC_counts_W WC_counts_C
    s chr1 1000 9000 2 1250 40 38
    s chr2 5000 60000 51 47 90 0
    """
)
def composite_counts(source):
    return read_composite_counts(source).to_numpy().tolist()


@table("child father mother\nkid dad mum\nbaby dad _")
def pedigree(source):
    return read_pedigree(source, ["kid", "baby", "dad", "mum"]).to_numpy().tolist()


@table("cell prediction probability\nc1 1 0.95\nc2 0 0.125\nc3 1 0.75\nc4 1 0.5")
def cell_list(source):
    return included(source, ["s"] * 4, ["c1", "c2", "c3", "c4"], [[]] * 4)


@table("""
    chr pos cM
    1 1000 0.5
    1 25000 1.25
    2 700 0
    2 9000 2.75
""")
def genetic_map(source):
    return {name: np.array(points).tolist() for name, points in read_genetic_map([source]).chromosomes.items()}


@table("""
    population A B count frequency
    north A*01:01 B*08:01 25 0.625
    north A*02:01 B*44:02 15 0.375
    south A*02:01 B*44:02 5 0.25
    south A*24:02 B*07:02 15 0.75
""")
def haplotype_frequencies(source):
    found = read_frequency_table(KnownFrequencies((source,)), [], loci=None, people=None)
    return found.loci, found.haplotypes.tolist(), plain(found.frequencies), found.populations, plain(found.chromosomes)
