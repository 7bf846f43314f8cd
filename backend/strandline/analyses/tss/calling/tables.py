"""What a calling run stores beside its sites: candidates' measures, library checks and processing sites."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.model import predator
from strandline.analyses.tss.model.callers import Callers
from strandline.analyses.tss.model.enrichment import Contrast
from strandline.analyses.tss.model.merging import Pooled
from strandline.analyses.tss.model.steps import STRONG_STARTS, STRONG_STEP
from strandline.analyses.tss.model.study import Condition, StartSiteStudy
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.sites.selection import Selection, list_column, place_frame
from strandline.analyses.tss.sites.tables import COLUMNS, candidate_table
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks
from strandline.results.naming import told_apart
from strandline.results.tables import Table

_LIBRARY_COLUMNS: dict[str, str | tuple[str, str]] = {
    "condition": "The growth condition.",
    "library": "Enriched or control.",
    "replicate": "The replicate's label.",
    "signal": "Whether the tracks hold read coverage or counts of 5′ ends.",
    "unit": "The value that one read adds to the tracks.",
    "unit_from": "Whether the unit was given, recovered from the values or assumed. Aligned reads count 1.",
    "starts": "Read starts in the library.",
    "left_out": "The share of those that lie in rRNA and its like, and so do not count towards depth.",
    "read": "For aligned reads, the read of each pair whose 5′ end was counted.",
    "clipped": "For aligned reads, the share that was left out for a clipped 5′ end.",
    "sense": "The share of genes with more reads on their own strand than opposite. Empty without an annotation.",
    "agreement": "Mean correlation with the other replicates, of log starts at the called sites.",
    "forward": "The file of the forward strand.",
    "reverse": "The file of the reverse strand.",
    "correlations": "The correlation with each library.",
}
_CONDITION_COLUMNS: dict[str, str | tuple[str, str]] = {
    "condition": "The growth condition.",
    "enriched": "Enriched libraries.",
    "controls": "Control libraries.",
    "depth_ratio": "Enriched read starts for each one of the controls, without rRNA and its like.",
    "background_ratio": "The same at ordinary positions, which a site must exceed. Empty if there is no background.",
    "spread": "How widely log2 of enriched over control varies at well-covered positions. Below 4 is suspect.",
    "favoured": "The share of the strong steps that the enrichment favours as it does start sites.",
    "depleted": "The share of the strong steps that it depletes as much.",
    "candidates": "Peaks of at least two read starts.",
    "detected": "Sites detected in this condition.",
    "seeds": "Strong sites that the promoter was learned from. It takes 30.",
    "promoter_gain": "The seeds' mean score for the box when held out. Below 1, no motif was found and none is used.",
}
_BOX_COLUMNS = {"condition": "The growth condition.", "offset": "Bases from the site, which is 0."} | {
    base: f"The chance of {base}." for base in "ACGT"
}


def stored_candidates(callers: Callers, pooled: Pooled, false_chance: FloatArray, *, like_predator: bool) -> pa.Table:
    """Heights are starts per million, except that TSSpredator's own are kept so that it picks the same primaries."""
    study, sites = callers.study, pooled.sites

    def measure(number: int) -> tuple[FloatArray, FloatArray, FloatArray]:
        condition, at = study.conditions[number], pooled.places[:, number]
        per_million = condition.starts[at] * 1e6 / condition.depth(condition.starts)
        if not like_predator:
            return per_million, per_million, _steps_per_million(condition, at)
        steps = np.stack([_highest_step(replicate, at) for replicate in callers.normalised[number]], axis=1)
        steps[:, :, 0] *= min(one.standard * one.enriched.unit for row in callers.normalised for one in row)
        return per_million, steps[:, :, 0].max(axis=1), steps

    per_million, heights, steps = zip(*map_chunks(measure, range(len(study.conditions))), strict=True)
    by_replicate = np.concatenate(steps, axis=1)
    columns: dict[str, Any] = {
        "score": sites["score"].to_numpy(),
        "false_chance": pa.array(false_chance, pa.float32(), from_pandas=True),
        "height": np.max(heights, axis=0).astype(np.float32),
        "condition": pa.array([condition.name for condition in study.conditions]).take(sites["condition"].to_numpy()),
        **{name: sites[name].to_numpy() for name in ("starts", "control_starts", "replicates", "shift")},
        **{name: pa.array(sites[name], pa.float32(), from_pandas=True) for name in ("step", "enrichment", "promoter")},
        "scores": list_column(pooled.scores, np.float64),
        "heights": list_column(np.column_stack(heights)),
        "starts_per_million": list_column(np.column_stack(per_million)),
        **{f"replicate_{name}s": list_column(by_replicate[:, :, at]) for at, name in enumerate(predator.MEASURES)},
    }
    return candidate_table(study.axis, sites["at"].to_numpy(np.int64), columns)


def false_shares(candidates: pa.Table, thresholds: FloatArray) -> FloatArray:
    """The estimated share of false calls at each threshold, from stored candidates."""
    score, chance = (candidates[name].to_numpy().astype(np.float64) for name in ("score", "false_chance"))
    calls = np.searchsorted(-score, -thresholds, side="right")
    return np.asarray(np.r_[np.nan, np.cumsum(chance)][calls] / np.maximum(calls, 1))


def _steps_per_million(condition: Condition, at: IntArray) -> FloatArray:
    """Shape (sites, enriched libraries, `predator.MEASURES`)."""
    steps = []
    for library in condition.enriched:
        control = condition.control_of(library)
        depth, control_depth = (condition.depth(one.starts) for one in (library, control or library))
        replicate = predator.Replicate(library, control, depth, control_depth)
        measured = replicate.measure(at).assign(height=library.starts[at] * 1e6 / depth)
        steps.append(measured[predator.MEASURES].to_numpy(np.float32))
    return np.stack(steps, axis=1)


def _highest_step(replicate: predator.Replicate, at: IntArray) -> FloatArray:
    """A replicate's own step may lie a base to either side."""
    steps = np.array([replicate.measure(at + offset)[predator.MEASURES] for offset in (0, -1, 1)])
    highest: FloatArray = steps[np.argmax(steps[:, :, 0], axis=0), np.arange(len(at))].clip(min=0)
    return highest


def study_tables(callers: Callers, chosen: Selection, libraries: pd.DataFrame) -> list[Table]:
    study = callers.study
    correlations = _correlations(study, chosen.at)
    group = libraries.groupby(["condition", "library"]).ngroup().to_numpy()
    siblings = (group[:, None] == group) & ~np.eye(len(group), dtype=bool)
    libraries = libraries.copy()
    libraries.insert(9, "agreement", pd.DataFrame(np.where(siblings, correlations, np.nan)).mean(axis=1))
    processing = "Ends that the enrichment depletes, which come from cleavage. They are never called in that condition."
    unenriched = "Strong steps that the enrichment does not favour. They are never called in that condition."
    end_columns = COLUMNS | {"condition": "The growth condition."}
    strong = [
        found.unenriched & (found.candidates["step"] >= STRONG_STEP) & (found.candidates["starts"] >= STRONG_STARTS)
        for found in callers.evidence
    ]
    tables = [
        _counts(study, chosen),
        Table("libraries", "Libraries", "How each library was read, and its checks.", libraries, _LIBRARY_COLUMNS),
        Table(
            "conditions", "Conditions", "Depth, sites and promoter.", _conditions(callers, chosen), _CONDITION_COLUMNS
        ),
        Table(
            "processing_sites",
            "Processing sites",
            processing,
            _ends(callers, [found.processed for found in callers.evidence]),
            end_columns,
        ),
        Table("unenriched_sites", "Unenriched steps", unenriched, _ends(callers, strong), end_columns),
        Table(
            "correlations",
            "Correlations",
            "Between libraries.",
            pa.table({"correlations": list_column(correlations)}),
            _LIBRARY_COLUMNS,
            detail=True,
        ),
    ]
    boxes = [
        pd.DataFrame(
            {
                "condition": condition.name,
                "offset": range(-36, -4),
                **dict(zip("ACGT", found.promoters.box.T, strict=True)),
            }
        )
        for condition, found in zip(study.conditions, callers.evidence, strict=True)
        if found.promoters and found.promoters.found
    ]
    if boxes:
        tables.append(
            Table(
                "promoters",
                "Promoter boxes",
                "The box that each condition's seeds taught.",
                pd.concat(boxes),
                _BOX_COLUMNS,
            )
        )
    return tables


def _counts(study: StartSiteStudy, chosen: Selection) -> Table:
    libraries = [(condition.name, library) for condition in study.conditions for library in condition.enriched]
    names = told_apart(f"{condition}_rep{library.replicate}" for condition, library in libraries)
    counts = [library.starts.around(study.axis, chosen.at, (-1, 1))[0] for _, library in libraries]
    rows = pd.concat([chosen.sites[PLACE], pd.DataFrame(dict(zip(names, counts, strict=True)))], axis=1)
    columns = COLUMNS | {name: (name, "Reads of this library that start within 1 nt of the site.") for name in names}
    return Table("counts", "Counts", "Read starts at each site in each enriched library.", rows, columns)


def _correlations(study: StartSiteStudy, at: IntArray) -> FloatArray:
    at = np.sort(at)
    libraries = [library for condition in study.conditions for library in condition.libraries]
    if len(at) < 3:
        return np.full((len(libraries), len(libraries)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.atleast_2d(np.corrcoef(np.log1p([library.starts[at] for library in libraries])))


def _conditions(callers: Callers, chosen: Selection) -> pd.DataFrame:
    rows = [
        {
            "condition": condition.name,
            "enriched": len(condition.enriched),
            "controls": len(condition.controls),
            "depth_ratio": condition.depth_ratio or np.nan,
            "background_ratio": found.background or np.nan,
            **{
                name: getattr(found.contrast or Contrast(None, np.nan), name)
                for name in ("spread", "favoured", "depleted")
            },
            "candidates": len(found.candidates),
            "detected": detected,
            "seeds": len(found.seeds),
            "promoter_gain": found.promoters.gain if found.promoters else np.nan,
        }
        for condition, found, detected in zip(
            callers.study.conditions, callers.evidence, chosen.detected.sum(axis=0), strict=True
        )
    ]
    return pd.DataFrame(rows)


def _ends(callers: Callers, rows: "Sequence[BoolArray | pd.Series[bool]]") -> pd.DataFrame:
    axis = callers.study.axis
    sites = pd.concat(
        found.candidates[own].assign(condition=condition.name)
        for condition, found, own in zip(callers.study.conditions, callers.evidence, rows, strict=True)
    )
    sites = sites.iloc[np.argsort(axis.unstranded(sites["at"].to_numpy()), kind="stable")].reset_index(drop=True)
    measures = sites[["condition", "starts", "control_starts", "step", "enrichment"]]
    return pd.concat([place_frame(axis, sites["at"].to_numpy()), measures], axis=1)
