"""What would be simulated."""

from strandline.analyses.tss.inputs import SiteList
from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from strandline.analyses.tss.simulation.pipeline import ground_truth
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.preview import Preview


def preview(
    genome: Genome | None,
    sites: SiteList | None,
    length: int,
    depth: int,
    conditions: int,
    replicates: int,
    controls: bool,
    seed: int,
) -> Preview:
    axis, _, at = ground_truth(genome, sites, SimulationPlan(length, depth, 1, conditions, replicates, controls, seed))
    bases = int(axis.lengths.sum())
    summary = [
        Headline("bases", "Genome (nt)", bases),
        Headline("true_sites", "True sites", len(at)),
        Headline("reads", "Reads per library", round(bases * depth / 1e6)),
    ]
    return Preview(summary=summary)
