"""Landmarks of the human assemblies. A chromosome's name and length tell which assembly it is from."""

from collections.abc import Mapping

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import IntArray
from strandline.genome.sequences import chromosome_key

Landmarks = Mapping[tuple[str, int], int]
"""A position for each (chromosome, length)."""

# For each chromosome, its length and the middle of its centromere in Mb: in GRCh38, GRCh37 and T2T-CHM13v2.0.
_HUMAN = {
    "1": ((248_956_422, 123.4), (249_250_621, 125.0), (248_387_328, 124.0)),
    "2": ((242_193_529, 93.2), (243_199_373, 93.3), (242_696_752, 93.5)),
    "3": ((198_295_559, 92.2), (198_022_430, 91.0), (201_105_948, 94.1)),
    "4": ((190_214_555, 50.7), (191_154_276, 50.4), (193_574_945, 52.4)),
    "5": ((181_538_259, 48.3), (180_915_260, 48.4), (182_045_439, 48.3)),
    "6": ((170_805_979, 59.2), (171_115_067, 61.0), (172_126_628, 59.7)),
    "7": ((159_345_973, 59.5), (159_138_663, 59.9), (160_567_428, 62.1)),
    "8": ((145_138_636, 45.0), (146_364_022, 45.6), (146_259_331, 45.3)),
    "9": ((138_394_717, 44.4), (141_213_431, 49.0), (150_617_247, 46.3)),
    "10": ((133_797_422, 40.6), (135_534_747, 40.2), (134_758_134, 40.6)),
    "11": ((135_086_622, 52.8), (135_006_516, 53.7), (135_127_769, 52.7)),
    "12": ((133_275_309, 36.0), (133_851_895, 35.8), (133_324_548, 35.9)),
    "13": ((114_364_328, 17.1), (115_169_878, 17.9), (113_566_686, 16.5)),
    "14": ((107_043_718, 17.1), (107_349_540, 17.6), (101_161_492, 11.4)),
    "15": ((101_991_189, 18.4), (102_531_392, 19.0), (99_753_195, 17.2)),
    "16": ((90_338_345, 37.3), (90_354_753, 36.6), (96_330_374, 36.8)),
    "17": ((83_257_441, 24.9), (81_195_210, 24.0), (84_276_897, 25.7)),
    "18": ((80_373_285, 18.2), (78_077_248, 17.2), (80_542_538, 18.4)),
    "19": ((58_617_616, 25.9), (59_128_983, 26.5), (61_707_364, 27.8)),
    "20": ((64_444_167, 28.2), (63_025_520, 27.5), (66_210_255, 28.0)),
    "21": ((46_709_983, 11.9), (48_129_895, 13.2), (45_090_682, 11.1)),
    "22": ((50_818_468, 14.1), (51_304_566, 14.7), (51_324_926, 14.2)),
    "X": ((156_040_895, 60.5), (155_270_560, 60.6), (154_259_566, 59.4)),
    "Y": ((57_227_415, 10.4), (59_373_566, 12.5), (62_460_029, 10.7)),
}
CENTROMERES = {(name, length): round(at * 1e6) for name, builds in _HUMAN.items() for length, at in builds}


def _landmarks(positions: Mapping[str, tuple[int, int, int]]) -> Landmarks:
    return {(name, _HUMAN[name][build][0]): at for name, each in positions.items() for build, at in enumerate(each)}


ACROCENTRIC_ARM_ENDS = _landmarks(
    {
        "13": (18_900_000, 19_500_000, 17_500_000),
        "14": (18_200_000, 19_100_000, 12_700_000),
        "15": (20_500_000, 20_700_000, 17_700_000),
        "21": (13_000_000, 14_300_000, 11_300_000),
        "22": (17_400_000, 17_900_000, 15_700_000),
    }
)
PAR1_ENDS = _landmarks({"X": (2_781_479, 2_699_520, 2_394_410)})
PAR2_STARTS = _landmarks({"X": (155_701_382, 154_931_043, 153_925_834)})


def landmark(bins: Bins, positions: Landmarks, otherwise: int) -> IntArray:
    """The position given for each chromosome."""
    named = zip(map(chromosome_key, bins.chromosomes), bins.lengths.tolist(), strict=True)
    return np.array([positions.get(chromosome, otherwise) for chromosome in named], dtype=np.int64)
