"""The `strandseq` run: read the inputs, analyse each sample apart, and report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.calling.haplotags import haplotagged_files
from strandline.analyses.strandseq.calling.result import Run, build_result
from strandline.analyses.strandseq.inputs import (
    CallOptions,
    CellFiles,
    CellOptions,
    ComparisonOptions,
    PhaseOptions,
    Questions,
)
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.refining import bins_to_read, inversion_ends, refined_switches
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.reading.conditions import read_conditions
from strandline.analyses.strandseq.reading.regions import read_intervals
from strandline.analyses.strandseq.study import notices
from strandline.analyses.strandseq.study.fitting import Fitted, Study
from strandline.contract.errors import InputError
from strandline.contract.parallel import map_chunks
from strandline.results.result import Result

MAX_INTERVALS = 20_000


def run(
    files: CellFiles,
    questions: Questions,
    reading: CellOptions,
    calling: CallOptions,
    phasing: PhaseOptions,
    comparison: ComparisonOptions,
    seed: int,
) -> Result:
    if calling.haplotag and not files.variants:
        raise haplotags_need_variants()
    study = Study(files, reading, phasing)
    intervals = features = conditions = None
    if questions.intervals:
        intervals = read_intervals(questions.intervals, study.bins, "intervals", most=MAX_INTERVALS)
    if questions.features:
        features = read_intervals(questions.features, study.bins, "features")
    if questions.groups:
        conditions = read_conditions(questions.groups, study.samples, study.cells, study.file_names, comparison)

    rules = CallRules(calling.min_llr, calling.min_posterior)
    fitted = study.fit(rules)
    normalised = fitted.checked[0].counts.normalised
    notices.about_normalisation(normalised, has_track=study.has_track)
    samples, ends = list(fitted.samples), {}
    for at, sample in enumerate(samples if fitted.headers else ()):
        samples[at], ends[sample.name] = _with_single_reads(sample, fitted)
    tagged = (
        haplotagged_files(samples, fitted.headers, study.counting, study.snvs)
        if calling.haplotag and study.snvs
        else ()
    )
    return build_result(
        Run(
            fitted.checked, samples, replace(rules, normalised=normalised or study.has_track), intervals, features,
            conditions, ends, study.snvs, phasing.min_phase_posterior, dict(tagged), seed,
        )
    )  # fmt: skip


def haplotags_need_variants() -> InputError:
    hint = "Give the donor's SNVs or a population's list of sites as the variants."
    return InputError(
        "Reads can be tagged only once SNVs are phased.", code="missing-input", field="variants", hint=hint
    )


def _with_single_reads(sample: Sample, fitted: Fitted) -> tuple[Sample, pd.DataFrame]:
    """Place each switch and each inversion's ends between reads."""
    wanted = np.zeros((len(sample.distinct), len(sample.checked.counts.bins)), dtype=bool)
    wanted[:, sample.genome.coverage.index] = bins_to_read(sample)
    rows = range(len(wanted))
    reads = list(map_chunks(lambda row: fitted.reads_of(sample, row, wanted[row]), rows, stage="Placing breakpoints"))
    strands = replace(sample.strands, switches=refined_switches(sample, reads))
    return replace(sample, strands=strands), inversion_ends(sample, reads)
