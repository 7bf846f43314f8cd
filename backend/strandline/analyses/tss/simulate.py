"""Simulated studies on disk: the examples, and the benchmark's input."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from strandline.analyses.tss.model import random_genome
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.model.simulated_reads import Reads, SimulationPlan, log_normal, simulate_study
from strandline.analyses.tss.model.simulated_variants import simulate_counts, simulate_relative
from strandline.analyses.tss.model.study import StartSiteStudy
from strandline.analyses.tss.reading.wiggle import write_wiggle
from strandline.analyses.tss.sites.selection import place_frame
from strandline.contract.arrays import IntArray
from strandline.contract.declaration import Example
from strandline.contract.ranges import ranges
from strandline.formats.fasta import write_fasta

_EXAMPLE = SimulationPlan(length=250_000)


def _write_genome(folder: Path, plan: SimulationPlan) -> tuple[Axis, dict[str, bytes], IntArray, dict[str, list[Path]]]:
    rng = np.random.default_rng(plan.seed)
    axis = Axis(["chromosome", "plasmid"], np.array([plan.length - plan.length // 8, plan.length // 8]))
    genes, sites = random_genome.random_genes(rng, axis)
    sequences = random_genome.with_promoters(rng, axis, random_genome.random_sequences(rng, axis), sites)
    paths = {
        "genome": folder / "genome.fa",
        "annotation": folder / "genes.gff3",
        "reference": folder / "true_sites.tsv",
    }
    write_fasta(paths["genome"], sequences)
    write_genes(paths["annotation"], genes)
    write_sites(paths["reference"], axis, sites)
    return axis, sequences, sites, {name: [path] for name, path in paths.items()}


def write_study(folder: Path, plan: SimulationPlan = _EXAMPLE) -> Example:
    axis, sequences, sites, inputs = _write_genome(folder, plan)
    return Example({"tracks": write_tracks(simulate_study(axis, sequences, sites, plan), folder / "tracks"), **inputs})


def write_lists(folder: Path) -> Example:
    """The true sites as the reference, and a list that misses some, misplaces some and adds others."""
    axis, _, sites, inputs = _write_genome(folder, SimulationPlan(length=600_000))
    rng = np.random.default_rng(2)
    found = sites[rng.random(len(sites)) < 0.85]
    found = found + rng.choice(np.arange(-2, 3), len(found), p=[0.02, 0.07, 0.82, 0.07, 0.02])
    at = np.unique(np.r_[found, found[::10] + rng.integers(20, 90, len(found[::10]))])
    listed: pd.DataFrame = place_frame(axis, at).assign(height=np.ceil(log_normal(rng, 40, 1.4, len(at))).astype(int))
    listed.sort_values(["replicon", "position"]).to_csv(folder / "my_sites.tsv", sep="\t", index=False)
    return Example({"sites": [folder / "my_sites.tsv"], **inputs})


def write_counts(folder: Path) -> Example:
    """Three replicates before and after a heat shock, in which σ32 promoters rise and some of the others fall."""
    axis, sequences, sites, inputs = _write_genome(folder, SimulationPlan(length=500_000))
    rng = np.random.default_rng(3)
    direction = rng.choice([0, 1, -1], len(sites), p=[0.78, 0.1, 0.12])
    sequences = random_genome.with_promoters(rng, axis, sequences, sites[direction > 0], random_genome.HEAT_SHOCK_BOXES)
    write_fasta(inputs["genome"][0], sequences)
    counts = simulate_counts(rng, direction * rng.uniform(1.5, 4, len(sites)))
    names = [f"{condition}_rep{replicate}" for condition in ("Before", "Heat") for replicate in (1, 2, 3)]
    table = place_frame(axis, sites).join(pd.DataFrame(counts, columns=names))
    table.sort_values(["replicon", "position"]).to_csv(folder / "counts.tsv", sep="\t", index=False)
    inputs.pop("reference")[0].unlink()
    return Example({"counts": [folder / "counts.tsv"], **inputs})


def write_strains(folder: Path, length: int = 200_000) -> Example:
    """Three relatives of one genome. A site is lost with its promoter's best bases, and now and then by chance."""
    rng, axis = np.random.default_rng(4), Axis(["ancestor"], np.array([length]))
    sites = random_genome.random_genes(rng, axis)[1]
    (sequence,) = random_genome.with_promoters(rng, axis, random_genome.random_sequences(rng, axis), sites).values()
    inputs: dict[str, list[Path]] = {"sites": [], "genomes": []}
    for name in ("coastal", "gut", "soil"):
        bases, position, broken = simulate_relative(rng, axis, sequence, sites)
        found = position[(position != 0) & ~broken & (rng.random(len(sites)) > 0.03)]
        listed = pd.DataFrame({"replicon": f"{name}1", "position": abs(found), "strand": np.where(found > 0, "+", "-")})
        for slot, file in (("sites", f"{name}_sites.tsv"), ("genomes", f"{name}.fa")):
            (folder / slot).mkdir(exist_ok=True)
            inputs[slot].append(folder / slot / file)
        listed.sort_values("position").to_csv(inputs["sites"][-1], sep="\t", index=False)
        write_fasta(inputs["genomes"][-1], {f"{name}1": bases})
    return Example(inputs)


def small_simulation(_: Path) -> Example:
    return Example(parameters={"length": 100_000})


def write_genes(path: Path, genes: pd.DataFrame) -> None:
    lines = (
        f"{gene.replicon}\tsimulated\tgene\t{gene.start}\t{gene.end}\t.\t{gene.strand}\t.\tID={gene.gene};locus_tag={gene.gene}\n"
        for gene in genes.itertuples()
    )
    path.write_text("##gff-version 3\n" + "".join(lines), encoding="utf-8")


def write_sites(path: Path, axis: Axis, at: IntArray) -> None:
    place_frame(axis, at[np.argsort(axis.unstranded(at), kind="stable")]).to_csv(path, sep="\t", index=False)


def write_tracks(study: StartSiteStudy, folder: Path) -> list[Path]:
    """Wiggle files as READemption and its like write them: no zeros, and negative values on the reverse strand."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for condition in study.conditions:
        for kind, libraries in (("enriched", condition.enriched), ("control", condition.controls)):
            for library in libraries:
                for strand in ("forward", "reverse"):
                    paths.append(folder / f"{condition.name}_{kind}_rep{library.replicate}_{strand}.wig")
                    write_wiggle(paths[-1], _every_base(study.axis, library.coverage, reverse=strand == "reverse"))
    return paths


def _every_base(axis: Axis, coverage: Coverage, *, reverse: bool) -> Iterator[tuple[str, IntArray, IntArray]]:
    for name, (start, end, value) in zip(axis.names, coverage.by_replicon(axis, reverse=reverse), strict=True):
        widths = end - start
        yield name, ranges(start + 1, widths), np.repeat(value.astype(np.int32) * (-1 if reverse else 1), widths)


def write_alignments(path: Path, axis: Axis, sequences: dict[str, bytes], reads: Reads) -> None:
    """A sorted BAM file with bases and qualities, so that it is as costly to read as a real one."""
    import pysam

    rng, bases = np.random.default_rng(1), [sequences[name].decode() for name in axis.names]
    qualities = "".join(rng.choice(list("FFFFFF:,"), 10_000))
    replicon, position, reverse = axis.locate(reads.start)
    length = reads.end - reads.start
    left = np.where(reverse, position - length, position - 1)
    rows = np.column_stack([replicon, left, length, 16 * reverse, rng.integers(9900, size=len(left))])
    with (sam := path.with_suffix(".sam")).open("w", encoding="utf-8") as out:
        out.writelines(f"@SQ\tSN:{name}\tLN:{len(sequences[name])}\n" for name in axis.names)
        out.writelines(
            f"SIM:7:HXX:1:{tile}:{number}\t{flag}\t{axis.names[on]}\t{at + 1}\t42\t{size}M\t*\t0\t0\t"
            f"{bases[on][at : at + size]}\t{qualities[tile : tile + size]}\tAS:i:0\tNM:i:0\tNH:i:1\n"
            for number, (on, at, size, flag, tile) in enumerate(rows[np.lexsort((left, replicon))].tolist())
        )
    pysam.view("-b", "-o", str(path), str(sam), catch_stdout=False)
    sam.unlink()
