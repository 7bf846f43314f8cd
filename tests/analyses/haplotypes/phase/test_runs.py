"""`haplotype-phase`, from files to the phased VCF and the blocks."""

from collections import Counter

import numpy as np
import pandas as pd
import pysam
import pytest
from bed_reader import to_bed

import strandline
from strandline.analyses.haplotypes.examples import snp_blocks
from strandline.analyses.haplotypes.phase import blocks, cutting
from strandline.analyses.haplotypes.reading.genetic_map import read_genetic_map
from strandline.analyses.haplotypes.simulate import draw_people, recombined
from tests.phased_files import read_phased, read_records, switches, write_records, write_unphased
from tests.support import codes, written

pytestmark = pytest.mark.xdist_group("haplotype-phase")


def mosaics(people, sites, seed=1):
    """Long pieces of twelve founders, whose phase can be known almost for certain."""
    rng = np.random.default_rng(seed)
    founders = rng.random((12, sites)) < rng.uniform(0.1, 0.9, sites)
    return recombined(rng, draw_people(rng, founders.astype(np.int8), np.ones(12), people), np.full(sites, 0.003))


def phased(*files, **options):
    return strandline.haplotype_phase(list(files), **{"threads": 1} | options)


def vcf_of(result):
    return result.file("phased.vcf.gz")


def test_stretches_are_joined_without_switches_on_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "HETEROZYGOUS_SITES", 150)
    truth = mosaics(60, 2_400)
    path = write_unphased(tmp_path / "in.vcf", truth)
    one, two = phased(path), phased(path, threads=2)
    # Six joins at random would switch 180 times.
    assert switches(read_phased(one)[0], truth)[0] < 45
    assert vcf_of(one).read_bytes() == vcf_of(two).read_bytes()


def test_rare_alleles_follow_their_haplotype_across_joins(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "HETEROZYGOUS_SITES", 60)
    monkeypatch.setattr(cutting, "RARE_FREQUENCY", 0.03)
    truth, rare = mosaics(60, 800), np.arange(5, 800, 10)
    # Three people share a haplotype of their own, and it alone has the rare alleles: as ALT, or as REF.
    truth[:3, 0] = np.random.default_rng(2).integers(2, size=800)
    truth[:, :, rare] = 0
    truth[:3, 0, rare] = 1
    truth[:, :, rare[::2]] ^= 1
    called, _ = read_phased(phased(write_unphased(tmp_path / "in.vcf", truth)))
    wrong, junctions = switches(called[:3], truth[:3])
    assert wrong <= 0.01 * junctions


def test_blocks_do_not_depend_on_where_the_search_pauses(tmp_path, monkeypatch):
    rng = np.random.default_rng(3)
    path = write_unphased(tmp_path / "in.vcf", snp_blocks(rng, 100, (12,) * 40), 5_000 * np.arange(1, 481))
    whole = phased(path).blocks
    monkeypatch.setattr(cutting, "HETEROZYGOUS_SITES", 30)
    monkeypatch.setattr(blocks, "_SEARCHED_AT_ONCE", 500_000)
    assert len(whole) > 30
    assert phased(path).blocks.block.tolist() == whole.block.tolist()


def test_block_tables_count_the_phased_vcf(tmp_path):
    result = phased(write_unphased(tmp_path / "in.vcf", snp_blocks(np.random.default_rng(4), 150, (8, 10, 7))))
    chromosomes, positions = read_phased(result)
    bases = pd.DataFrame(np.array(["A", "G"])[chromosomes.reshape(300, -1)], columns=positions)
    carried = {
        block: bases[sites.position].agg("~".join, axis=1) for block, sites in result.block_sites.groupby("block")
    }
    listed = result.block_haplotypes.set_index(["block", "rank"])
    for block, haplotypes in carried.items():
        expected = {name: count / 300 for name, count in Counter(haplotypes).items() if count >= 3}
        assert dict(zip(listed.haplotype[block], listed.frequency[block], strict=True)) == pytest.approx(expected)
    following = dict(zip(result.blocks.block, result.blocks.block[1:], strict=False))
    assert len(result.block_pairings) > 5
    for block, rank, next_rank, frequency in result.block_pairings.itertuples(index=False):
        here, there = listed.haplotype[block, rank], listed.haplotype[following[block], next_rank]
        assert ((carried[block] == here) & (carried[following[block]] == there)).mean() == pytest.approx(frequency)


def test_all_but_the_phase_is_kept(tmp_path):
    others = ["0/0"] * 6
    records = [
        ("1", 10, "rs1", "A", "G", 31.5, "PASS", "AC=3;DB", "GT:DP", "1/0:7", "./.:0", "./1:2", "1/1", *others),
        ("1", 20, ".", "AT", "A,ATT", ".", ".", ".", "GT:PS:DP", "2|1:20:3", "0/2:.:4", "1:.:5", ".", *others),
        ("1", 28, ".", "A", "C", ".", "low", ".", "GT", "1|0", "0/1", "1/1", "./.", *others),
        ("1", 30, ".", "C", ".", ".", ".", "END=90", "GT", "0/0", "./.", "0/.", "0/0", *others),
        ("1", 40, ".", "C", "T", ".", ".", ".", "DS", *["0.5"] * 10),
        ("X", 5, ".", "C", "T", ".", ".", ".", "GT", "1", "0", "0/1", "1/1", *others),
    ]
    meta = ["##contig=<ID=1,length=99>", "##contig=<ID=X>", '##INFO=<ID=DB,Number=0,Type=Flag,Description="Known">']
    result = phased(write_records(tmp_path / "in.vcf", 10, records, meta))

    def unphased(field):
        call, colon, rest = field.partition(":")
        return "|".join(sorted(call.split("|"))) + colon + rest

    found = read_records(result)
    assert [record[:9] for record in found] == [list(map(str, record[:9])) for record in records]
    assert [list(map(unphased, record[9:14])) for record in found] == [
        ["0|1:7", "./.:0", "./1:2", "1|1", "0|0"],
        ["1|2:.:3", "0|2:.:4", "1:.:5", "./.", "0|0"],
        ["1/0", "0/1", "1/1", "./.", "0/0"],
        ["0|0", "./.", "0/.", "0|0", "0|0"],
        ["0.5"] * 5,
        ["1", "0", "0|1", "1|1", "0|0"],
    ]
    assert codes(result) == {"few-people", "missing-genotypes", "phase-replaced", "filtered-records"}
    result.save(tmp_path / "out", readable=True)
    with pysam.TabixFile(str(tmp_path / "out" / "phased.vcf.gz")) as indexed:
        assert indexed.header[0] == "##fileformat=VCFv4.3"
        assert set(meta) < set(indexed.header)
        assert [line.split("\t")[1] for line in indexed.fetch("1", 15, 25)] == ["20"]


def test_a_chromosome_too_long_for_tabix_gets_the_other_index(tmp_path):
    result = phased(write_unphased(tmp_path / "in.vcf", mosaics(10, 3), [5, 700_000_000, 700_000_100]))
    assert {"phased.vcf.gz", "phased.vcf.gz.csi", "blocks.bed"} == set(result.exports)
    with pysam.VariantFile(str(vcf_of(result))) as indexed:
        assert [record.pos for record in indexed.fetch("1", 700_000_050)] == [700_000_100]


def test_two_changes_of_one_base_lie_on_different_chromosomes(tmp_path):
    rng = np.random.default_rng(5)
    alleles = rng.integers(3, size=(8, 30, 2))
    records = [
        ("1", 100 + site, ".", "A", base, ".", ".", ".", "GT", *(f"{min(c)}/{max(c)}" for c in (pairs == alt) + 0))
        for site, pairs in enumerate(alleles)
        for alt, base in ((1, "C"), (2, "G"))
    ]
    called, _ = read_phased(phased(write_records(tmp_path / "split.vcf", 30, records)))
    assert not (called[:, :, ::2] & called[:, :, 1::2]).any()
    assert (np.sort(called[:, :, ::2] + 2 * called[:, :, 1::2], axis=1) == np.sort(alleles).transpose(1, 2, 0)).all()


@pytest.mark.parametrize("men_as", ["0", "0/0"])
def test_a_man_s_x_counts_once(tmp_path, men_as):
    truth = snp_blocks(np.random.default_rng(6), 120, (10,) * 25)
    calls = np.array(["0/0", "0/1", "1/1"], object)[truth.sum(axis=1)]
    calls[:60] = np.array([men_as, men_as.replace("0", "1")])[truth[:60, 0]]
    records = [("X", 1_000 * (site + 1), ".", "A", "G", ".", ".", ".", "GT", *calls[:, site]) for site in range(250)]
    haplotypes = phased(write_records(tmp_path / "x.vcf", 120, records)).block_haplotypes
    np.testing.assert_allclose(haplotypes.copies / haplotypes.frequency, 180)


def test_every_format_gives_the_same_phase(tmp_path):
    truth = mosaics(30, 120)
    truth ^= truth.mean(axis=(0, 1)) > 0.5
    halves = [
        write_unphased(tmp_path / f"chr{c}.vcf", half, chromosome=c)
        for c, half in zip(("2", "10"), np.split(truth, 2, 2), strict=True)
    ]
    expected, positions = read_phased(phased(*halves))
    assert switches(expected, truth)[0] < 100

    for half in halves:
        with pysam.VariantFile(str(half)) as vcf, pysam.VariantFile(f"{half}.bcf", "wb", header=vcf.header) as bcf:
            list(map(bcf.write, vcf))
    names, chromosomes = [f"P{n}" for n in range(30)], ["2"] * 60 + ["10"] * 60
    legend = {
        "iid": names,
        "chromosome": chromosomes,
        "bp_position": positions,
        "allele_1": ["G"] * 120,
        "allele_2": ["A"] * 120,
    }
    to_bed(tmp_path / "set.bed", truth.sum(axis=1).astype(np.int8), legend)
    for files in ("*.bcf", "set.*"):
        assert (read_phased(phased(tmp_path / files))[0] == expected).all()

    bases = np.array(["A", "G"])[np.sort(truth, axis=1).transpose(0, 2, 1).reshape(30, -1)]
    rows = [f"F {name} 0 0 1 -9 {' '.join(row)} A A\n" for name, row in zip(names, bases, strict=True)]
    places = [f"{chromosome} . 0 {at}\n" for chromosome, at in zip([*chromosomes, 0], [*positions, 0], strict=True)]
    result = phased(written(tmp_path, "".join(rows), "text.ped"), written(tmp_path, "".join(places), "text.map"))
    alt_is_a = np.array([record[4] == "A" for record in read_records(result)])
    assert switches(read_phased(result)[0] ^ alt_is_a, truth)[0] < 100
    assert "unplaced-variants" in codes(result)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ([(9, "1", [1, 2])], "too-few-people"),
        ([(10, "1", [])], "bad-vcf"),
        ([(10, "1", [5, 4])], "unsorted-variants"),
        ([(10, "1", [1, 5]), (10, "1", [5, 9])], "unsorted-variants"),
        ([(10, "1", [1]), (10, "2", [1]), (10, "chr1", [2])], "unsorted-variants"),
        ([(10, "1", [1]), (11, "2", [1])], "people-differ"),
    ],
)
def test_refusals(tmp_path, files, code):
    for number, (people, chromosome, positions) in enumerate(files):
        write_unphased(
            tmp_path / f"{number}.vcf", mosaics(people, 2)[:, :, : len(positions)], positions, chromosome=chromosome
        )
    with pytest.raises(strandline.InputError) as refusal:
        phased(tmp_path)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.gmap", "pos\tchr\tcM\n100\tX\t0.5\n300\tX\t1.5\n"),
        ("plink.map", "23 . 0.5 100\n23 . 1.5 300\n"),
        ("hapmap.txt", "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchrX\t100\t9\t0.5\nchrX\t300\t2\t1.5\n"),
        ("eagle.txt", "chr position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 200 9 7\n23 100 9 0.5\n23 300 2 1.5\n"),
        ("genetic_map_chrX_b37.txt", "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n100 9 0.5\n300 2 1.5\n"),
        ("typed.csv", "Chr;Pos;CM\nx;300;1,5\nx;100;0,5\n"),
    ],
)
def test_genetic_maps(tmp_path, name, text):
    found = read_genetic_map([written(tmp_path, text, name)])
    assert found.centimorgans("chrX", np.array([100, 150, 400])).tolist() == [0.5, 0.75, 1.5]
    assert found.centimorgans("X", np.array([100, 400, 500])) is None


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("chr\tpos\tcM\n1\t100\t2\n1\t9000\t1\n", "bad-genetic-map", 3),
        ("chr\tpos\trate\n1\t100\t2\n1\t9000\t1\n", "bad-genetic-map", 1),
        ("pos\tcM\n100\t1\n9000\t2\n", "bad-genetic-map", 1),
        ("1 . 100 0.5\n1 . 300 1.5\n", "bad-genetic-map", 1),
        ("1 . 0 100\n1 . 0 9000\n", "bad-genetic-map", None),
        ("chr\tpos\tcM\n2\t100\t1\n2\t9000\t2\n", "map-elsewhere", None),
    ],
)
def test_wrong_maps(tmp_path, text, code, line):
    with pytest.raises(strandline.InputError) as refusal:
        phased(write_unphased(tmp_path / "in.vcf", mosaics(10, 8)), map=written(tmp_path, text, "map.txt"))
    assert (refusal.value.code, refusal.value.line) == (code, line)


def test_a_map_keeps_chromosome_23_and_x_apart(tmp_path):
    found = read_genetic_map([written(tmp_path, "23 . 0 100\n23 . 4 300\nX . 0 100\nX . 1 400\n", "cattle.map")])
    assert [found.centimorgans(name, np.array([250])).item() for name in ("23", "X")] == [3, 0.5]


def test_a_ped_file_gives_the_same_blocks_however_it_writes_alleles_and_gaps(tmp_path):
    truth = snp_blocks(np.random.default_rng(4), 60, (8, 7))
    pairs = np.sort(truth, axis=1).transpose(0, 2, 1).reshape(60, -1).astype(int)
    pairs[np.arange(15), 2 * np.arange(15)] = pairs[np.arange(15), 2 * np.arange(15) + 1] = 2
    legend = written(tmp_path, "".join(f"1 . 0 {1_000 * site}\n" for site in range(1, 16)), "set.map")

    def written_as(*names):
        rows = [f"F P{at} 0 0 1 -9 {' '.join(row)}\n" for at, row in enumerate(np.array(names)[pairs])]
        return phased(written(tmp_path, "".join(rows), "set.ped"), legend)

    bases = written_as("A", "G", "0")
    assert len(bases.blocks) >= 2
    assert read_records(written_as("A", "G", "N")) == read_records(bases)
    numbers = written_as("1", "2", "-9")
    assert numbers.blocks.block.tolist() == bases.blocks.block.tolist()
    assert set(numbers.block_sites.ref) | set(numbers.block_sites.alt) == {"<1>", "<2>"}
    # The blocks' haplotypes are those of the VCF.
    chromosomes, positions = read_phased(numbers)
    alleles = {int(record[1]): np.array(["N", *record[4].split(",")]) for record in read_records(numbers)}
    commonest = numbers.block_haplotypes.iloc[0]
    sites = numbers.block_sites.position[numbers.block_sites.block == commonest.block]
    called = chromosomes.reshape(120, -1)[:, np.searchsorted(positions, sites)]
    wanted = [alleles[at].tolist().index(name) for at, name in zip(sites, commonest.haplotype.split("~"), strict=True)]
    assert (called == wanted).all(axis=1).sum() <= commonest.copies <= ((called == wanted) | (called < 0)).all(1).sum()


def test_a_chromosome_without_a_common_variant_is_written_all_the_same(tmp_path):
    truth = np.zeros((10, 2, 3), np.int8)
    truth[0, 0, 1] = 1
    result = phased(write_unphased(tmp_path / "in.vcf", truth))
    assert (read_phased(result)[0].sum(axis=1) == truth.sum(axis=1)).all()
    assert (result.summary["blocks"], result.summary["share_in_blocks"]) == (0, None)
