import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.tss.strains import pipeline
from strandline.contract.errors import InputError
from strandline.formats.fasta import reverse_complement
from tests.support import codes, written

BASES = "".join(np.random.default_rng(1).choice(list("ACGT"), 30_000))


def inverted(bases):
    return reverse_complement(bases.encode()).decode()


def strain(folder, name, replicons, sites):
    genome = written(folder, "".join(f">{key}\n{bases}\n" for key, bases in replicons.items()), f"{name}.fa")
    rows = "".join("\t".join(map(str, site)) + "\n" for site in sites)
    return written(folder, f"replicon\tposition\tstrand\n{rows}", f"{name}_sites.tsv"), genome


def compared(*strains, **options):
    return strandline.tss_strains(*map(list, zip(*strains, strict=True)), **options)


def test_each_kind_of_difference(tmp_path):
    changed = "C" if BASES[1992] != "C" else "G"
    other = BASES[:1992] + changed + BASES[1993:2980] + "TTT" + BASES[2980:5000] + BASES[8000:10_000]
    own = [(1000, "+"), (2000, "+"), (3000, "+"), (6500, "-"), (12_000, "+"), (25_000, "-")]
    result = compared(
        strain(tmp_path, "a", {"chr": BASES}, [("chr", *site) for site in own]),
        strain(
            tmp_path,
            "b",
            {"one": other, "two": inverted(BASES[10_000:])},
            [("one", 1001, "+"), ("one", 3005, "+"), ("two", 18_001, "-"), ("two", 5001, "-")],
        ),
    )
    rows = result.strains.query("strain == 'a'").astype(object).where(pd.notna, None)
    assert rows[
        ["state", "other_replicon", "other_position", "other_strand", "indels", "differences"]
    ].to_numpy().tolist() == [
        ["detected", "one", 1000, "+", 0, None],
        ["silent", "one", 2000, "+", 0, f"{BASES[1992]}-7{changed}"],
        ["silent", "one", 3003, "+", 1, None],
        ["absent", None, None, None, None, None],
        ["detected", "two", 18_001, "-", 0, None],
        ["silent", "two", 5001, "+", 0, None],
    ]
    assert rows["promoter"].iloc[-1] == rows["other_promoter"].iloc[-1] == inverted(BASES[24_999:25_040])
    numbers = result.figure_numbers("substitutions", strain="a")
    assert numbers.query("silent_substituted > 0")["position"].tolist() == [-7]


def test_lists_find_their_genomes_by_replicon_or_else_by_file_name(tmp_path):
    strains = [
        strain(tmp_path, name, {"contig_1": BASES[shift:]}, [("contig_1", 900 - shift, "+")])
        for name, shift in (("K1", 0), ("K12", 50), ("B", 99))
    ]
    assert set(compared(*strains).strains["state"]) == {"detected"}
    against_one = compared(*strains, reference="B")
    assert (len(against_one.pairs), against_one.summary["conserved"]) == (4, 1)
    nameless = written(tmp_path, strains[0][0].path.read_text(), "sites.tsv"), strains[0][1]
    with pytest.raises(InputError, match=r"sites.tsv could be of B, K1 and K12.*\[unpaired-strains\]"):
        compared(nameless, *strains[1:])
    with pytest.raises(InputError, match="unpaired-strains"):
        compared(strains[0])


def test_unrelated_genomes_are_noticed(tmp_path):
    result = compared(
        *(
            strain(tmp_path, name, {name: bases}, [(name, 500, "+")])
            for name, bases in (("a", BASES[:9000]), ("b", BASES[9000:]))
        )
    )
    assert (set(result.strains["state"]), codes(result)) == ({"absent"}, {"distant-strains"})
    assert all(result.figure(name) for name in result.figures)


def test_without_the_aligner_it_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"pip install.*\[strains\].*\[strains-not-installed\]"):
        compared(*(strain(tmp_path, name, {name: BASES}, [(name, 500, "+")]) for name in "ab"))


def test_a_promoter_goes_round_a_contig_s_end_only_if_the_ends_join(tmp_path):
    contig = BASES[5000:15_000]
    own = strain(tmp_path, "a", {"a": contig}, [("a", 11, "+")])
    others = {"shorter": BASES[:14_000], "turned": contig[4000:] + contig[:4000]}
    result = compared(
        own,
        *(strain(tmp_path, name, {name: bases}, [(name, 500, "+")]) for name, bases in others.items()),
        reference="a",
    )
    rows = result.strains.query("strain == 'a'")
    assert (
        list(rows["promoter"]) == list(rows["other_promoter"]) == ["N" * 30 + contig[:11], contig[-30:] + contig[:11]]
    )
    assert rows[["substitutions", "indels"]].to_numpy().tolist() == [[0, 0]] * 2
    assert all(result.figure(name) for name in result.figures)
