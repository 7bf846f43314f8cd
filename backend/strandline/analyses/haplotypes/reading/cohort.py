"""Read a cohort: its genotypes in any format, who is kept, and who belongs to which population."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, GenotypeOptions
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.reading.allele_names import Naming, interpret
from strandline.analyses.haplotypes.reading.coding import code_typings
from strandline.analyses.haplotypes.reading.genotypes.arlequin import read_arlequin
from strandline.analyses.haplotypes.reading.genotypes.calls import UNTYPED, GenotypeCalls, LocusCalls
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice, locus_key, sex_chromosome
from strandline.analyses.haplotypes.reading.genotypes.detect import detect_format
from strandline.analyses.haplotypes.reading.genotypes.from_vcf import read_vcf_genotypes
from strandline.analyses.haplotypes.reading.genotypes.headings import POPULATION_NAMES
from strandline.analyses.haplotypes.reading.genotypes.plink import read_bed, read_hped, read_ped
from strandline.analyses.haplotypes.reading.genotypes.table import read_genotype_table, read_glsc
from strandline.analyses.haplotypes.reading.genotypes.typers import read_typers
from strandline.analyses.haplotypes.reading.hla_names import chromosome_order
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.analyses.haplotypes.reading.pedigree import FAMILY_NAMES, PARENT_NAMES, Pedigree
from strandline.analyses.haplotypes.reading.ploidy import SEX_NAMES, with_ploidy
from strandline.analyses.haplotypes.reading.population_column import population_column
from strandline.analyses.haplotypes.reading.second_drb import with_second_drb_apart
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, name_key
from strandline.inputs.samples import Found, Unlisted, match_samples
from strandline.inputs.sheet import SheetOptions
from strandline.inputs.sheet_table import SheetTable, filtered_columns, group_labels

UNASSIGNED = "no population"
MAX_POPULATIONS = 500


@dataclass(frozen=True)
class Population:
    name: str | None
    """None when everybody is analysed together."""
    people: TextArray
    typings: Typings
    counts: FloatArray
    """The people that each row stands for."""
    haploid: BoolArray
    pedigree: Pedigree | None

    def of_rows(self, rows: IntArray) -> "Population":
        typings, pedigree = self.typings.of_rows(rows), self.pedigree and self.pedigree.of_rows(rows)
        return Population(self.name, self.people[rows], typings, self.counts[rows], self.haploid[rows], pedigree)


@dataclass(frozen=True)
class Cohort:
    calls: GenotypeCalls
    """The kept rows, with final allele names and distinct names for people."""
    sheet: SheetTable | None
    sheet_rows: IntArray
    """Each row's row of the sheet, or -1."""
    labels: TextArray | None
    """Each row's population, if there is more than one."""
    missing_tokens: list[str]
    null_tokens: list[str]
    copy_number_known: bool
    hla: Nomenclature | None = None
    pedigree: Pedigree | None = None

    @property
    def column_names(self) -> list[str]:
        """Columns of the sheet and of the genotype file that could give populations, traits or covariates."""
        header = self.calls.columns.header if self.calls.columns else []
        own = [name for column, name in enumerate(header) if column != self.calls.id_column]
        return list(dict.fromkeys(filter(None, [*(self.sheet.columns if self.sheet else []), *own])))

    @property
    def naming_sentence(self) -> str:
        """For a methods paragraph."""
        return f"HLA names were read by release {self.hla.release} of IPD-IMGT/HLA. " if self.hla else ""

    def chromosome_order(self) -> list[int]:
        """The places of the loci, with HLA genes as they lie on the chromosome."""
        loci = self.calls.loci
        alleles = (name for locus in loci for call in locus.calls for pair in call for copy in pair for name in copy)
        return chromosome_order([locus.marker.name for locus in loci], alleles)

    def column(self, name: str, field: str) -> tuple[TextTable, int, IntArray]:
        """The table that has a column, its number there, and each person's row of that table or -1."""
        if found := self._column([name]):
            return found
        raise InputError(
            f"There is no column {name!r} beside the genotypes" + (" or in the samples sheet." if self.sheet else "."),
            code="missing-column",
            hint=f"The columns are {listing(self.column_names, 12)}." if self.column_names else "Give a samples sheet.",
            field=field,
            choices=self.column_names[:200],
        )

    def text(self, names: Sequence[str]) -> TextArray | None:
        """Each row's cell, or "", in the column called by one of `names`; None if there is none."""
        if (found := self._column(names)) is None:
            return None
        table, column, rows = found
        cells: TextArray = np.append(table.text(column), "")[rows]
        return cells

    def _column(self, names: Sequence[str]) -> tuple[TextTable, int, IntArray] | None:
        if self.sheet and (column := self.sheet.table.find(*names)) is not None:
            return self.sheet.table, column, self.sheet_rows
        if self.calls.columns and (column := self.calls.columns.find(*names)) is not None:
            return self.calls.columns, column, np.arange(len(self.calls.people))
        return None

    def of_rows(self, rows: IntArray) -> "Cohort":
        """`rows` ascend."""
        if len(rows) == len(self.sheet_rows):
            return self
        return replace(
            self,
            calls=self.calls.of_rows(rows),
            sheet_rows=self.sheet_rows[rows],
            labels=None if self.labels is None else self.labels[rows],
            pedigree=self.pedigree and self.pedigree.of_rows(rows),
        )

    def founders(self) -> "Cohort":
        if self.pedigree is None:
            return self
        report_left_out_children(self.pedigree.founders)
        return replace(self.of_rows(np.flatnonzero(self.pedigree.founders)), pedigree=None)

    def typings(self, rows: IntArray | None = None) -> Typings:
        calls = self.calls if rows is None else self.calls.of_rows(rows)
        return code_typings(calls, copy_number_known=self.copy_number_known)

    def populations(self) -> list[Population]:
        if self.labels is None:
            return [self.population(None)]
        return [self.of_rows(np.flatnonzero(self.labels == name)).population(name) for name in pd.unique(self.labels)]

    def population(self, name: str | None) -> Population:
        """Everybody, under this name."""
        calls = self.calls
        haploid = np.zeros(len(calls.people), dtype=bool) if calls.haploid is None else calls.haploid
        return Population(name, calls.people, self.typings(), calls.counts, haploid, self.pedigree)


def read_cohort(
    files: CohortFiles,
    options: GenotypeOptions,
    *,
    traits: Sequence[str] | None = None,
    max_rows: int | None = None,
    as_written: bool = False,
    with_children: bool = False,
) -> Cohort:
    """With `max_rows`, a table is read only that far, for a preview. Without `CohortOptions`, everybody is pooled.

    `traits` is given by analyses that read other columns too. Those columns are neither loci nor populations.
    With `as_written`, HLA names keep their notation and resolution, and ``44:XX`` stays one name.
    `with_children` keeps a whole pedigree, for an analysis that knows what to do with relatives.
    """
    hla = Nomenclature(files.hla_tables.files) if files.hla_tables else None
    # A misspelling that only the cases have would pass for an allele that goes with the disease.
    naming = Naming(files.nmdp_codes.file if files.nmdp_codes else None, hla, as_written, keep_strays=traits is None)
    reading = options if isinstance(options, CohortOptions) else CohortOptions(**vars(options), pool=True)
    read = interpret(_read_calls(files, reading, traits or (), max_rows), naming, reading)
    sheet, rows, kept = _matched(read.calls, files, reading)
    cohort = Cohort(
        read.calls, sheet, rows, None, read.missing_tokens, read.null_tokens, reading.copy_number_known, hla
    )
    cohort = cohort.of_rows(np.flatnonzero(kept & (read.calls.counts > 0)))
    cohort = _each_once(cohort)
    calls = with_second_drb_apart(cohort.calls, copy_number_known=reading.copy_number_known)
    cohort = replace(cohort, calls=calls)
    cohort = replace(cohort, pedigree=_pedigree(cohort))
    cohort = _without_empty_loci(cohort.founders() if reading.founders_only and not with_children else cohort)
    if chromosome := sex_chromosome(cohort.calls.loci[0].marker.chromosome, plink=calls.format.startswith("PLINK")):
        calls, known = with_ploidy(cohort.calls, chromosome, cohort.text(SEX_NAMES))
        cohort = replace(cohort, calls=calls).of_rows(known)
    if reading.complete_cases:
        complete = _complete(cohort.calls)
        left_out = int(cohort.calls.counts[~complete].sum())
        message = f"Left out {counted(left_out, 'person', 'people')} with a missing allele."
        notify("complete-cases", message, count=left_out)
        cohort = _without_empty_loci(cohort.of_rows(np.flatnonzero(complete)))
    spent = [*(SEX_NAMES if chromosome else ()), *(chain(*PARENT_NAMES, FAMILY_NAMES) if cohort.pedigree else ())]
    return cohort if reading.pool else replace(cohort, labels=_populations(cohort, reading, traits, spent))


def report_left_out_children(founders: BoolArray) -> None:
    if children := int((~founders).sum()):
        message = (
            f"Counted the {counted(int(founders.sum()), 'founder')}, and not the "
            f"{counted(children, 'person', 'people')} with a listed parent, whose chromosomes are their parents' again."
        )
        notify("founders-only", message, count=children)


def _read_calls(
    inputs: CohortFiles, reading: GenotypeOptions, traits: Sequence[str], max_rows: int | None
) -> GenotypeCalls:
    choice = LocusChoice(reading.loci or (), reading.region, traits)
    loaded, null_loci = inputs.genotypes.loaded, frozenset(map(locus_key, reading.null_loci or ()))
    form, files = ("table", {"": loaded}) if loaded is not None else detect_format(inputs.genotypes.files)
    if form == "vcf":
        calls = read_vcf_genotypes(files[""], choice, use_phase=reading.use_phase, assume_sorted=max_rows is not None)
    elif form == "ped":
        calls = read_ped(files[".ped"], files.get(".map") or files.get(".info"), choice)
    elif form == "bed":
        calls = read_bed(files[".bed"], files[".bim"], files[".fam"], choice)
    elif form == "hped":
        calls = read_hped(files[""], choice)
    elif form == "arlequin":
        calls = read_arlequin(files[""], choice)
    elif form == "glsc":
        calls = read_glsc(files[""], choice, null_loci=null_loci)
    elif form == "typers":
        calls = read_typers(inputs.genotypes.files, choice)
    else:
        calls = read_genotype_table(
            files[""],
            choice,
            coding=reading.coding,
            missing=reading.missing_tokens,
            null_loci=null_loci,
            skip_lines=2 if form == "pypop" else 0,
            max_rows=max_rows,
        )
    if not len(calls.people):
        raise InputError("There is nobody to analyse.", code="no-people", source=calls.source, hint="Check the file.")
    return calls


def _matched(
    calls: GenotypeCalls, files: CohortFiles, reading: CohortOptions
) -> tuple[SheetTable | None, IntArray, BoolArray]:
    """The sheet, each row's row of it, and the rows that `keep` leaves."""
    if not files.samples and not reading.keep:
        return None, np.full(len(calls.people), -1), np.ones(len(calls.people), dtype=bool)
    if not files.samples and calls.columns is None:
        message = "Rows can be kept only by the columns of a samples sheet or a genotype table."
        raise InputError(message, code="bad-parameter", field="keep", hint="Give a samples sheet.")
    own_files = () if calls.files is None else [[name] for name in calls.people]
    found = Found(calls.people, own_files, columns=calls.columns)
    options = SheetOptions(id_column=reading.id_column, keep=reading.keep)
    samples = match_samples(found, files.samples, options, unlisted=Unlisted(drop=bool(reading.keep)))
    return samples.sheet, samples.source_rows, samples.source_of >= 0


def _pedigree(cohort: Cohort) -> Pedigree | None:
    fathers, mothers = (cohort.text(names) for names in PARENT_NAMES)
    if fathers is None or mothers is None:
        return None
    pedigree = Pedigree.of(cohort.calls.people, np.column_stack([fathers, mothers]), cohort.calls.source)
    # In a table, columns of those names that name nobody in it may hold anything, such as the parents' origins.
    is_one = cohort.calls.format.startswith(("PLINK", "HATK")) or (pedigree and (pedigree.parents >= 0).any())
    return pedigree if is_one else None


def untyped_rows(locus: LocusCalls) -> BoolArray:
    return np.array([UNTYPED[0] in call for call in locus.calls], dtype=bool)[locus.codes]


def _complete(calls: GenotypeCalls) -> BoolArray:
    whole = [np.array([all(map(all, call)) for call in locus.calls], dtype=bool)[locus.codes] for locus in calls.loci]
    complete: BoolArray = np.all(whole, axis=0)
    return complete


def _without_empty_loci(cohort: Cohort) -> Cohort:
    calls = cohort.calls
    empty = [locus.marker.name for locus in calls.loci if untyped_rows(locus).all()]
    if len(empty) == len(calls.loci):
        raise InputError(
            "Nobody is left who was typed at the chosen loci.",
            code="no-people",
            source=calls.source,
            hint="Check the loci, the missing tokens and any filter on people.",
        )
    if empty:
        notify("empty-loci", f"Left out {listing(empty)}, where nobody was typed.", count=len(empty), level="warning")
    return replace(cohort, calls=replace(calls, loci=[locus for locus in calls.loci if locus.marker.name not in empty]))


def _each_once(cohort: Cohort) -> Cohort:
    """A row that repeats another, name and all, counts once. Other people of one name are numbered."""
    calls = cohort.calls
    # Sorting a million hashes is several times faster than a table of the names, and equal hashes are rare.
    if np.diff(np.sort(np.fromiter(map(hash, calls.people), np.int64, len(calls.people)))).all():
        return cohort
    columns = [calls.people, *(locus.codes for locus in calls.loci)]
    if calls.columns:
        columns += map(calls.columns.text, range(len(calls.columns.header)))
    # Rows that stand for several people, or that are named after a group, may well be alike.
    names_people = (calls.counts == 1).all() and 2 * len(pd.unique(calls.people)) >= len(calls.people)
    if names_people and (copies := pd.DataFrame(dict(enumerate(columns))).duplicated().to_numpy()).any():
        message = f"The rows of {listing(pd.unique(calls.people[copies]))} are repeated. Each counts once."
        notify("repeated-people", message, count=int(copies.sum()))
        cohort = cohort.of_rows(np.flatnonzero(~copies))
    return replace(cohort, calls=replace(cohort.calls, people=_distinct(cohort.calls.people)))


def _distinct(people: TextArray) -> TextArray:
    names = pd.Series(people, dtype=object)
    if not (repeats := names.duplicated()).any():
        return people
    notify(
        "repeated-ids",
        f"{listing(names[repeats].unique())} appear on more than one row. Each row was counted as a person.",
        count=int(repeats.sum()),
        level="warning",
    )
    numbered = names + " (" + (names.groupby(names).cumcount() + 1).astype(str) + ")"
    return _distinct(np.where(repeats, numbered, names))


def _populations(
    cohort: Cohort, reading: CohortOptions, traits: Sequence[str] | None, spent: Sequence[str]
) -> TextArray | None:
    own, chosen = cohort.calls.columns, reading.population
    if chosen is None and own and (found := own.find(*POPULATION_NAMES)) is not None:
        in_sheet = cohort.sheet and cohort.sheet.table.matches(*POPULATION_NAMES)
        chosen = None if in_sheet else own.header[found]
    if chosen is None and cohort.sheet and cohort.sheet.columns:
        chosen = population_column(cohort.sheet, [*filtered_columns(reading.keep), *spent], expected=traits is None)
    if chosen is None or name_key(chosen) in map(name_key, traits or ()):
        return None
    table, column, rows = cohort.column(chosen, "population")
    labels = np.append(group_labels(table, column), "")[rows]
    if len(names := pd.unique(labels)) == 1:
        return None
    if len(names) > MAX_POPULATIONS:
        raise table.error(
            f"The column {chosen!r} has {len(names):,} values; the limit is {MAX_POPULATIONS} populations.",
            code="too-many-populations",
            hint="Choose another column, or pool everybody.",
            field="population",
            choices=cohort.column_names[:200],
        )
    notify("populations", f"People were split by {chosen!r} into {listing(filter(None, names), 8)}.", count=len(names))
    if (unassigned := labels == "").any():
        message = f"{listing(cohort.calls.people[unassigned])} have no {chosen}; they were analysed as “{UNASSIGNED}”."
        notify("no-population", message, count=int(unassigned.sum()), level="warning")
        labels[unassigned] = UNASSIGNED
    return labels
