"""The figures of a `strandseq` result."""

from strandline.analyses.strandseq.calling.figures.arms import arm_copies
from strandline.analyses.strandseq.calling.figures.exchanges import exchange_map, exchange_rates, exchanges
from strandline.analyses.strandseq.calling.figures.heat_map import heat_map
from strandline.analyses.strandseq.calling.figures.overview import cell_quality, copy_number, cosegregation
from strandline.analyses.strandseq.calling.figures.strands import chromosome, karyogram

FIGURES = [
    heat_map,
    karyogram,
    chromosome,
    arm_copies,
    copy_number,
    exchange_map,
    exchange_rates,
    exchanges,
    cell_quality,
    cosegregation,
]
