"""What file names say about condition, library, replicate and strand. What they leave unclear stays empty."""

import os
import re
import string
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

DEFAULT_CONDITION = "all"
MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑⁻", "-"))
_CUT = "\0"
"""Stands where a word was taken out, so that the hyphens around it are not mistaken for minus signs."""


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words in any case. A digit or a capital after a small letter also starts a word."""
    edge = r"(?<=[a-z])(?=[A-Z])"
    return re.compile(rf"(?:(?<![A-Za-z])|{edge})(?i:{pattern})(?:(?![A-Za-z])|{edge})")


_ENZYME = r"(?:tex|tap|rpph)"
_SUFFIX = re.compile(
    r"(?i)(\.(wig|wiggle|bedgraph|bdg|bg|bigwig|bw|grp|gr|txt|tsv|bed|bam|sam|cram|gz|bgz|bz2|xz|zst))+(?=$|\|)"
)
_ACCESSION = re.compile(r"(?<![^/])GSM\d+_")
_NOISE = re.compile(
    r"(?<![A-Za-z])(?i:div_by_[\d.e+]+_multi_by_[\d.e+]+|(?<=_)S\d+(?=_L00\d)|L00\d(?:_R[12]_00\d)?|cov|coverage|"
    r"sorted|trimmed|normali[sz]ed|norm|bam|strand|tss|starts|(?<![\d])[cr]pm|alignments_final)(?![A-Za-z])|"
    r"Aligned(?:\.sortedByCoord)?\.out"
)
_GENE_NAME = re.compile(
    r"(?<![A-Za-z])(?![a-z]*RppH(?<!dRppH)(?<!deltaRppH)|[Rr]ep[A-H](?![A-Za-z]))"
    r"(?:[A-Za-z]+[a-z]{2}[A-Z]|(?:d|[Dd]elta)[A-Z][a-z]{2})(?![A-Za-z\d])|(?<=[Δ∆])[A-Za-z]+"
)
"""A word spelled as bacterial genes are (norM, dCovR, tapA, Δtex). No other word is looked for inside it."""
_HIDE = {letter: 0xF0000 + letter for letter in map(ord, string.ascii_letters)}
_SHOW = {hidden: letter for letter, hidden in _HIDE.items()}
_STRAND_WORD = _words(r"(?P<forward>forward|fwd|fw|watson)|(?P<reverse>reverse|rev|rv|crick)")
_STRAND_HINT = _words(r"(?P<forward>plus|pos|positive|for|top|f)|(?P<reverse>minus|neg|negative|bottom|r(?!\d))")
_STRAND_SIGN = re.compile(r"(?:(?P<forward>\+)|(?P<reverse>-))(?=[)\]\0_. ]*$)")
_CONTROL_ENZYME = _words(
    rf"(?:no|non|minus|without|wo|neg)[-_ .]?{_ENZYME}|[nm]{_ENZYME}|{_ENZYME}[-_ .]?(?:minus|neg|negative|untreated)|"
    rf"(?<![^_. /(])-{_ENZYME}|{_ENZYME}-(?![^_. /)-])"
)
_ENRICHED_ENZYME = _words(rf"(?:(?:plus|with|pos)[-_ .]?|\+|p)?{_ENZYME}(?:\+|[-_ .]?(?:plus|pos|positive|treated))?")
_HYPHENED_ENZYME = re.compile(rf"(?i)-{_ENZYME}(?![a-z])|(?<![a-z]){_ENZYME}-")
_UNENRICHED = _words(r"(?:un|non|not?|without)[-_ ]?enr(?:iched|ichment)?|flow[-_ ]?through")
_DENIAL = _words(
    r"no|non|not|none|without|w[-_]?o|minus|min|m|neg|negative|free|(?:un|non|not)treated|mock|control|ctrl|ctl|input"
)
_ASSENT = _words(r"yes|with|plus|p|pos|positive|treated")
_ENRICHED = _words(r"enriched|enrichment|enr|cappable(?:[-_ ]?seq)?|drna(?:[-_ ]?seq)?")
_CONTROL = _words(r"control|ctrl|ctl|untreated|mock|input")
_REPLICATE = _words(r"(?:bio)?(?:replicate|repl|rep|br)[-_ .]?(?P<label>\d+|[a-h]|i{1,3})|r(?P<number>\d{1,2})(?!\d)")
_LETTERED = _words(r"rep[a-h]")
_NUMBERED = re.compile(r"(?:(.*)_)?([1-9])")
_SERIES = re.compile(r"(?i)(?:.*_)?(?:cond|condition|day|d|t|tp|time|od|h|hour|strain|sample)")
"""After these words a number is proposed to count conditions. The user settles it."""

Numbers = Literal["replicates", "conditions"]


@dataclass(frozen=True)
class Role:
    condition: str
    library: str
    """``enriched``, ``control`` or empty."""
    replicate: str
    strand: str
    """``forward``, ``reverse``, ``both`` or empty."""
    doubtful: bool = False
    """The name ends in a number that may count replicates or conditions, and this role is only a proposal."""


def propose_roles(names: Sequence[str], *, aligned: Collection[str] = (), numbers: Numbers | None = None) -> list[Role]:
    """A role for each name; the names of a study explain each other. A .grp column follows its file after a ``|``.

    The `aligned` names are of files that hold both strands. `numbers` is what a bare last number counts, if known.
    """
    shared = os.path.commonpath([PurePosixPath(name.lstrip("/")).parent for name in names])
    stems = [_ACCESSION.sub("", _SUFFIX.sub("", name.lstrip("/").removeprefix(shared))) for name in names]
    stems = [_GENE_NAME.sub(lambda word: word[0].translate(_HIDE), stem.translate(MINUS_SIGNS)) for stem in stems]
    stems = _with_plain_signs([_NOISE.sub(_CUT, stem) for stem in stems])

    def stranded(*, sure: bool) -> list[tuple[str, str]]:
        pairs = zip(names, stems, strict=True)
        return [("both", stem) if name in aligned else _strand(stem, sure=sure) for name, stem in pairs]

    # "TEX_minus" is a library or a strand. It is a strand only if the controls go by another name.
    named_controls = any(_library(stem, signed=False)[0] == "control" for _, stem in stranded(sure=True))
    strands, stems = map(list, zip(*stranded(sure=named_controls), strict=True))
    signed = any(re.search(rf"(?i)\+{_ENZYME}|{_ENZYME}\+", stem) for stem in stems)
    libraries, stems = map(list, zip(*(_library(stem, signed=signed) for stem in stems), strict=True))
    # repA is also a gene. Letters label replicates only where every name has one, and they differ.
    labels = {found[0].casefold() if (found := _LETTERED.search(stem)) else "" for stem in stems}
    if "" in labels or len(labels) < 2:
        stems = [_LETTERED.sub(lambda word: word[0].translate(_HIDE), stem) for stem in stems]
    roles = _numbered(_doubted([_role(*parts) for parts in zip(stems, libraries, strands, strict=True)]), numbers)
    if not any(libraries) and len({role.condition.casefold() for role in roles}) == 1:
        return [replace(role, library="enriched") for role in roles]
    return roles


def _with_plain_signs(stems: list[str]) -> list[str]:
    """TEX(-) and TEX_-_ become TEX-. A sign at the very end is left for the strand."""
    spaced_plus = any(
        re.search(rf"(?i){_ENZYME}[_ ]\+[_ .].*[a-z\d]|(?<![^_ /])\+[_ ]{_ENZYME}", stem) for stem in stems
    )
    # A hyphen between spaces only parts words, unless other names have a plus sign there.
    spaced = "[-+]" if spaced_plus else r"\+"
    after = re.compile(rf"(?i)({_ENZYME})(?:[-_ ]?\(([-+])\)|[_ ]({spaced})(?=[_ .]))(?=.*[a-z\d])")
    before = re.compile(rf"(?i)(?:\(([-+])\)[-_ ]?|(?<![^_ /])({spaced})[_ ]|(\+))(?={_ENZYME})")
    return [before.sub(r"_\1\2\3", after.sub(r"\1\2\3__", stem)) for stem in stems]


def _cut(stem: str, found: re.Match[str]) -> str:
    return stem[: found.start()] + _CUT + stem[found.end() :]


def _strand(stem: str, *, sure: bool) -> tuple[str, str]:
    if words := list(_STRAND_WORD.finditer(stem)):
        agreed = len({word.lastgroup for word in words}) == 1 or "|" in stem[: words[-1].start()]
        return (words[-1].lastgroup or "", _STRAND_WORD.sub(_CUT, stem)) if agreed else ("", stem)
    if not (hints := list(_STRAND_SIGN.finditer(stem)) or list(_STRAND_HINT.finditer(stem))):
        return "", stem
    hint = hints[-1]
    beside = re.search(rf"(?i){_ENZYME}[-_ .]?\0|\0[-_ .]?{_ENZYME}", _cut(stem.replace(_CUT, "~"), hint))
    if beside and hint[0].lower() not in ("f", "r") and not sure:
        return "", stem
    return hint.lastgroup or "", _cut(stem, hint)


def _library(stem: str, *, signed: bool) -> tuple[str, str]:
    """Words for the enzyme outrank the others, since a condition too may be called control."""
    kinds = [
        (_CONTROL_ENZYME, "control"),
        *([(_HYPHENED_ENZYME, "control")] if signed and "+" not in stem else []),
        (_ENRICHED_ENZYME, "enriched"),
        (_UNENRICHED, "control"),
    ]
    for pattern, library in kinds:
        if found := list(pattern.finditer(stem)):
            return library, _ENRICHED.sub(_CUT, _cut(stem, found[-1]))
    words = [(word, "enriched") for word in _ENRICHED.finditer(stem)]
    words += [(word, "control") for word in _CONTROL.finditer(stem)]
    if not words:
        return "", stem
    word, library = max(words, key=lambda pair: pair[0].start())
    return library, _ENRICHED.sub(_CUT, _cut(stem, word))


def _role(stem: str, library: str, strand: str) -> Role:
    replicate = ""
    if found := list(_REPLICATE.finditer(stem)):
        replicate, stem = (found[-1]["label"] or found[-1]["number"]).upper().lstrip("0") or "0", _cut(stem, found[-1])
    words: list[str] = []
    # A name may repeat its folder's words, but the two numbers of mut_2_2 both count.
    for part in re.split(r"[/|]", stem):
        own = [word.strip("-.") for word in re.split(r"[\0_ ()\[\]]+", part)]
        words += [word for word in own if word and word not in words]
    return Role("_".join(words).translate(_SHOW), library, replicate, strand)


def _doubted(roles: list[Role]) -> list[Role]:
    """Beside WT_TEX, WT_TEX_mock is either its control or a condition. It is asked about unless it has a control."""

    def bare(condition: str) -> str:
        return re.sub(r"[-_. ]", "", _ASSENT.sub("", _DENIAL.sub("", condition))).casefold()

    affirmed = {bare(role.condition) for role in roles if not _DENIAL.search(role.condition)}
    controlled = {role.condition for role in roles if role.library == "control"}
    denied = {role.condition for role in roles if _DENIAL.search(role.condition) and bare(role.condition) in affirmed}
    return [replace(role, library="") if role.condition in denied - controlled else role for role in roles]


def _numbered(roles: list[Role], numbers: Numbers | None) -> list[Role]:
    """Numbers that count up from 1 may be replicates (WT_1, WT_2) or conditions (hour_1, hour_2)."""
    found = [None if role.replicate else _NUMBERED.fullmatch(role.condition) for role in roles]
    series: defaultdict[str, set[int]] = defaultdict(set)
    for numbered in filter(None, found):
        series[numbered[1] or ""].add(int(numbered[2]))
    settled = []
    for role, match in zip(roles, found, strict=True):
        if match:
            stem, seen = match[1] or "", series[match[1] or ""]
            counts_up = max(seen) == len(seen)
            role = replace(role, doubtful=counts_up and len(seen) > 1 and not numbers)
            if numbers == "replicates" or (counts_up and not numbers and not _SERIES.fullmatch(stem)):
                role = replace(role, condition=stem, replicate=match[2])
        settled.append(replace(role, condition=role.condition or DEFAULT_CONDITION, replicate=role.replicate or "1"))
    return settled
