"""Small, made-up tables in the layout of IPD-IMGT/HLA, for whichever two-field alleles a test has."""

from collections import defaultdict

SAME_GROOVE = {
    "A*02:09": "02:01", "C*07:06": "07:01", "C*07:18": "07:01", "B*07:06": "07:05", "DQB1*02:02": "02:01",
    "DQB1*03:19": "03:01", "DRB1*14:54": "14:01",
}  # fmt: skip
"""Alleles that belong to the G and P groups of another."""
SPLIT_ANTIGEN = {
    "B*14:01": "64", "B*14:02": "65", "B*15:01": "62", "B*15:07": "62", "B*15:03": "72", "B*15:17": "63",
    "B*15:18": "71", "B*40:01": "60", "B*40:02": "61", "DRB1*03:01": "17", "DQB1*03:01": "7", "DQB1*03:02": "8",
    "DQB1*03:03": "9",
}  # fmt: skip
_SPLITS = ["B;12;44/45;", "B;14;64/65;", "B;15;62/63/75;", "B;40;60/61;", "B;70;71/72;", "DR;3;17/18;", "DQ;3;7/8/9;"]


def g_group(allele):
    """`allele` has its gene, as in ``A*02:01``."""
    gene, name = allele.split("*")
    return f"{gene}*{SAME_GROOVE.get(allele, name)}:01G"


def p_group(allele):
    return g_group(allele).removesuffix(":01G") + "P"


def antigen(allele):
    return SPLIT_ANTIGEN.get(allele, allele.split("*")[1].split(":")[0].lstrip("0"))


def header(name):
    return f"# file: {name}\n# date: 2026-01-01\n# version: IPD-IMGT/HLA 0.0.1\n# origin: made up\n"


def write_tables(folder, alleles):
    """Each protein has two alleles in its G group, a null allele there too, and a silent variant in no G group."""
    folder.mkdir(exist_ok=True)
    in_g, in_p, loose, serology, old = defaultdict(list), defaultdict(list), [], [], []
    for allele in sorted(set(alleles)):
        gene, name = allele.split("*")
        expressed = [f"{name}:01:01", f"{name}:01:03", f"{name}:09"]
        in_g[g_group(allele)] += [*expressed[:2], f"{name}:01:02N"]
        in_p[p_group(allele)] += expressed
        loose.append(f"{gene}*;{expressed[2]};")
        serology += [f"{gene}*;{full};{antigen(allele)};;;;" for full in expressed] + [f"{gene}*;{name}:01:02N;0;;;;"]
        old.append(f"{gene.replace('C', 'Cw')}*{name.replace(':', '')}0101     {allele}:01:01")

    def grouped(groups):
        return ["{}*;{members};{}".format(*name.split("*"), members="/".join(found)) for name, found in groups.items()]

    tables = {
        "hla_nom_g.txt": [*grouped(in_g), *loose],
        "hla_nom_p.txt": grouped(in_p),
        "rel_dna_ser.txt": serology,
        "rel_ser_ser.txt": _SPLITS,
    }
    for name, lines in tables.items():
        (folder / name).write_text(header(name) + "\n".join(lines))
    heading = [
        "Current Name        Name as of April 2010",
        "============        =====================",
        "A*0105N  None",
    ]
    (folder / "Nomenclature_2009.txt").write_text("\n".join([*heading, *old, "A*9201              A*02:101"]))
    return folder
