"""Each allele against all the others at its locus; holding some fixed; and choosing them one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.comparison import Comparison
from strandline.analyses.haplotypes.association.people import People
from strandline.analyses.haplotypes.presenting import allele_name
from strandline.analyses.haplotypes.reading.cohort import Cohort
from strandline.analyses.haplotypes.reading.genotypes.choice import locus_key
from strandline.analyses.haplotypes.reading.hla_notation import names_meant
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks

MOST_STEPS = 20
_FEWEST_COPIES, _OWN_TERM = 0.01, 5


@dataclass(frozen=True)
class Condition:
    locus: int
    name: str
    alleles: frozenset[str] | None = None
    """None for the whole locus."""


def read_conditions(words: Sequence[str], cohort: Cohort) -> list[Condition]:
    """A word is a locus, or a locus and an allele with * or = between them. A shortened name holds all its alleles."""
    loci = cohort.calls.loci
    places = {locus_key(locus.marker.name): at for at, locus in enumerate(loci)}
    conditions = []
    for word in dict.fromkeys(words):
        gene, _, allele = word.replace("=", "*").partition("*")
        at = places.get(locus_key(gene))
        typed = (
            []
            if at is None
            else sorted({name for call in loci[at].calls for pair in call for copy in pair for name in copy})
        )
        meant = [name for name in typed if name in (allele, word, f"*{allele}")] or names_meant(
            allele, typed, gene, cohort.hla
        )
        if at is None or (allele and not meant):
            names = [locus.marker.name for locus in loci]
            raise InputError(
                f"{clipped(word)!r} is not among the analysed loci."
                if at is None
                else f"Nobody has {clipped(word)!r}.",
                code="unknown-condition",
                field="condition",
                hint=f"Name one of {listing(names, 12)}, or an allele of one, as in DQB1*06:02 or rs123=A.",
                choices=names[:200] if at is None else [allele_name(names[at], name) for name in typed[:200]],
            )
        conditions.append(Condition(at, word, frozenset(meant) if allele else None))
    return conditions


def conditioned(people: People, conditions: Sequence[Condition]) -> People:
    """The people who were typed at these conditions' loci, with their doses as further covariates."""
    columns = {name: doses for condition in conditions for name, doses in _doses(people, condition).items()}
    held = people.given(columns) if columns else people
    if left_out := len(people.y) - len(held.y):
        message = f"Left out {counted(left_out, 'person', 'people')}{people.where} who lack a locus that is held fixed."
        notify("condition-untyped", message, count=left_out)
    return held


def _doses(people: People, condition: Condition) -> dict[str, FloatArray]:
    locus = people.typings.loci[condition.locus]
    if (carried := people.at([condition.locus])) is None:
        return {}
    alleles = [locus.alleles[number] for number in carried.fit.haplotypes[:, 0]]
    if condition.alleles is None:
        # Each allele against the commonest; the rare ones share a term.
        common = max(1, int((2 * carried.fit.people * carried.fit.frequencies >= _OWN_TERM).sum()))
        names = [allele_name(locus.name, allele) for allele in [*alleles[1:common], "rare"][: len(alleles) - 1]]
        terms = np.minimum(np.arange(len(alleles)), common) - 1
    else:
        names = [condition.name]
        terms = np.array([-1 if condition.alleles.isdisjoint(allele.split("/")) else 0 for allele in alleles])
    if terms.max() < 0:
        return {}
    doses = np.full((len(people.y), len(names)), np.nan)
    doses[carried.who] = carried.doses(terms, people.effect if condition.alleles else "additive").toarray()
    return dict(zip(names, doses.T, strict=True))


def allele_tests(comparison: Comparison, order: Sequence[int], *, effects: bool = True) -> pd.DataFrame:
    """A row for each allele that somebody has: the loci in `order`, and at each the commonest allele first."""

    def test(at: int) -> pd.DataFrame:
        locus = comparison.typings.loci[at]
        if (carried := comparison.at([at])) is None:
            return pd.DataFrame()
        fit = carried.fit
        present = int((2 * fit.people * fit.frequencies >= _FEWEST_COPIES).sum())
        frame = carried.each(
            np.where(np.arange(len(fit.frequencies)) < present, np.arange(len(fit.frequencies)), -1), effects=effects
        )
        alleles = [locus.alleles[number] for number in fit.haplotypes[:present, 0]]
        return pd.concat([pd.DataFrame({"locus": locus.name, "allele": alleles}), frame], axis=1)

    frames = [frame for frame in map_chunks(test, order, stage="Testing alleles") if len(frame)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["locus", "allele", "p"])


def forward_selection(people: People, first: pd.DataFrame, order: Sequence[int], threshold: float) -> pd.DataFrame:
    """At each step the strongest allele's row, given those of the earlier steps. `first` is `allele_tests`' table."""
    tests, steps, names = first, [first.iloc[:0]], [locus.name for locus in people.typings.loci]
    while len(steps) <= MOST_STEPS and (tests.p < threshold).any():
        # Of a SNP's two alleles, the rarer.
        best = tests.iloc[np.lexsort((tests.frequency, np.log(tests.p.clip(1e-300)).round(6)))[0]]
        at = names.index(best.locus)
        rows = tests if tests is first else allele_tests(people, [at])
        steps.append(rows[(rows.locus == best.locus) & (rows.allele == best.allele)])
        held = Condition(at, allele_name(best.locus, best.allele), frozenset(best.allele.split("/")))
        people = people.given(_doses(people, held))
        if not people.suffice(np.arange(len(people.y))):
            break
        tests = allele_tests(people, order, effects=False)
    chosen = pd.concat(steps, ignore_index=True)
    chosen.insert(0, "step", np.arange(1, len(chosen) + 1))
    return chosen
