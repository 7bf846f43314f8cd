"""From the files and options to a study's plan: its trait, its relatives, and what is compared with what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.alleles import Condition, conditioned, read_conditions
from strandline.analyses.haplotypes.association.comparison import Comparison
from strandline.analyses.haplotypes.association.people import People
from strandline.analyses.haplotypes.association.traits import Traits, read_traits
from strandline.analyses.haplotypes.association.transmission import Families
from strandline.analyses.haplotypes.inputs import AssociationOptions, CohortOptions, TraitOptions
from strandline.analyses.haplotypes.model.trios import Trios
from strandline.analyses.haplotypes.presenting import in_population
from strandline.analyses.haplotypes.reading.cohort import Cohort, report_left_out_children, untyped_rows
from strandline.analyses.haplotypes.reading.pedigree import FAMILY_NAMES, report_mendelian_errors
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key
from strandline.formats.tables.words import MISSING_LABELS

MAX_PEOPLE = 2_000_000
_FEWEST_FAMILIES = 10
_TELLING_Z = 2.6


@dataclass(frozen=True)
class Plan:
    cohort: Cohort
    traits: Traits
    tests: AssociationOptions
    tested: BoolArray
    """For each row of the cohort. In a test of transmissions, the affected children."""
    transmissions: bool
    families: IntArray | None
    conditions: list[Condition]

    @classmethod
    def of(cls, cohort: Cohort, reading: CohortOptions, choice: TraitOptions, tests: AssociationOptions) -> "Plan":
        """Raises every question that the run could have about the trait and the design."""
        traits = read_traits(cohort, choice, reading.missing or ())
        conditions = read_conditions(tests.condition or (), cohort)
        if (children := _affected_children(cohort, traits, choice)) is not None:
            _require_plain(choice, tests)
            return cls(cohort, traits, tests, children, True, None, conditions)
        eligible = np.ones(len(traits.known), dtype=bool)
        if cohort.pedigree and reading.founders_only:
            report_left_out_children(eligible := cohort.pedigree.founders)
        _report_unknown(cohort, eligible & ~traits.known)
        tested = eligible & traits.known
        if not eligible.all() and len(np.unique(traits.y[tested])) < 2:
            raise InputError(
                f"{traits.name} does not vary among the founders, and those with a listed parent "
                f"({(~eligible).sum():,}) were left out.",
                code="constant-trait",
                field="founders_only",
                hint="Switch founders-only off to test everybody, allowing for families.",
            )
        _warn_of_notations(cohort, traits, tested)
        families = _families(cohort, tested, choice, reading)
        return cls(cohort, traits, tests, tested, False, families, conditions)

    @property
    def populations(self) -> list[str | None]:
        return [None] if self.cohort.labels is None else list(pd.unique(self.cohort.labels[self.tested]))

    def comparison(self, population: str | None, seed: int) -> Comparison:
        cohort, traits, where = self.cohort, self.traits, in_population(population)
        members = self.tested if population is None else self.tested & (cohort.labels == population)
        if self.transmissions:
            return self._trios(members, seed, where)
        untyped = members & np.all([untyped_rows(locus) for locus in cohort.calls.loci], axis=0)
        if untyped.any():
            message = f"Left out {listing(cohort.calls.people[untyped])}, in whom nothing was typed."
            notify("no-data", message, count=int(untyped.sum()))
        rows = np.flatnonzero(members & ~untyped)
        if not 0 < (count := cohort.calls.counts[rows].sum()) <= MAX_PEOPLE:
            message = f"{count:,.0f} people have both genotypes and the trait{where}."
            hint = f"A test needs some, and takes at most {MAX_PEOPLE:,}."
            raise InputError(message, code="too-many-people" if count else "no-people", hint=hint)
        each = np.repeat(np.arange(len(rows)), cohort.calls.counts[rows].astype(np.int64))
        own = rows[each]
        people = People(
            typings=cohort.typings(rows),
            rows=each,
            y=traits.y[own],
            binary=traits.case is not None,
            covariates=pd.DataFrame({column.name: column.values[own] for column in traits.covariates}, range(len(own))),
            haploid=np.zeros(len(own), dtype=bool) if cohort.calls.haploid is None else cohort.calls.haploid[own],
            families=None if self.families is None else self.families[own],
            effect=self.tests.effect,
            seed=seed,
            where=where,
        )
        people.check()
        if 0 < people.haploid.mean() < 1:
            people = people.given({"one X chromosome": people.haploid.astype(np.float64)})
        people = conditioned(people, self.conditions)
        people.check()
        return people

    def _trios(self, children: BoolArray, seed: int, where: str) -> Families:
        assert self.cohort.pedigree is not None
        trios = self.cohort.pedigree.trios
        rows, places = np.unique(trios[children[trios[:, 0]]], return_inverse=True)
        members = self.cohort.of_rows(rows).population(None)
        typed = Trios.of(members.typings, places.reshape(-1, 3), members.haploid)
        report_mendelian_errors(typed, members.people, members.typings)
        return Families(members.typings, typed.rows, members.haploid, seed, where)


def _affected_children(cohort: Cohort, traits: Traits, choice: TraitOptions) -> BoolArray | None:
    """The cases with both parents in the study, if transmissions are to be tested: by default, if most cases have."""
    cases = (traits.y == 1) & (traits.case is not None)
    children = cases & (cohort.pedigree is not None and (cohort.pedigree.parents >= 0).all(axis=1))
    if choice.compare == "transmissions" and not children.any():
        message, hint = (
            "No case has both parents among the people.",
            "Give father and mother columns, and a binary trait.",
        )
        raise InputError(message, code="no-trios", field="compare", hint=hint, choices=["people"])
    if choice.compare == "people" or (choice.compare == "auto" and 2 * children.sum() <= cases.sum()):
        return None
    notify(
        "transmission-test",
        f"{children.sum():,} of the {counted(int(cases.sum()), 'case')} have both parents in the study, so what those "
        "parents passed on was compared with what they did not. Nobody else was tested.",
        count=int(children.sum()),
    )
    return np.asarray(children)


def _require_plain(choice: TraitOptions, tests: AssociationOptions) -> None:
    if choice.covariates:
        notify("covariates-unused", "Transmissions need no covariates, since each parent is their own control.")
    unusable = {
        "condition": tests.condition,
        "forward_selection": tests.forward_selection,
        "effect": tests.effect != "additive",
    }
    if name := next((name for name, value in unusable.items() if value), None):
        message = f"The option {name.replace('_', '-')} does not apply to a test of transmissions."
        raise InputError(message, code="bad-parameter", field=name, hint="Leave it out, or set compare to people.")


def _report_unknown(cohort: Cohort, unknown: BoolArray) -> None:
    if count := round(cohort.calls.counts[unknown].sum()):
        absent = cohort.sheet is not None and (cohort.sheet_rows[unknown] < 0).any()
        notify(
            "ids-not-in-sheet" if absent else "trait-missing",
            f"Left out {counted(count, 'person', 'people')} who {'are not in the samples sheet or ' if absent else ''}"
            f"lack the trait or a covariate: {listing(cohort.calls.people[unknown])}.",
            count=count,
            level="warning" if absent else "info",
        )


def _warn_of_notations(cohort: Cohort, traits: Traits, tested: BoolArray) -> None:
    """People whose typings are written differently were typed elsewhere, and may differ in other ways too."""
    y, differing = traits.y[tested] - (traits.y[tested].mean() if tested.any() else 0), []
    for locus in cohort.calls.loci:
        written = np.array(locus.notations, dtype=object)[locus.codes[tested]] if locus.notations else np.empty(0)
        for notation in sorted(set(written) - {""}):
            has = (written == notation) - np.mean(written == notation)
            if (has @ y) ** 2 * len(y) > _TELLING_Z**2 * (has @ has) * (y @ y):
                differing.append(locus.marker.name)
                break
    if differing:
        notify(
            "notation-differs",
            f"How the names at {listing(differing)} are written goes with {traits.name}. They were brought to one "
            "notation, but people typed in different laboratories may differ in ancestry or in typing errors too.",
            count=len(differing),
            level="warning",
        )


def _families(cohort: Cohort, tested: BoolArray, choice: TraitOptions, reading: CohortOptions) -> IntArray | None:
    """Each row's family, if some of the tested people share one. Somebody without a family is one of their own."""
    name, taken = choice.family_column, {name_key(column) for column in (*choice.columns, reading.population or "")}
    if name is not None and name.casefold() == "none":
        return None
    if name is None:
        usual = set(map(name_key, FAMILY_NAMES)) - taken
        name = next((column for column in cohort.column_names if name_key(column) in usual), None)
    if name is None:
        families = cohort.pedigree.families if cohort.pedigree else np.arange(len(tested))
    else:
        table, column, rows = cohort.column(name, "family_column")
        labels = pd.Series(np.append(table.text(column), "")[rows]).str.casefold()
        alone = labels.isin([*MISSING_LABELS, "0", "-", "none"]).to_numpy()
        families = np.where(alone, len(labels) + np.arange(len(labels)), pd.factorize(labels)[0])
    count = len(np.unique(families[tested]))
    # A PLINK file of unrelated people may have one name for all their families.
    if count == tested.sum() or (count == 1 and choice.family_column is None):
        return None
    if count < _FEWEST_FAMILIES and choice.family_column is None:
        raise InputError(
            f"The {tested.sum():,} people fall into only {count} families. Are they relatives, or is "
            f"{name or 'family'!r} a cohort or a site?",
            code="choose-column",
            field="family_column",
            hint="Set family-column to none if they are unrelated. So few families can show little.",
            choices=[*filter(None, [name]), "none"],
        )
    message = (
        f"The {tested.sum():,} people are in {counted(count, 'family', 'families')}, and every test allows for that."
    )
    notify("families", message, count=count)
    return families
