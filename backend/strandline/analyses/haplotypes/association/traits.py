"""A trait and its covariates, from the genotype table or the samples sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import TraitOptions
from strandline.analyses.haplotypes.reading.cohort import Cohort
from strandline.contract.arrays import BoolArray, FloatArray, TextArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.formats.tables.numbers import looks_numeric
from strandline.formats.tables.words import MISSING
from strandline.inputs.sheet_table import label_key
from strandline.inputs.study_design import MOST_NUMBERED, names_a_quantity
from strandline.stats.design import MAX_CATEGORIES

_CASE_WORDS = ("case", "cases", "affected", "patient", "yes", "y", "true", "positive", "disease")
_PEOPLE_PER_LABEL, _DOSAGES = 10, [0, 1, 2]
_SENTINELS = (-9, -99, -999, -9999)
_UNKNOWN = (MISSING - {"none", "-"}) | {"unknown", "missing"}


@dataclass(frozen=True)
class Column:
    """One value for each row of the cohort: numbers with NaN for unknown, or text with ""."""

    name: str
    values: FloatArray | TextArray

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    @property
    def known(self) -> BoolArray:
        return np.asarray(self.values != "" if self.is_text else ~pd.isna(self.values))


@dataclass(frozen=True)
class Traits:
    name: str
    y: FloatArray
    case: str | None
    """What 1 stands for in a binary trait; None for a measurement."""
    covariates: list[Column]
    known: BoolArray


def read_traits(cohort: Cohort, choice: TraitOptions, missing: Sequence[str]) -> Traits:
    trait = _column(cohort, choice.trait, "trait", missing)
    named = dict.fromkeys(choice.covariates or ())
    covariates = [_numbered_as_labels(_column(cohort, name, "covariates", missing)) for name in named]
    if trait.name in [covariate.name for covariate in covariates]:
        message = f"{trait.name} is both the trait and a covariate."
        raise InputError(message, code="bad-covariate", field="covariates", hint="Remove it from the covariates.")
    known = np.all([column.known for column in (trait, *covariates)], axis=0)
    y, case = _response(trait, known, choice, has_children=cohort.pedigree is not None)
    return Traits(trait.name, y, case, covariates, known)


def _column(cohort: Cohort, name: str, field: str, missing: Sequence[str]) -> Column:
    table, column, rows = cohort.column(name, field)
    text = pd.Series(table.text(column))
    unknown = {*_UNKNOWN, *map(str.lower, missing)}
    # A 0 that stands for an untyped allele is still a value here, except in PLINK's coding of a trait.
    if field != "trait" or set(text.str.lower()) - unknown - {"-9"} != {"1", "2"}:
        unknown.discard("0")
    given = np.flatnonzero(~text.str.lower().isin(unknown))
    if 2 * looks_numeric(table.arrow(column))[given].sum() <= len(given):
        labels = np.full(len(table) + 1, "", dtype=object)
        # Case and case are one class.
        labels[given] = text[given].groupby(text[given].map(label_key)).transform("first")
        return Column(table.header[column], labels[rows])
    numbers = np.full(len(table) + 1, np.nan)
    numbers[given] = table.take(given).numbers(column, hundred_percent=1)
    sentinel = np.isin(numbers, _SENTINELS)
    if sentinel.any() and not (numbers[~sentinel] < 0).any():
        message = (
            f"{numbers[sentinel][0]:g} in {table.header[column]}, whose other values are not negative, was read as "
            f"unknown."
        )
        notify("missing-code", message, count=int(sentinel.sum()), level="warning")
        numbers[sentinel] = np.nan
    return Column(table.header[column], numbers[rows])


def _numbered_as_labels(column: Column) -> Column:
    """Centres 1 to 5 are no measurement, and a score of 1 to 5 is adjusted for as well by a term for each value."""
    if column.is_text or names_a_quantity(column.name):
        return column
    values = np.unique(column.values[column.known])
    few = 2 < len(values) <= min(MOST_NUMBERED, column.known.sum() / _PEOPLE_PER_LABEL)
    if not few or (values % 1).any() or values.tolist() == _DOSAGES:
        return column
    message = (
        f"{column.name} has only {len(values)} whole numbers, so each was a category. For one slope, give the column "
        f"a unit, as in {column.name} (points)."
    )
    notify("numbered-categories", message)
    labels = [f"{value:.0f}" if known else "" for value, known in zip(column.values, column.known, strict=True)]
    return Column(column.name, np.array(labels, object))


def _response(
    trait: Column, known: BoolArray, choice: TraitOptions, *, has_children: bool
) -> tuple[FloatArray, str | None]:
    values = sorted(set(trait.values[trait.known if has_children else known].tolist()))
    written = [value if trait.is_text else f"{value:g}" for value in values]

    def ask(message: str, code: str, field: str, choices: Sequence[str], hint: str) -> InputError:
        return InputError(message, code=code, field=field, choices=choices[:MAX_CATEGORIES], hint=hint)

    # In a study of trios, the affected children may be the only people whose trait is given.
    if (
        has_children
        and len(values) == 1
        and written[0].lower() in (*_CASE_WORDS, "1", "2", (choice.case or "").lower())
    ):
        return (trait.values == values[0]).astype(np.float64), written[0]
    if len(values) < 2:
        raise InputError(
            f"{trait.name} is {f'{written[0]} in' if values else 'unknown in'} everybody, so nothing can go with it.",
            code="constant-trait",
            field="trait",
            hint="Choose a trait that varies.",
        )
    if choice.case is None and choice.family == "auto" and values == [0, 1, 2]:
        message = f"{trait.name} holds 0, 1 and 2. Is it a measurement, or PLINK's unknown, control and case?"
        hint = "Set family to quantitative; or to binary, with 0 among the missing tokens or a value named as the case."
        raise ask(message, "choose-family", "family", ["quantitative", "binary"], hint)
    two_classes = choice.case is not None or trait.is_text or len(values) == 2
    if choice.family == "quantitative" or (choice.family == "auto" and not two_classes):
        if trait.is_text:
            raise ask(
                f"{trait.name} holds words, not measurements.",
                "choose-family",
                "family",
                ["binary"],
                "Set family to binary.",
            )
        return trait.values.astype(np.float64), None

    if choice.case is not None:
        cases = [at for at, text in enumerate(written) if text.casefold() == choice.case.casefold()]
    elif len(values) == 2:
        cases = [at for at, text in enumerate(written) if text.lower() in _CASE_WORDS] if trait.is_text else [1]
    else:
        cases = []
    if len(cases) != 1:
        raise ask(
            f"Which value of {trait.name} marks a case? It has {listing(written, 8)}.",
            "choose-case",
            "case",
            written,
            "Set case.",
        )
    controls = listing(written[: cases[0]] + written[cases[0] + 1 :])
    notify("binary-trait", f"People whose {trait.name} is {written[cases[0]]} are cases; {controls} are controls.")
    return (trait.values == values[cases[0]]).astype(np.float64), written[cases[0]]
