"""How a genotype file was understood."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from strandline.analyses.haplotypes.inputs import CohortFiles, GenotypeOptions
from strandline.analyses.haplotypes.reading.cohort import Cohort, read_cohort, untyped_rows
from strandline.analyses.haplotypes.reading.genotypes.calls import LocusCalls
from strandline.contract.errors import listing
from strandline.genome.sequences import natural_key
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

PREVIEW_ROWS = 20_000
_SHOWN_LOCI = 30


def preview(**arguments: Any) -> Preview:
    """Takes the inputs named as in `CohortFiles`, and the group `reading`."""
    reading = arguments["reading"]
    return cohort_preview(read_cohort(files_of(arguments), reading, max_rows=PREVIEW_ROWS), reading)


def files_of(arguments: Mapping[str, Any]) -> CohortFiles:
    return CohortFiles(**{name: arguments[name] for name in CohortFiles.__annotations__ if name in arguments})


def cohort_preview(cohort: Cohort, reading: GenotypeOptions) -> Preview:
    calls = cohort.calls
    people = int(calls.counts.sum())
    summary = [
        Headline("format", "Read as", calls.format),
        Headline("people", "People", f"{people:,} or more" if calls.cut_short else people),
        Headline("loci", "Loci", len(calls.loci)),
        Headline("missing_tokens", "Not typed", _tokens(cohort.missing_tokens)),
        Headline("null_tokens", "Null alleles", _tokens(cohort.null_tokens)),
    ]
    if cohort.labels is not None:
        summary.append(Headline("populations", "Populations", len(set(cohort.labels))))
    loci = pd.DataFrame([_describe(locus, cohort) for locus in calls.loci[:_SHOWN_LOCI]])
    title = "Loci" if len(calls.loci) <= _SHOWN_LOCI else f"The first {_SHOWN_LOCI} loci"
    names = [locus.marker.name for locus in calls.loci]
    choices = {"loci": list(calls.available), "null_loci": names}
    choices["population"] = cohort.column_names
    null_loci = [locus.marker.name for locus in calls.loci if locus.marker.null and not locus.marker.presence]
    return Preview(
        summary=summary,
        tables=[PreviewTable.of("loci", title, loci)],
        choices={name: offered for name, offered in choices.items() if offered and name in vars(reading)},
        proposals={"null_loci": null_loci} if null_loci else {},
    )


def _tokens(tokens: list[str]) -> str:
    return listing(token or "empty cells" for token in tokens) or "none seen"


def _describe(locus: LocusCalls, cohort: Cohort) -> dict[str, object]:
    marker = locus.marker
    alleles = sorted({name for call in locus.calls for pair in call for copy in pair for name in copy}, key=natural_key)
    place = {"Position": f"{marker.chromosome or ''}:{marker.position}".lstrip(":")} if marker.position else {}
    return {
        "Locus": marker.name,
        **place,
        "Alleles": listing(alleles, 4),
        "People not typed": int(cohort.calls.counts[untyped_rows(locus)].sum()),
        "Null allele": marker.null or "",
    }
