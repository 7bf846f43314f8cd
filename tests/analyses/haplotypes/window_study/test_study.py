import numpy as np
import pandas as pd
import pytest

import strandline
from strandline import catalog
from strandline.analyses.haplotypes.window_study import surface
from strandline.analyses.haplotypes.window_study.errors import Frequencies, distance, rank_error
from strandline.contract.errors import InputError
from strandline.running.run import preview
from tests.oracles import haplotypes as oracle
from tests.support import codes, real_data

pytestmark = pytest.mark.xdist_group("haplotype-fits")


@pytest.fixture(scope="module")
def snps(tmp_path_factory):
    return catalog.find("haplotype-windows").write_example(tmp_path_factory.mktemp("windows")).inputs["genotypes"][0]


@pytest.mark.parametrize("seed", range(10))
def test_errors_equal_their_plain_versions_with_ties_and_absent_haplotypes(seed):
    rng = np.random.default_rng(seed)
    plain = [oracle.counted_frequencies(rng.integers(3, size=(people, 2, 3))) for people in rng.integers(5, 40, 2)]
    packed = [Frequencies(np.array(list(one), np.int16), np.array(list(one.values()))) for one in plain]
    assert rank_error(*packed, 20.5) == oracle.rank_error(*plain, 20.5)
    assert distance(*packed) == pytest.approx(oracle.distance(*plain))


def test_the_recommended_setting_gives_the_exact_fit(snps):
    study = strandline.haplotype_windows(snps, loci="1-6", repeats=2)
    cells = list(zip(study.surface.width, study.surface.overlap, strict=True))
    assert cells == [(width, overlap) for width in range(2, 6) for overlap in range(width)]
    assert (study.surface.seconds > study.surface.join_seconds).all()
    setting = {name: study.summary[f"recommended_{name}"] for name in ("width", "overlap")}
    windowed = strandline.haplotypes(snps, loci="1-6", mode="windows", **setting)
    exact = strandline.haplotypes(snps, loci="1-6", mode="exact")
    assert windowed.summary["log_likelihood"] == pytest.approx(exact.summary["log_likelihood"], abs=1e-4)
    assert study.summary["log_likelihood"] == pytest.approx(exact.summary["log_likelihood"])


def test_the_advice_is_the_least_work_among_the_good_settings():
    columns = ["width", "windows", "log_likelihood", "rank_error", "join_distance"]
    unlikely, misranked, badly_joined = (2, 2, -60, 0, 0.0), (2, 3, -50, 4, 0.0), (2, 4, -50, 0, 0.1)
    rows = [unlikely, misranked, badly_joined, (5, 3, -50, 0, 0.02), (3, 4, -50, 0, 0.025)]
    assert surface.recommended(pd.DataFrame(rows, columns=columns).assign(distance=0.01), 100, exact=True) == 4
    assert surface.recommended(pd.DataFrame(rows, columns=columns).assign(distance=0.06), 100, exact=True) is None


def test_without_an_exact_fit_the_beam_is_the_reference_and_the_user_is_told(snps, monkeypatch):
    monkeypatch.setattr(surface, "_EXACT_PAIRS", 0)
    study = strandline.haplotype_windows(snps, max_width=2, repeats=1)
    assert {"no-exact-reference", "widths-limited"} <= codes(study)
    assert study.summary["log_likelihood"] == strandline.haplotypes(snps, mode="beam").summary["log_likelihood"]
    assert all(study.figure(name).data for name in study.figures)


@pytest.mark.parametrize(("loci", "code"), [(2, "too-few-loci"), (101, "too-many-loci")])
def test_unfit_numbers_of_loci_are_refused_in_the_form_and_in_a_run(tmp_path, loci, code):
    path = tmp_path / "snps.tsv"
    pd.DataFrame({f"snp{at}": ["A/A", "A/G", "G/G"] for at in range(loci)}).to_csv(path, sep="\t", index_label="id")
    with pytest.raises(InputError, match=code):
        strandline.haplotype_windows(path)
    with pytest.raises(InputError, match=code):
        preview(catalog.find("haplotype-windows"), {"genotypes": [path]}, {})


def test_no_setting_is_recommended_where_none_is_good():
    study = strandline.haplotype_windows(real_data("haplotypes", "hla_demo.tab"), max_width=2, repeats=1)
    assert (study.summary["recommended_width"], study.summary["reference"]) == (None, "beam")
    assert study.surface.distance.min() > 0.3
    assert "no-good-setting" in codes(study)
    assert all(study.figure(name).layout.title.text.startswith("No setting") for name in study.figures)
