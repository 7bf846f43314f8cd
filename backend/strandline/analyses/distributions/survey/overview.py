"""What `modality` and `voyages` both report about their labels: counts, transitions, notices and methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.distributions.model.labels import INSUFFICIENT, MODALITIES, SHAPES
from strandline.analyses.distributions.survey import columns
from strandline.analyses.distributions.survey.describe import Survey, named
from strandline.contract.arrays import IntArray
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.tables import Table

Pair = tuple[int, int]

_OTHER_METHODS = {
    "coverage": "Labels are those of the coverage model.",
    "binning": "Labels are those of the ideal three-bin histogram with the least Jensen-Shannon divergence.",
    "dip": "Events were labelled bimodal where the dip test (Hartigan and Hartigan 1985) gave p < 0.05.",
    "marvel": "Labels follow MARVEL's rule with its bimodal adjustment (Wen et al. 2023), with evenly spaced jitter.",
}


def comparison_name(groups: Sequence[str], pair: Pair) -> str:
    return f"{groups[pair[0]]} → {groups[pair[1]]}"


def label_grid(survey: Survey, described: pd.DataFrame) -> IntArray:
    """The numbers of the headline labels, shape (events, groups)."""
    return described["modality"].cat.codes.to_numpy(np.int64).reshape(-1, len(survey.groups))


def group_table(survey: Survey, described: pd.DataFrame) -> pd.DataFrame:
    events = (label_grid(survey, described) != INSUFFICIENT).sum(axis=0)
    table = pd.DataFrame({"group": survey.groups, "cells": list(map(len, survey.members)), "events": events})
    if survey.has_reads:
        table["median_reads"] = described.groupby("group", observed=False)["median_reads"].median().to_numpy()
        table["reads_per_molecule"] = np.where(events > 0, survey.depth.reads_per_molecule, np.nan)
    return table


def shared_tables(survey: Survey, described: pd.DataFrame, pairs: Sequence[Pair]) -> list[Table]:
    labels = label_grid(survey, described)
    counts, transitions = _counts(survey, labels), _transitions(survey, labels, pairs)
    return [
        Table("counts", "Counts", "How many events have each modality in each group.", counts, columns.COUNT),
        Table(
            "transitions",
            "Transitions",
            "How the events that are described in two groups change modality between them.",
            transitions,
            columns.TRANSITION,
        ),
        Table("groups", "Groups", "The size and depth of each group.", group_table(survey, described), columns.GROUP),
    ]


def _counts(survey: Survey, labels: IntArray) -> pd.DataFrame:
    counts = np.array([np.bincount(column, minlength=len(MODALITIES)) for column in labels.T])
    listed = counts.any(axis=0) | ((np.arange(len(MODALITIES)) < len(SHAPES)) & (survey.method != "dip"))
    shares = counts / np.maximum(counts[:, :INSUFFICIENT].sum(axis=1, keepdims=True), 1)
    shares[:, INSUFFICIENT] = np.nan
    group, label = np.nonzero(np.broadcast_to(listed, counts.shape))
    names = {"group": named(group, survey.groups), "modality": named(label, MODALITIES)}
    return pd.DataFrame(names | {"events": counts[group, label], "share": shares[group, label]})


def _transitions(survey: Survey, labels: IntArray, pairs: Sequence[Pair]) -> pd.DataFrame:
    size = len(MODALITIES)
    counts = np.zeros((len(pairs), size, size), np.int64)
    for at, (one, other) in enumerate(pairs):
        counts[at] = np.bincount(labels[:, one] * size + labels[:, other], minlength=size**2).reshape(size, size)
    pair, before, after = np.nonzero(counts[:, :INSUFFICIENT, :INSUFFICIENT])
    ends = {"from_modality": named(before, MODALITIES), "to_modality": named(after, MODALITIES)}
    return pd.DataFrame(pair_columns(survey.groups, pairs, pair) | ends | {"events": counts[pair, before, after]})


def pair_columns(groups: Sequence[str], pairs: Sequence[Pair], which: IntArray) -> dict[str, Any]:
    ends = np.array(pairs, dtype=np.int64).reshape(-1, 2)[which]
    return {
        "comparison": pd.Categorical([comparison_name(groups, pair) for pair in pairs]).take(which),
        "from_group": named(ends[:, 0], groups),
        "to_group": named(ends[:, 1], groups),
    }


def size_headlines(survey: Survey) -> list[Headline]:
    members = survey.matrix.grouping.members
    return [
        Headline("events", "Events", len(survey.matrix.events)),
        Headline("cells", "Cells", sum(map(len, members.values()))),
        Headline("groups", "Groups", len(members)),
    ]


def details(survey: Survey, featured_event: int) -> dict[str, Any]:
    return {
        "groups": survey.groups,
        "cutoff": survey.rule.cutoff,
        "depth_checked": survey.depth_checked,
        "featured_event": survey.matrix.events[featured_event],
    }


def report_labels(survey: Survey, described: pd.DataFrame, too_shallow: int) -> None:
    least = survey.settings.min_cells
    survey.matrix.report_shallow(too_shallow)
    source = survey.matrix.source
    if source.withheld and source.reads and (count := source.withheld.positive) > source.reads.positive / 2:
        message = f"The splicing run gave no Psi to {counted(count, 'value')} with few reads, which is most of them."
        notify("too-few-reads", f"{message} To describe shallow cells, lower its min-reads.", count=count)
    thin = label_grid(survey, described) == INSUFFICIENT
    if empty := [group for group, none in zip(survey.groups, thin.all(axis=0), strict=True) if none]:
        message = f"No event was measured in {least} cells of {listing(empty)}. The min-cells option sets that limit."
        notify("group-too-small", message, count=len(empty), level="warning")
    if count := int(thin[:, ~thin.all(axis=0)].sum()):
        message = f"In {counted(count, 'case')}, an event was measured in fewer than {least} cells of a group"
        notify("too-few-cells", f"{message} and has no modality or waypoint there.", count=count)
    if survey.corrects and (count := int(described["middle_fits_better"].sum())):
        message = f"Changed {counted(count, 'excluded or included label')} to middle, which fits better."
        notify("middle-fits-better", message, count=count)
    if not survey.depth_checked:
        if count := int((described["modality"] == "bimodal").sum()):
            cure = "See the coverage column." if survey.has_reads else "Give read counts to check them."
            message = "Cells with few reads show Psi near 0 or 1 whatever their truth, and depth was not checked for"
            notify(
                "depth-not-checked", f"{message} {counted(count, 'bimodal call')}. {cure}", count=count, level="warning"
            )
    elif count := int(described["bimodal_unsupported"].sum()):
        calls = counted(int((described["bayes"] == "bimodal").sum()), "bimodal call")
        message = f"Read depth does not support {count:,} of {calls} by Bayes factors."
        notify("bimodal-unsupported", f"{message} They take the coverage label, or are undetermined.", count=count)
    if survey.corrects and "donors_explain" in described and (count := int(described["donors_explain"].sum())):
        message = f"In {counted(count, 'bimodal call')}, the two modes are different donors or batches."
        notify("bimodal-between-donors", f"{message} Those are undetermined.", count=count)


def labelling_methods(survey: Survey) -> str:
    settings = survey.settings
    reads = f" with at least {counted(survey.matrix.min_reads, 'informative read')}" if survey.has_reads else ""
    parts = [
        f"Each event measured in at least {settings.min_cells} cells of a group{reads} was scored against families of "
        "Beta distributions (Song et al. 2017): first excluded and included, then bimodal and middle, with a cutoff of "
        f"{survey.rule.cutoff:.4g} on the log2 Bayes factor against the uniform distribution."
    ]
    if settings.preset != "default":
        parts.append("As in anchor 1.1.1, only Psi of exactly 0 or 1 was moved inward by 0.001.")
    if survey.corrects:
        parts.append("Excluded or included was changed to middle where middle had the higher Bayes factor.")
    if survey.depth_checked:
        used = zip(survey.depth.reads_per_molecule, survey.groups, survey.members, strict=True)
        values = listing((f"{value:g} in {group}" for value, group, held in used if len(held) >= settings.min_cells), 8)
        parts.append(
            "Read counts were fitted with a beta-binomial model that allows for several reads of one molecule "
            f"(reads per molecule: {values}), "
            "whose label needs a posterior of 0.8 and replaced any bimodal call that it did not support."
        )
        if survey.corrects and any(survey.depth.captures):
            parts.append(
                "A bimodal call also needed the reads within a cell to show both isoforms significantly less than "
                "half as often as at the group's other events of like depth and detection."
            )
    else:
        parts.append("Bimodal calls were not checked against read depth.")
    if survey.corrects and survey.sources is not None:
        parts.append("A bimodal call had to hold within donors and batches.")
    return " ".join(filter(None, [*parts, _OTHER_METHODS.get(survey.method)]))
