"""How the inputs are understood, before the run."""

from dataclasses import replace

from strandline.analyses.tss.inputs import CallerOptions, TrackDesign, TrackOptions, Tracks
from strandline.analyses.tss.reading.design import CHOICES, Pair, design_grid, entries_of, libraries_of
from strandline.analyses.tss.reading.libraries import LibraryReading, load_study
from strandline.analyses.tss.reading.lists import read_genome
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_LIBRARIES_READ = 12


def preview(
    tracks: Tracks,
    design: TrackDesign | None,
    genome: Genome | None,
    caller: CallerOptions,
    reading: TrackOptions,
) -> Preview:
    """A fault is a warning here, not an error: the grid that cures it must stay in view."""
    entries = entries_of(tracks.files, design.sheet if design else None)
    used = [entry for entry in entries if entry.library != "ignore"]
    summary = [
        Headline("tracks", "Tracks", len(used)),
        Headline("conditions", "Conditions", len({entry.condition for entry in used})),
    ]
    tables = [PreviewTable.of("design", "What each track is", design_grid(entries), CHOICES)]
    choices = {}
    try:
        pairs = libraries_of(entries)
        for kind, title in (("enriched", "Enriched libraries"), ("control", "Controls")):
            summary.append(Headline(kind, title, sum(pair.forward.library == kind for pair in pairs)))
        how = LibraryReading(reading, needs_unit=caller.method != "tsspredator")
        tables.append(_first_look(pairs, read_genome(genome), replace(how, start_only=True)))
    except InputError as error:
        notify(error.code, str(error).removesuffix(f" [{error.code}]"), level="warning")
        choices = {error.field: error.choices} if error.field and error.choices else {}
    return Preview(summary=summary, tables=tables, choices=choices)


def _first_look(pairs: list[Pair], sequences: dict[str, bytes], how: LibraryReading) -> PreviewTable:
    libraries = load_study(pairs[:_LIBRARIES_READ], sequences, None, how).libraries
    shown = libraries[["condition", "library", "replicate", "signal"]].assign(
        unit=[f"{unit:g}" for unit in libraries["unit"]]
    )
    return PreviewTable.of("libraries", "What one read is worth, going by the start of each file", shown)
