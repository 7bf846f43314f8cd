"""The `tss` analysis, from its inputs to its result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.calling.checks import check_enrichment, check_first_position, report_limits
from strandline.analyses.tss.calling.exports import stored_read_starts
from strandline.analyses.tss.calling.tables import false_shares, stored_candidates, study_tables
from strandline.analyses.tss.inputs import (
    SCORER_FILE,
    CallerOptions,
    ClassOptions,
    Genes,
    SiteList,
    TrackDesign,
    TrackOptions,
    Tracks,
    TrainedScorer,
)
from strandline.analyses.tss.model import predator
from strandline.analyses.tss.model.callers import THRESHOLDS, Callers
from strandline.analyses.tss.model.comparison import ReferenceSites, agreement_table, threshold_grid
from strandline.analyses.tss.model.false_calls import false_chances
from strandline.analyses.tss.model.merging import Pooled
from strandline.analyses.tss.model.trained import Scorer
from strandline.analyses.tss.reading.design import entries_of, libraries_of
from strandline.analyses.tss.reading.libraries import LibraryReading, Loaded, load_study
from strandline.analyses.tss.reading.lists import on_known_replicons
from strandline.analyses.tss.reading.organism import Organism, read_organism
from strandline.analyses.tss.reading.scorer import read_scorer
from strandline.analyses.tss.reading.site_lists import ListedSites
from strandline.analyses.tss.sites.browser import coverage_tracks, genome_browser
from strandline.analyses.tss.sites.selection import Selection, lengths_of, listed_sites, places_of
from strandline.analyses.tss.sites.tables import (
    CURVE_COLUMNS,
    class_headlines,
    class_methods,
    common_details,
    common_tables,
    report_pseudogenes,
)
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import side_by_side
from strandline.contract.progress import report_progress
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

_MOST_IN_BROWSER = 100_000
_LOWEST_ON_SLIDER = -6.0
_WORRYING_FALSE_SHARE = 0.25


@dataclass(frozen=True)
class _Findings:
    summary: list[Headline]
    tables: list[Table]
    methods: str
    details: dict[str, Any]
    chosen: Selection
    shown: pa.Table
    """The candidates that the slider can reach."""
    model: Scorer | None


def run(
    tracks: Tracks,
    design: TrackDesign | None,
    genome: Genome | None,
    annotation: Genes | None,
    reference: SiteList | None,
    scorer: TrainedScorer | None,
    *,
    caller: CallerOptions,
    reading: TrackOptions,
    rules: ClassOptions,
    seed: int,
) -> Result:
    _check_settings(caller, has_reference=reference is not None, has_scorer=scorer is not None)
    # The small files come first, so that a fault in one of them is reported before the tracks are read.
    pairs = libraries_of(entries_of(tracks.files, design.sheet if design else None, reading.numbers))
    listed, model = listed_sites(reference) if reference else None, read_scorer(scorer) if scorer else None
    organism = read_organism(genome, annotation)
    if caller.method == "tsspredator":
        organism = _without_pseudogenes(organism)
    loaded = load_study(pairs, organism, LibraryReading(reading, caller.method))
    study, callers = loaded.study, Callers(loaded.study)
    check_enrichment(loaded, callers.evidence, reading)
    check_first_position(loaded, callers.evidence)
    jobs: list[Callable[[], Any]] = [
        lambda: _findings(callers, loaded, listed, model, caller, rules, seed),
        lambda: coverage_tracks(study.axis, study.conditions),
        lambda: stored_read_starts(loaded),
    ]
    found, coverage, read_starts = side_by_side(jobs)
    files, view = genome_browser(found.chosen, found.shown, study.sequences, coverage)
    if found.model:
        files[SCORER_FILE] = lambda path: path.write_text(found.model.model_dump_json(), encoding="utf-8")
    return Result.create(
        summary=found.summary,
        tables=found.tables,
        methods=found.methods,
        details=found.details,
        files=files | read_starts,
        genome_view=view,
    )


def _without_pseudogenes(organism: Organism) -> Organism:
    """As TSSpredator reads an annotation."""
    if not (annotated := organism.annotated) or not (count := int(annotated.genes["pseudogene"].sum())):
        return organism
    notify("pseudogenes", f"Left out {counted(count, 'pseudogene')}, as TSSpredator does.", count=count)
    return replace(organism, annotated=replace(annotated, genes=annotated.genes[~annotated.genes["pseudogene"]]))


def _check_settings(settings: CallerOptions, *, has_reference: bool, has_scorer: bool) -> None:
    if settings.method == "trained" and not (has_reference or has_scorer):
        hint = "Give a list of known sites as the reference, or an earlier run's scorer."
        raise InputError(
            "The trained caller has nothing to learn from.", code="missing-input", field="reference", hint=hint
        )
    if has_scorer and settings.method != "trained":
        hint = "Set the method to trained, or leave the scorer out."
        raise InputError("Only the trained caller uses a scorer.", code="bad-parameter", field="method", hint=hint)
    unused = {
        "preset": settings.preset != "balanced" and settings.method == "three-step",
        "detector": settings.detector != "moving-z" and settings.method != "three-step",
        "placement": settings.placement != "rises" and settings.method != "three-step",
        "matching-replicates": settings.matching_replicates != 1 and settings.method != "tsspredator",
    }
    if names := [name for name, ignored in unused.items() if ignored]:
        notify("unused-parameter", f"The method {settings.method} does not use {listing(names)}.", level="warning")


def _reference(listed: ListedSites, loaded: Loaded) -> ReferenceSites:
    study = loaded.study
    sites = on_known_replicons(
        listed, loaded.names, {name: len(bases) for name, bases in study.sequences.items()}
    ).sites
    # Without a genome a replicon ends with its last read, and sites beyond that cannot be placed.
    placed = sites["position"] <= sites["replicon"].map(lengths_of(study.axis)) + 20
    if not placed.any():
        hint = "Check that the list is of this genome."
        raise InputError("Every site lies past the tracks' end.", code="past-the-end", source=listed.source, hint=hint)
    if beyond := int((~placed).sum()):
        notify("beyond-tracks", f"Left out {counted(beyond, 'reference site')} past the tracks' end.", count=beyond)
    at = np.sort(places_of(study.axis, sites[placed]))
    reference = ReferenceSites(study.axis, at, study.expressed(at))
    if reference.covered_share < 1:
        message = f"The reference covers {reference.covered_share:.0%} of the genome; only that part judges or trains."
        notify("partial-reference", message, level="warning")
    return reference


def _call(
    callers: Callers, settings: CallerOptions, reference: ReferenceSites | None, model: Scorer | None, seed: int
) -> tuple[Pooled, Scorer | None]:
    if model:
        return callers.apply(model), model
    if settings.method == "trained" and reference:
        return callers.train(reference, seed)
    if settings.method == "three-step":
        return callers.three_step(settings.detector, [settings.placement], seed)[0], None
    if settings.method == "tsspredator":
        return callers.predator(settings.preset, settings.matching_replicates), None
    return callers.step(), None


def _findings(
    callers: Callers,
    loaded: Loaded,
    listed: ListedSites | None,
    given: Scorer | None,
    settings: CallerOptions,
    rules: ClassOptions,
    seed: int,
) -> _Findings:
    study, like_predator, held_out = loaded.study, settings.method == "tsspredator", given is None
    reference = _reference(listed, loaded) if listed else None
    pooled, model = _call(callers, settings, reference, given, seed)
    report_limits(loaded, callers.evidence, uses_evidence=settings.method in ("step", "trained"))
    report_pseudogenes(loaded.genes)
    report_progress("Classifying the sites")
    preset = THRESHOLDS[settings.preset] if settings.method in ("step", "trained") else 0.0
    threshold = preset if settings.threshold is None else settings.threshold
    candidates = stored_candidates(
        callers, pooled, _false_chances(callers, pooled, threshold), like_predator=like_predator
    )
    names = [condition.name for condition in study.conditions]
    chosen = Selection.of(candidates, threshold, study.axis, names, loaded.genes, rules, not like_predator)
    if not len(chosen):
        notify("no-sites", f"None of the {len(candidates):,} candidates reaches the threshold.", level="warning")
    height = "Step height" if like_predator else "Starts per million"
    tables = common_tables(chosen, candidates, reference, f"{height} in the highest condition.")
    tables += study_tables(callers, chosen, loaded.libraries)
    summary = [Headline("sites", "Start sites", len(chosen)), *_false_headline(chosen), *class_headlines(chosen)]
    if reference:
        headlines, curve = _judged(reference, pooled, chosen)
        summary += headlines
        if "false_share" in (headline.name for headline in summary):
            curve.insert(2, "false_share", false_shares(candidates, curve["threshold"].to_numpy()))
        tables.append(
            Table("thresholds", "Thresholds", "Agreement with the reference at each threshold.", curve, CURVE_COLUMNS)
        )
    if reference and not held_out:
        notify("scorer-reused", "If the scorer was trained on this reference, precision and recall are flattered.")
    shown, slider = _slider(candidates, chosen)
    details = common_details(chosen, study.sequences, height) | {
        "slider": slider,
        "replicates": [len(condition.enriched) for condition in study.conditions],
        "least_ratio": predator.PRESETS[settings.preset].ratio if like_predator else 0,
    }
    methods = _methods(callers, chosen, settings, compared=reference is not None, trained_here=held_out)
    return _Findings(summary, tables, methods, details, chosen, shown, model)


def _false_chances(callers: Callers, pooled: Pooled, threshold: float) -> FloatArray:
    """Most candidates score far too low to be worth the time."""
    reachable = pooled.sites["score"].to_numpy() >= min(threshold, _LOWEST_ON_SLIDER)
    chances = np.full(len(reachable), np.nan)
    chances[reachable] = false_chances(callers.study, callers.evidence, pooled.sites["at"].to_numpy()[reachable])
    return chances


def _false_headline(chosen: Selection) -> list[Headline]:
    if np.isnan(share := chosen.false_share):
        if len(chosen):
            message = "The share of false calls cannot be estimated. That takes 100 peaks, and a control or a promoter."
            notify("false-calls-unknown", message)
        return []
    if share > _WORRYING_FALSE_SHARE:
        message = f"About {share:.0%} of the calls are false. A higher threshold gives fewer and surer sites."
        notify("many-false-calls", message, level="warning")
    about = "The share of the sites that are no start sites, going by their enrichment and their promoters."
    return [Headline("false_share", "Estimated false share", share, about)]


def _slider(candidates: pa.Table, chosen: Selection) -> tuple[pa.Table, list[float]]:
    """The candidates that the slider can reach, and its ends."""
    score = candidates["score"].to_numpy()
    if not len(score):
        return candidates, [chosen.threshold - 1, chosen.threshold + 1]
    low = min(
        max(_LOWEST_ON_SLIDER, np.floor(score[-1]), *np.ceil(score[_MOST_IN_BROWSER : _MOST_IN_BROWSER + 1])),
        chosen.threshold,
    )
    high = max(min(np.ceil(score[0]), 40), chosen.threshold, low + 1)
    return candidates.slice(0, np.count_nonzero(score >= low)), [float(low), float(high)]


def _judged(reference: ReferenceSites, pooled: Pooled, chosen: Selection) -> tuple[list[Headline], pd.DataFrame]:
    at, score, tolerance = (
        pooled.sites["at"].to_numpy(np.int64),
        pooled.sites["score"].to_numpy(),
        chosen.rules.tolerance,
    )
    found, thresholds = reference.agreement(chosen.at, tolerance), threshold_grid(score)
    headlines = [
        Headline("precision", "Precision", found.precision, f"Calls within {tolerance} nt of a reference site."),
        Headline("recall", "Recall", found.recall, f"Of the {found.expressed:,} expressed reference sites."),
        Headline("recall_all", "Recall of all", found.recall_all, f"Of all {found.listed:,} reference sites."),
        Headline("f1", "F1", found.f1, "The harmonic mean of precision and recall."),
    ]
    if suggestion := reference.suggest(at, score, tolerance):
        about = "The F1 of regions that had no part in choosing their threshold."
        headlines.append(Headline("suggested_threshold", "Suggested threshold", suggestion[0], "For the best F1."))
        headlines.append(Headline("held_out_f1", "Held-out F1", suggestion[1].f1, about))
    curve = agreement_table(reference.agreements(at, score, thresholds, tolerance))
    curve.insert(0, "threshold", thresholds)
    return headlines, curve


def _methods(
    callers: Callers, chosen: Selection, settings: CallerOptions, *, compared: bool, trained_here: bool
) -> str:
    conditions = callers.study.conditions
    enriched, controls = (sum(len(getattr(one, kind)) for one in conditions) for kind in ("enriched", "controls"))
    learned = any(found.has_promoter for found in callers.evidence)
    limits = predator.PRESETS[settings.preset]
    terms = [
        "the excess of read starts over the 50 nt upstream (negative binomial)",
        *["enrichment over the control"] * bool(controls),
        *["agreement between replicates"] * (enriched > len(conditions)),
        *["a promoter model learned from the strongest sites and cross-fitted in five folds"] * learned,
    ]
    how = {
        "step": f"Peaks of read starts were scored by {'; '.join(terms)}",
        "three-step": f"Anomalous regions of coverage were found by {settings.detector}, and sites were placed in them "
        f"({settings.placement}) and scored by their rise and anomaly",
        "trained": "Peaks of read starts were scored by the log odds of gradient-boosted trees, trained "
        + (
            "on the reference list; each 10 kb region was scored by a model that had not seen it"
            if trained_here
            else "in an earlier run"
        ),
        "tsspredator": f"The rules of TSSpredator (Dugar et al. 2013) were applied with a step height of "
        f"{limits.height:g}, a step factor of {limits.factor:g}, an enrichment factor of {limits.ratio:g} and "
        f"{counted(settings.matching_replicates, 'matching replicate')}, and steps were scored by log2 of their margin",
    }[settings.method]
    sentences = [
        f"Transcription start sites were called with Strandline from {enriched} enriched and {controls} control "
        f"libraries in {counted(len(conditions), 'condition')}.",
        f"{how}. Sites that scored at least {chosen.threshold:g} were kept.",
        *[f"A two-group mixture of enrichment and promoter scores put the false ones at {chosen.false_share:.0%}."]
        * (not np.isnan(chosen.false_share)),
        *[class_methods(chosen)] * (chosen.genes is not None),
        *[f"Calls were matched one to one with the reference within {chosen.rules.tolerance} nt."] * compared,
    ]
    return " ".join(sentences)
