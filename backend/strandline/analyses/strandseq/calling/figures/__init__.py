"""The figures of a `strandseq` result."""

from strandline.analyses.strandseq.calling.figures.heat_map import heat_map
from strandline.analyses.strandseq.calling.figures.overview import cell_quality, copy_number, cosegregation, exchanges
from strandline.analyses.strandseq.calling.figures.strands import chromosome, karyogram

FIGURES = [heat_map, karyogram, chromosome, copy_number, cell_quality, exchanges, cosegregation]
