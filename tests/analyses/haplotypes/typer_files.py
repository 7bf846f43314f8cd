"""One person, A*01:01 with A*02:01 and B*07:02 twice, as each typer writes them."""

TYPERS = {
    "OptiType": (
        "ann_result.tsv",
        "\tA1\tA2\tB1\tB2\tC1\tC2\tReads\tObjective\n0\tA*01:01\tA*02:01\tB*07:02\tB*07:02\t\t\t900\t870.5\n",
    ),
    "HLA*LA": (
        "ann/hla/R1_bestguess_G.txt",
        "Locus\tChromosome\tAllele\tQ1\tQ2\tAverageCoverage\nA\t1\tA*01:01\t1\t-70\t31\nA\t2\tA*02:01\t1\t-70\t31\n"
        "B\t1\tB*07:02\t1\t-9\t28\nB\t2\tB*07:02\t1\t-9\t28\nE\t1\tE*01:01\t1\t0\t9\nE\t2\tE*01:03\t1\t0\t9\n",
    ),
    "arcasHLA": ("ann.genotype.json", '{"A": ["A*01:01", "A*02:01"], "B": ["B*07:02"]}'),
    "HLA-HD": (
        "ann_final.result.txt",
        "A\tHLA-A*01:01\tHLA-A*02:01\nB\tHLA-B*07:02\t-\nC\tNot typed\tNot typed\nDMA\tHLA-DMA*01:01\t-\n",
    ),
    "T1K": (
        "ann_genotype.tsv",
        "HLA-A\t2\tHLA-A*01:01\t376.4\t60\tHLA-A*02:01\t357.7\t60\t\nHLA-B\t1\tHLA-B*07:02\t643.1\t60\t.\t0\t-1\t\n"
        "HLA-C\t0\t.\t0\t-1\t.\t0\t-1\t\n",
    ),
}
