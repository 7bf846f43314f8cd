"""Ways to make and to read splicing inputs and results."""

import zipfile

import numpy as np
import pandas as pd

from strandline.cli.main import main
from strandline.inputs.stored_psi import stored_psi
from tests.support import CASES

SPLICING_CASES = CASES / "splicing"


def star_lines(counts, chrom="c", strand="+"):
    code = 1 if strand == "+" else 2
    return "".join(f"{chrom}\t{a}\t{b}\t{code}\t{code}\t0\t{reads}\t0\t30\n" for (a, b), reads in counts.items())


def gtf_lines(transcripts, chrom="c", strand="+"):
    return "".join(
        f'{chrom}\tx\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id "g"; transcript_id "t{number}";\n'
        for number, exons in enumerate(transcripts)
        for start, end in exons
    )


def psi_frame(result, features="events"):
    """Events by samples."""
    blocks = []
    for block in stored_psi(result, features):
        grid = np.full((len(block.ids), len(result.details["samples"])), np.nan)
        grid[block.feature, block.sample] = block.psi
        blocks.append(pd.DataFrame(grid, pd.Index(block.ids, name="event"), result.details["samples"]))
    return pd.concat(blocks)


def values(result, event):
    """Each sample's Psi, rounded, and its case."""
    numbers = result.figure_numbers("psi_by_group", event=event)
    return {r.sample: (None if pd.isna(r.psi) else round(float(r.psi), 6), r.case) for r in numbers.itertuples()}


def only_event(result):
    (event,) = result.events.event
    return event


def tree_of(result, folder):
    with zipfile.ZipFile(result.export("outrigger_output.zip", folder / "tree.zip")) as archive:
        archive.extractall(folder)
    return folder / "outrigger_output"


def junction_reads(result, folder):
    return pd.read_csv(tree_of(result, folder) / "junctions" / "reads.csv", dtype={"chrom": str, "sample_id": str})


def outrigger(*words):
    """Run a step in this process, and return its exit code."""
    return main(["outrigger", *map(str, words)])
