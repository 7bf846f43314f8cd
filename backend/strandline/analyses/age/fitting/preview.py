"""How the inputs of `age-reference` are understood."""

import pandas as pd

from strandline.analyses.age.inputs import AgeReference, Bulk, ColumnOptions, FitOptions, ReferenceOptions
from strandline.analyses.age.previewing import first_rows, formats_of
from strandline.analyses.age.reading.bulk import AgedSamples, file_samples, head_of, matrix_samples, only_table
from strandline.analyses.age.reading.methylation_matrix import read_level_matrix
from strandline.analyses.age.reading.reference import load_reference
from strandline.analyses.age.reading.reference_tables import holds_lines
from strandline.contract.errors import InputError
from strandline.contract.notices import collect_notices, pass_on
from strandline.inputs.sheet import Sheet
from strandline.results.manifest import Headline
from strandline.results.preview import Preview


def preview(
    bulk: Bulk, samples: Sheet | None, stated: ReferenceOptions, fitting: FitOptions, columns: ColumnOptions
) -> Preview:
    if (head := head_of(bulk)) is None:
        found = file_samples(bulk.files, samples, columns, stated.unit)
        formats = formats_of([bulk.files[at] for at in found.sources], fitting.five_columns)
        return _of_samples(found, "One file for each sample", formats)
    if holds_lines(head):
        about = load_reference(AgeReference(files=bulk.files, loaded=bulk.loaded), stated, start_only=True).about
        return Preview(summary=[Headline("input", "Input", "A scAge reference, to import"), *about.headlines()])
    with collect_notices() as notices:
        matrix = read_level_matrix(only_table(bulk), head, start_only=True)
        try:
            found = matrix_samples(matrix, samples, columns, stated.unit)
        except InputError as error:
            # Unless a sheet was held against every sample, what is missing may stand further down.
            if matrix.whole or error.code == "unit-needed" or (samples and matrix.has_every_sample):
                raise
            notices.clear()
            matrix = read_level_matrix(only_table(bulk), head)
            found = matrix_samples(matrix, samples, columns, stated.unit)
    pass_on(notices)
    sites = f"{'at least ' if matrix.has_every_sample and not matrix.whole else ''}{len(matrix.keys):,}"
    return _of_samples(found, f"A matrix of {sites} sites", {}, complete=matrix.whole or matrix.has_every_sample)


def _of_samples(found: AgedSamples, layout: str, more: dict[str, list[str]], *, complete: bool = True) -> Preview:
    rows = pd.DataFrame({"sample": found.names, "age": found.ages})
    if found.animals != found.names:
        rows["animal"] = found.animals
    summary = [Headline("input", "Input", layout)]
    if complete:
        span = f"{rows.age.min():g} to {rows.age.max():g} {found.unit}"
        summary += [Headline("samples", "Samples with an age", len(rows)), Headline("ages", "Ages", span)]
    title = "Samples" if complete else "Samples at the start of the file"
    return Preview(
        summary=summary, tables=[first_rows("bulk_samples", title, rows, more)], proposals={"unit": found.unit}
    )
