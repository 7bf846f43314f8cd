"""From the inputs to counts, conditions and the comparisons to make. The preview and the run share it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from strandline.analyses.tss.inputs import ChangeOptions, Genes, LibrarySheet, SiteCounts
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.changes import size_factors
from strandline.analyses.tss.reading.counts import CountTable, conditions_by_name, read_count_table
from strandline.analyses.tss.reading.genes import on_replicons
from strandline.analyses.tss.reading.lists import axis_around, on_known_replicons
from strandline.analyses.tss.reading.organism import read_genome, read_organism
from strandline.analyses.tss.reading.replicon_names import RepliconNames, parse_renames
from strandline.analyses.tss.reading.site_lists import PLACE, ListedSites
from strandline.analyses.tss.sites.controls import has_genome
from strandline.analyses.tss.sites.selection import GENOME_FILE, axis_of, genes_of, lengths_of, select
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.inputs.genome import Genome
from strandline.inputs.samples import Found, Mismatch, Role, Unlisted, group_role, match_samples
from strandline.inputs.study_design import covariate_terms, study_design
from strandline.results.result import Result
from strandline.stats.glm import independent_columns

MOST_COMPARISONS = 50
_TELLING_SITES = 20
"""Two libraries do not have so many different counts in common, site for site, by chance."""


@dataclass(frozen=True)
class Replicates:
    """The libraries, with those that share a unit of the design summed."""

    names: list[str]
    counts: IntArray
    """Shape (sites, replicates)."""
    conditions: list[str]
    condition: IntArray
    covariates: pd.DataFrame
    comparisons: list[tuple[int, int]]
    """Each is a baseline and the condition that is set against it."""

    def name(self, comparison: tuple[int, int]) -> str:
        return f"{self.conditions[comparison[1]]} vs {self.conditions[comparison[0]]}"

    def is_replicated(self, comparison: tuple[int, int]) -> bool:
        return bool(np.bincount(self.condition)[list(comparison)].min() >= 2)


@dataclass(frozen=True)
class Setting:
    """Where the sites lie."""

    sites: pd.DataFrame
    """Under the replicon names of `axis`, and indexed by their row of the counts."""
    axis: Axis
    sequences: dict[str, bytes]
    genes: pd.DataFrame | None


def counts_of(given: SiteCounts) -> tuple[CountTable, pd.DataFrame]:
    """The table, and each library's condition as far as the table or its run says."""
    if (run := given.result) is None:
        table = read_count_table(given.file if given.files else given.loaded)
        conditions = conditions_by_name(list(table.columns))
    else:
        conditions = np.repeat(run.details["conditions"], run.details["replicates"]).tolist()
        _check_conditions(run.details["conditions"])
        table = read_count_table(run.table("counts") if "counts" in run.tables else _counts_of_old_run(run))
    return table, pd.DataFrame({"library": list(table.columns), "condition": conditions})


def _counts_of_old_run(run: Result) -> pd.DataFrame:
    """Release 0.2.0 stored each library's starts at the site itself, per million."""
    if run.parameters["method"] == "tsspredator":
        raise InputError("This run kept no counts.", code="wrong-result", field="counts", hint="Run tss again.")
    notify("old-counts", "This run kept only the reads that start at each site's very base. A new one counts ±1 nt.")
    chosen, libraries = select(run, None), run.table("libraries").query("library == 'enriched'")
    counts = chosen.matrix("replicate_heights", len(libraries)) * libraries["starts"].to_numpy() / 1e6
    names = libraries["condition"] + "_rep" + libraries["replicate"]
    return pd.concat([chosen.sites[PLACE], pd.DataFrame(np.rint(counts).astype(np.int64), columns=names)], axis=1)


def _check_conditions(conditions: list[str]) -> None:
    if len(conditions) < 2:
        raise InputError(
            f"The libraries share the condition {listing(map(repr, conditions)) or 'unknown'}. A comparison takes two.",
            code="one-condition",
            field="libraries",
            hint="Give libraries of at least two conditions.",
        )


def replicates_of(
    table: CountTable, proposal: pd.DataFrame, sheet: LibrarySheet | None, options: ChangeOptions
) -> Replicates:
    if sheet is None and len(unknown := proposal["library"][proposal["condition"] == ""]):
        raise InputError(
            f"Which condition is {listing(unknown)} of?",
            code="unclear-condition",
            field="libraries",
            hint="Fill in the form's grid, or give a sheet with the columns library and condition. Columns named like "
            "heat_rep1 need neither.",
        )
    role = group_role(options.group_by, required=True)
    left_out = Mismatch("unlisted-libraries", "Left out {count} with no condition in {sheet}: {names}.", "column")
    absent = Mismatch("absent-libraries", "{sheet} lists {count} that the counts lack: {names}.", "name")
    samples = match_samples(
        Found(list(table.columns)),
        sheet or LibrarySheet(loaded=proposal),
        options.sheet,
        unlisted=Unlisted(drop=True, dropped=left_out, needs=role),
        absent=absent,
    )
    groups = samples.groups(role)
    assert groups
    _check_conditions(groups.order)
    counts = table.counts(samples.names)
    if (empty := ~counts.any(axis=0)).any():
        message = f"{listing(np.array(samples.names)[empty])} has no read at any site."
        raise InputError(message, code="empty-library", source=table.table.source, hint="Leave it out of the sheet.")
    _check_copies(counts, samples.names, table.table.source)
    design = study_design(samples, groups.codes, options.adjust_for, spent=[groups.column])
    design.ask_about_others(np.log(counts / size_factors(counts) + 5), what="the count of read starts")
    # Libraries of one culture or donor in one condition are not independent.
    unit = design.units.labels if design.units else np.array(samples.names, object)
    if design.pairs and (donors := samples.groups(Role("adjust_for", design.pairs))):
        unit = np.where(donors.codes >= 0, donors.labels + " " + groups.labels, unit)
    replicate, names = pd.factorize(unit)
    first = np.unique(replicate, return_index=True)[1]
    summed = counts @ np.eye(len(names), dtype=np.int64)[replicate]
    covariates = _of_replicates(design.covariates, replicate)
    comparisons = _comparisons(groups.order, options.baseline)
    return Replicates(list(names), summed, groups.order, groups.codes[first], covariates, comparisons)


def _check_copies(counts: IntArray, names: list[str], source: str) -> None:
    """A copy would pass for a replicate that does not scatter at all."""
    seen: dict[bytes, str] = {}
    for name, own in zip(names, counts.T, strict=True):
        if (first := seen.setdefault(own.tobytes(), name)) != name and len(np.unique(own)) >= _TELLING_SITES:
            raise InputError(
                f"{clipped(first)} and {clipped(name)} have the same count at every site, so one is a copy.",
                code="copied-library",
                source=source,
                hint="Give that library's own counts, or leave it out of the sheet.",
            )


def _of_replicates(covariates: pd.DataFrame, replicate: IntArray) -> pd.DataFrame:
    """A row for each replicate. Where its libraries differ, it has their mean, or their share in each batch."""
    merged, means = (pd.DataFrame(index=range(replicate.max() + 1)) for _ in range(2))
    for name, column in covariates.items():
        if (column.groupby(replicate).nunique() == 1).all():
            merged[name] = column.groupby(replicate).first()
            continue
        is_measured = pd.api.types.is_float_dtype(column)
        terms = column.to_frame() if is_measured else pd.get_dummies(column, str(name), " ", drop_first=True)
        means = means.join(terms.astype(float).groupby(replicate).mean())
    # Shares that are the same in all replicates, or in all of a donor's, leave nothing more to allow for.
    known = covariate_terms(merged)
    adds = independent_columns(np.hstack([known, means.to_numpy(float)]), np.ones(len(known)))[known.shape[1] :]
    return merged.join(means.loc[:, adds])


def _comparisons(conditions: list[str], baseline: str | None) -> list[tuple[int, int]]:
    pairs = list(combinations(range(len(conditions)), 2))
    if baseline is not None:
        if baseline not in conditions:
            message, hint = f"There is no condition {clipped(baseline)!r}.", f"There are {listing(conditions, 12)}."
            raise InputError(message, code="bad-parameter", field="baseline", hint=hint, choices=conditions)
        pairs = [(conditions.index(baseline), other) for other, name in enumerate(conditions) if name != baseline]
    if len(pairs) > MOST_COMPARISONS:
        raise InputError(
            f"There would be {len(pairs):,} comparisons; the limit is {MOST_COMPARISONS}.",
            code="too-many-comparisons",
            field="baseline",
            choices=conditions,
            hint="Name the baseline that the others are compared with, or keep fewer conditions.",
        )
    return pairs


def setting_of(
    table: CountTable, run: Result | None, genome: Genome | None, annotation: Genes | None, rename: list[str] | None
) -> Setting:
    """A run brings its own genome and genes, unless others are given."""
    organism, source, renames = read_organism(genome, annotation), table.table.source, parse_renames(rename)
    sequences, annotated = organism.sequences, organism.annotated
    if run and not sequences and has_genome(run):
        sequences = read_genome(Genome((Source(GENOME_FILE, run.file(GENOME_FILE)),)))
    # Without a genome a run's replicon ends with its last read, which is no place to close a circle.
    certain = {name: len(bases) for name, bases in sequences.items()}
    lengths = certain or (lengths_of(axis_of(run)) if run else {})
    known = list(lengths) or [name for name in table.sites["replicon"].unique() if name]
    known = known or (annotated.genes["replicon"].unique().tolist() if annotated else ["genome"])
    names = RepliconNames(known, "the genome" if lengths else "the counts", renames)
    rows, nothing = table.sites.assign(row=table.sites.index), np.zeros((len(table.sites), 0))
    sites = on_known_replicons(ListedSites(source, rows, [], nothing, nothing > 0), names, lengths).sites
    genes = on_replicons(annotated, names, certain) if annotated else genes_of(run) if run else None
    places = [sites, *([] if genes is None else [genes.rename(columns={"end": "position"})])]
    return Setting(sites.set_index("row")[PLACE], axis_around(places, lengths, source), sequences, genes)
