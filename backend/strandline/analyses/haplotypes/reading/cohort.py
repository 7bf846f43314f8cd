"""Read a cohort: its genotypes in any format, who is kept, and who belongs to which population."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, GenotypeOptions
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.reading.allele_names import Interpreted, Naming, interpret
from strandline.analyses.haplotypes.reading.coding import code_typings
from strandline.analyses.haplotypes.reading.genotypes.arlequin import read_arlequin
from strandline.analyses.haplotypes.reading.genotypes.calls import UNTYPED, GenotypeCalls, LocusCalls
from strandline.analyses.haplotypes.reading.genotypes.choice import LocusChoice, locus_key
from strandline.analyses.haplotypes.reading.genotypes.detect import detect_format
from strandline.analyses.haplotypes.reading.genotypes.from_vcf import read_vcf_genotypes
from strandline.analyses.haplotypes.reading.genotypes.headings import POPULATION_NAMES
from strandline.analyses.haplotypes.reading.genotypes.plink import read_bed, read_ped
from strandline.analyses.haplotypes.reading.genotypes.table import read_genotype_table
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.analyses.haplotypes.reading.population_column import population_column
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, name_key
from strandline.genome.sequences import chromosome_key
from strandline.inputs.sheet_table import SheetTable, group_labels, kept_rows

UNASSIGNED = "no population"
MAX_POPULATIONS = 500


@dataclass(frozen=True)
class Population:
    name: str | None
    """None when everybody is analysed together."""
    people: TextArray
    typings: Typings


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

    @property
    def column_names(self) -> list[str]:
        """Columns of the sheet and of the genotype file that could give populations, traits or covariates."""
        own = self.calls.columns.header if self.calls.columns else []
        return list(dict.fromkeys(filter(None, [*(self.sheet.columns if self.sheet else []), *own])))

    def column(self, name: str, field: str) -> tuple[TextTable, int, IntArray]:
        """The table that has a column, its number there, and each person's row of that table or -1."""
        if self.sheet and (column := self.sheet.table.find(name)) is not None:
            return self.sheet.table, column, self.sheet_rows
        if self.calls.columns and (column := self.calls.columns.find(name)) is not None:
            return self.calls.columns, column, np.arange(len(self.calls.people))
        raise InputError(
            f"There is no column {name!r} beside the genotypes" + (" or in the samples sheet." if self.sheet else "."),
            code="missing-column",
            hint=f"The columns are {listing(self.column_names, 12)}." if self.column_names else "Give a samples sheet.",
            field=field,
            choices=self.column_names[:200],
        )

    def typings(self, rows: IntArray | None = None) -> Typings:
        calls = self.calls if rows is None else self.calls.of_rows(rows)
        return code_typings(calls, copy_number_known=self.copy_number_known)

    def populations(self) -> list[Population]:
        if self.labels is None:
            return [Population(None, self.calls.people, self.typings())]
        members = {name: np.flatnonzero(self.labels == name) for name in pd.unique(self.labels)}
        return [Population(name, self.calls.people[rows], self.typings(rows)) for name, rows in members.items()]


def read_cohort(
    files: CohortFiles,
    options: GenotypeOptions,
    *,
    traits: Sequence[str] | None = None,
    max_rows: int | None = None,
    as_written: bool = False,
) -> Cohort:
    """With `max_rows`, a table is read only that far, for a preview. Without `CohortOptions`, everybody is pooled.

    `traits` is given by analyses that read other columns too. Those columns are neither loci nor populations.
    With `as_written`, HLA names keep their notation and resolution, and ``44:XX`` stays one name.
    """
    hla = Nomenclature(files.hla_tables.files) if files.hla_tables else None
    # A misspelling that only the cases have would pass for an allele that goes with the disease.
    naming = Naming(files.nmdp_codes.file if files.nmdp_codes else None, hla, as_written, keep_strays=traits is None)
    reading = options if isinstance(options, CohortOptions) else CohortOptions(**vars(options), pool=True)
    read = _read_calls(files, reading, naming, traits or (), max_rows)
    calls = read.calls
    sheet = None
    sheet_rows = np.full(len(calls.people), -1)
    kept = calls.counts > 0
    if files.samples:
        sheet = files.samples.read(id_column=reading.id_column, keep=reading.keep, names=set(calls.people))
        sheet_rows = sheet.rows_of(calls.people)
        if reading.keep:
            kept &= sheet_rows >= 0
    elif reading.keep:
        if calls.columns is None:
            message = "Rows can be kept only by the columns of a samples sheet or a genotype table."
            raise InputError(message, code="bad-parameter", field="keep", hint="Give a samples sheet.")
        kept &= np.isin(np.arange(len(kept)), kept_rows(calls.columns, reading.keep))
    calls = _without_empty_loci(calls if kept.all() else calls.of_rows(np.flatnonzero(kept)))
    sheet_rows = sheet_rows[kept]
    if reading.complete_cases:
        complete = np.flatnonzero(_complete(calls))
        left_out = int(calls.counts.sum() - calls.counts[complete].sum())
        notify(
            "complete-cases", f"Left out {counted(left_out, 'person', 'people')} with a missing allele.", count=left_out
        )
        calls, sheet_rows = _without_empty_loci(calls.of_rows(complete)), sheet_rows[complete]
    _warn_if_not_diploid(calls)
    calls = replace(calls, people=_distinct(calls.people))
    cohort = Cohort(
        calls, sheet, sheet_rows, None, read.missing_tokens, read.null_tokens, reading.copy_number_known, hla
    )
    return cohort if reading.pool else replace(cohort, labels=_populations(cohort, reading, traits))


def _read_calls(
    inputs: CohortFiles, reading: GenotypeOptions, naming: Naming, traits: Sequence[str], max_rows: int | None
) -> Interpreted:
    choice = LocusChoice(reading.loci or (), reading.region, traits)
    loaded = inputs.genotypes.loaded
    form, files = ("table", {"": loaded}) if loaded is not None else detect_format(inputs.genotypes.files)
    if form == "vcf":
        calls = read_vcf_genotypes(files[""], choice, use_phase=reading.use_phase)
    elif form == "ped":
        legend = files.get(".map") or files.get(".info")
        calls = read_ped(files[".ped"], legend, choice, founders_only=reading.founders_only)
    elif form == "bed":
        calls = read_bed(files[".bed"], files[".bim"], files[".fam"], choice, founders_only=reading.founders_only)
    elif form == "arlequin":
        calls = read_arlequin(files[""], choice)
    else:
        calls = read_genotype_table(
            files[""],
            choice,
            coding=reading.coding,
            missing=reading.missing_tokens,
            null_loci=frozenset(map(locus_key, reading.null_loci or ())),
            skip_lines=2 if form == "pypop" else 0,
            max_rows=max_rows,
        )
    if not len(calls.people):
        raise InputError("There is nobody to analyse.", code="no-people", source=calls.source, hint="Check the file.")
    return interpret(calls, naming, reading)


def untyped_rows(locus: LocusCalls) -> BoolArray:
    return np.array([UNTYPED[0] in call for call in locus.calls], dtype=bool)[locus.codes]


def _complete(calls: GenotypeCalls) -> BoolArray:
    whole = [np.array([all(map(all, call)) for call in locus.calls], dtype=bool)[locus.codes] for locus in calls.loci]
    complete: BoolArray = np.all(whole, axis=0)
    return complete


def _without_empty_loci(calls: GenotypeCalls) -> GenotypeCalls:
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
    return replace(calls, loci=[locus for locus in calls.loci if locus.marker.name not in empty])


def _warn_if_not_diploid(calls: GenotypeCalls) -> None:
    chromosome = calls.loci[0].marker.chromosome or ""
    numbered = {"23", "24", "26"} if calls.format.startswith("PLINK") else set()
    if chromosome_key(chromosome) in {"X", "Y", "MT", *numbered}:
        message = f"The loci are on chromosome {chromosome}. Anybody with one copy of it is counted as if they had two."
        notify("sex-chromosome", message, level="warning")


def _distinct(people: TextArray) -> TextArray:
    # Sorting a million hashes is several times faster than a table of the names, and equal hashes are rare.
    if np.diff(np.sort(np.fromiter(map(hash, people), np.int64, len(people)))).all():
        return people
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


def _populations(cohort: Cohort, reading: CohortOptions, traits: Sequence[str] | None) -> TextArray | None:
    own, chosen = cohort.calls.columns, reading.population
    if chosen is None and own and (found := own.find(*POPULATION_NAMES)) is not None:
        in_sheet = cohort.sheet and cohort.sheet.table.matches(*POPULATION_NAMES)
        chosen = None if in_sheet else own.header[found]
    if chosen is None and cohort.sheet and cohort.sheet.columns:
        chosen = population_column(cohort.sheet, reading.keep or (), expected=traits is None)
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
