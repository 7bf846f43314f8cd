"""What the headings of a genotype table say about their columns."""

import re

from strandline.formats.tables.table import name_key

ID_NAMES = (
    "id", "sample id", "iid", "sample", "person", "individual", "subject", "individual id", "subject id", "patient id",
    "donor id", "person id", "participant id", "sample name", "name",
)  # fmt: skip
COUNT_NAMES = ("count", "counts", "n", "freq")
LOCUS_NAMES = ("locus", "marker", "gene", "snp", "snp name", "snp id", "rsid", "assay", "assay name")
POPULATION_NAMES = ("population", "pop", "populat")

NEVER_PAIRS = {
    "id", "name", "parent", "pc", "date", "visit", "address", "note", "comment", "trait", "phenotype", "pheno", "age",
    "weight", "height", "bmi", "dose", "score", "time", "cov", "covariate", "diagnosis", "treatment", "phone", "race",
    "ethnicity", "ancestry", "outcome", "status", "batch", "sbp", "dbp", "bp", "systolic", "diastolic", "pulse",
    "glucose", "cholesterol", "day", "week", "month", "year", "measure", "measurement", "titer", "titre", "item",
}  # fmt: skip
NEVER_LOCI = {name_key(name) for name in (*ID_NAMES, *COUNT_NAMES, *POPULATION_NAMES, *NEVER_PAIRS)} | {
    "fid", "family", "pat", "mat", "father", "mother", "sex", "gender", "male", "female", "y", "case", "control",
    "casecontrol", "affected", "disease", "response", "group", "cohort", "site", "state", "country", "smoker",
    "notes", "comments", "bloodpressure",
}  # fmt: skip
SIDE = re.compile(
    r"(?i)(.{1,100}?)(?<!^hla)"
    r"(?:([\s_.\-(\[]+)(?:(?:allele|al|hap)[\s_.#]*|[ah#])?([123abc])[)\]]?|(?:allele[\s_.]*)?([123]))"
)
"""A locus and which of its columns this is. The A of ``HLA-A`` is neither "allele" nor "first"."""
HLA_GENE = re.compile(r"(?i)hla|(?:[abc]|cw|d[rqp][ab]?)(?:[\W\d_]|[ab]?$)")
MARKER = re.compile(
    r"(?i)(?:hla|kir|rs\d|d[\dxy]+s\d).*|[a-g]|(?:locus|marker|snp|str|ssr|msat|gene|[lm])[\W_]*\d*"
    r"|fga|vwa|tpox|th01|csf1po|se33|penta.?[de]|amel[a-z]*"
)
"""With the MHC's genes, the documented names of loci whose alleles are plain numbers."""
