"""Imputation beside py-graph-imputation, a search of a million donors, and the comparison of populations."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

import strandline
from benchmarks.analyses import Run, analysed, memory_under, tenfold
from benchmarks.measure import DATA, PEERS, PeerMissingError, Row, warm, whole_process
from benchmarks.served import slowest_figure
from strandline.analyses.haplotypes.simulate import draw_people

MORE = DATA / "haplotypes" / "more"
FREQUENCIES = MORE / "eur_without_gbr.frequencies.tsv"
GRIM = PEERS / "grim"
LOCI = ("A", "C", "B", "DRB1", "DQB1")
_RUN_GRIM = "import sys; from grim import grim; grim.graph_freqs(path := sys.argv.pop()); grim.impute(path)"


def _held_out() -> pd.DataFrame:
    """The haplotypes of the population that the table was made without. Like any real people's, many are not in it."""
    real = pd.read_csv(MORE / "kg_hla_eur_eas.tsv", sep="\t", dtype=str, index_col="id").query("population == 'GBR'")
    return strandline.haplotypes(real, loci=list(LOCI)).frequencies


def _people(count: int, vague_share: float, table: pd.DataFrame | None = None) -> pd.DataFrame:
    """Drawn from the real table, or another. Some are typed at one field, and only at A, B and DRB1."""
    table, rng = pd.read_csv(FREQUENCIES, sep="\t") if table is None else table, np.random.default_rng(1)
    alleles = np.array([[name.rpartition("*")[2] for name in text.split("~")] for text in table.haplotype], object)
    drawn, vague = (
        draw_people(rng, np.arange(len(table)), table.frequency.to_numpy(), count),
        rng.random(count) < vague_share,
    )
    columns = {}
    for at, locus in enumerate(LOCI):
        coarse = np.array(["NA" if locus in ("C", "DQB1") else name[:3] + "XX" for name in alleles[:, at]], object)
        for side in (0, 1):
            columns[f"{locus}_{side + 1}"] = np.where(vague, coarse[drawn[:, side]], alleles[drawn[:, side], at])
    people = pd.DataFrame(columns).rename("P{}".format)
    return people.loc[:, (people != "NA").any()]


def _saved(path: Path, people: pd.DataFrame) -> Path:
    people.to_csv(path, sep="\t", index_label="id")
    return path


def _grim_settings(folder: Path, people: pd.DataFrame) -> Path:
    """The peer's example settings. It takes each group as the list of the table's alleles in it."""
    table = pd.read_csv(FREQUENCIES, sep="\t")
    known = sorted({name for text in table.haplotype for name in text.split("~")})
    lists = pd.Series(known).groupby([name.partition(":")[0] for name in known]).agg("/".join)

    def listed(locus: str, side: int) -> "pd.Series[str]":
        groups = locus + "*" + people[f"{locus}_{side}"].str[:2]
        return groups.map(lists).fillna(groups + ":01")

    typings = [listed(locus, 1) + "+" + listed(locus, 2) for locus in ("A", "B", "DRB1")]
    strings = pd.DataFrame({"gl": typings[0] + "^" + typings[1] + "^" + typings[2], "one": "CAU", "other": "CAU"})
    strings.to_csv(folder / "typings.csv", header=False)
    table.assign(pop="CAU")[["haplotype", "pop", "frequency"]].to_csv(
        folder / "hpf.csv", header=["hap", "pop", "freq"], index=False
    )
    (folder / "counts.txt").write_text("CAU,664,1.0\n")
    outputs = ("umug_freq", "umug_pops", "hap_freq", "hap_pops", "miss", "problem")
    settings = {
        "populations": ["CAU"],
        "loci_map": {locus: number for number, locus in enumerate(sorted(LOCI), 1)},
        "priority": {"alpha": 0.4999999, "delta": 0.4999999, "beta": 1e-7, "gamma": 1e-7, "eta": 0},
        "UNK_priors": "SR",
        "freq_trim_threshold": 1e-5,
        "factor_missing_data": 1e-4,
        "number_of_results": 10,
        "output_haplotypes": True,
        "freq_file": "hpf.csv",
        "pops_count_file": "counts.txt",
        "imputation_in_file": "typings.csv",
        "graph_files_path": "graph/",
        **{f"{part}_csv_file": f"{part}.csv" for part in ("node", "edges", "info_node", "top_links")},
        **{f"imputation_out_{part}_filename": part for part in outputs},
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    return folder / "settings.json"


def imputation(scratch: Path) -> Iterator[Row]:
    if not (GRIM / "bin" / "python").exists():
        raise PeerMissingError(f"python -m venv {GRIM}; then, with its pip, install py-graph-imputation")

    def run(people: pd.DataFrame) -> Run:
        typings = _saved(scratch / "typings.tsv", people)
        return analysed("haplotype-imputation", scratch / str(len(people)), genotypes=typings, frequencies=FREQUENCIES)

    work = "typings from three loci at one field to five at two"
    for whose, table in (("of a held-out population", _held_out()), ("drawn from the table itself", None)):
        people = _people(10_000, 1, table)
        command: list[str | Path] = [GRIM / "bin" / "python", "-c", _RUN_GRIM, _grim_settings(scratch, people)]
        theirs, usual = whole_process(command, 1, cwd=scratch), run(people)
        ratio = theirs.cpu / usual.cost.cpu
        finding, targets = f"{ratio:.1f} times as fast", {"10 times": ratio >= 10}
        title = f"Imputing 10,000 {work}, {whose}, whole process"
        yield Row(title, usual.cost, "py-graph-imputation", theirs, finding, targets)
    large = run(_people(100_000, 1))
    yield tenfold(f"Imputing 100,000 {work}", large, "10,000", usual)
    yield slowest_figure(large.result)


def donors(scratch: Path) -> Iterator[Row]:
    registry, patient = (
        _saved(scratch / "donors.tsv", _people(1_000_000, 0.5)),
        _saved(scratch / "one.tsv", _people(1, 0)),
    )
    options = pyarrow.csv.ReadOptions(use_threads=False), pyarrow.csv.ParseOptions(delimiter="\t")
    floor = warm(lambda: pyarrow.csv.read_csv(registry, *options))
    ours = warm(lambda: strandline.haplotype_imputation(patient, FREQUENCIES, registry, threads=1))
    work, ratio = "One patient against 1,000,000 donors, half of them typed at one field", ours.cpu / floor.cpu
    yield Row(
        f"{work}, warm", ours, "parsing floor", floor, f"{ratio:.1f} times the floor", {"at most 3 times": ratio <= 3}
    )
    whole = analysed(
        "haplotype-imputation", scratch / "out", genotypes=patient, frequencies=FREQUENCIES, donors=registry
    )
    yield Row(f"{work}, whole process", whole.cost, targets=memory_under(whole.cost, 4_000))


def populations(scratch: Path) -> Iterator[Row]:
    real = pd.read_csv(MORE / "kg_hla_eur_eas.tsv", sep="\t", dtype=str, index_col="id")
    more = _saved(
        scratch / "more.tsv", real.sample(10 * len(real), replace=True, random_state=1).reset_index(drop=True)
    )
    usual, large = (
        analysed("haplotype-populations", scratch / path.stem, genotypes=path)
        for path in (MORE / "kg_hla_eur_eas.tsv", more)
    )
    yield tenfold("Ten populations at five HLA loci, 10,650 people", large, "1,065", usual)
    yield slowest_figure(large.result)


CASES = [imputation, donors, populations]
