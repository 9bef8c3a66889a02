"""What a heading says of its column. The patterns are for folded text."""

import re

FEATURE_HEADING = re.compile(
    r"(feature|protein|peptide|gene|metabolite|compound|analyte|lipid|probe|accession|uniprot|biochemical|molecule)s?"
    r"[\W_]*(id|name|symbol|group|accession|species)?s?|chemical[\W_]name|id_ref"
)
"""Names features."""

_IDENTITY = (
    r"m/?z|mass|mw|mol(ecular)?[\W_]+weight|rt|retention[\W_]?(time|index)|ri|ccs|charge|chemical[\W_]shift|pubchem.*"
    r"|entrez.*|chebi|chemspider|cid|taxid|.*sort[\W_]?order"
)
NUMERIC_ANNOTATION = re.compile(
    rf"((row|average|calc|neutral|exact|monoisotopic|observed|theoretical|precursor|product)[\W_]+)*({_IDENTITY})"
    r"[ _.]?(med|min|max|[\[(].*)?"
)
"""Numbers that only a feature has."""

_PLACE = r"(.*[\W_]|gene)?id|idx|index|((sequence|gene)[\W_])?(length|start|end)|chr|chromosome"
_EVIDENCE = (
    r"(.*[\W_])?score|(# ?)?((razor|unique)\W+)*(peptides|psms|aas)|(sequence )?coverage.*|calc\W+pi|empai|ppm"
    r"|mass error.*|msi level"
)
_STATISTIC = (
    r"(adj\w*\W*)?[pq][\W_]?val(ue)?|padj|fdr|(log2?[\W_]*)?(fc|fold([\W_]?change)?)|vip|aveexpr|basemean|lfcse|stat"
    r"|mean|average|median|sd|(cv|rsd)\W*"
)
NUMERIC_DESCRIPTION = re.compile(f"{NUMERIC_ANNOTATION.pattern}|{_PLACE}|{_EVIDENCE}|{_STATISTIC}")
"""Numbers that are no sample's, in a table that has a column for each sample."""

_LIMMA = {"t", "b", "f"}
_QUADRUPOLES = {"q1", "q3"}

_QUANTITIES = tuple(
    re.compile(rf"(?!(exp|actual|nominal|std)(ected)?\b){words}")  # Those are what a standard was made up to be.
    for words in (
        r"final conc.*",
        r".*(conc|amount).*",
        r"norm.*(area|abundance|intensit).*",
        r"(?!.*(is\b|istd|ratio|%)).*(area|abundance|intensit|resp|quantity|expression|measurement|value).*|c[tq]",
        r".*height.*",
    )
)
"""What an instrument may report of one feature in one sample, from the most wanted down."""

_INSTRUMENT_WORD = re.compile(
    r"area|height|peak|rt|ret|retention|time|conc(entration)?|final|calc(ulated)?|exp|actual|amount|resp(onse)?|raw"
    r"|norm(ali[sz]ed)?|abundance|intensity|quantity|expression|measurement|value|ratio|is|istd|width|accuracy|total"
    r"|sn?|n|fwhm|mz?|z|score|mean|average|median|sd|sem|cv|units?|min|counts?|c[tq]"
)
_UNIT_IN_BRACKETS = re.compile(r"[\[(].*?[\])]")


def describing_columns(headings: list[str]) -> set[int]:
    """Of a table with a column for each sample, the positions of the folded headings that are no sample's."""
    # Elsewhere a sample may well be called B, or Q1.
    initials = set(_LIMMA) if "aveexpr" in headings else set()
    if _QUADRUPOLES.issubset(headings) and "q2" not in headings:
        initials |= _QUADRUPOLES
    return {at for at, heading in enumerate(headings) if heading in initials or NUMERIC_DESCRIPTION.fullmatch(heading)}


def is_quantity(heading: str) -> bool:
    """Whether a folded heading says only how something was measured, as 'peak area' does and 'platelet count' not."""
    words = re.findall(r"[^\W_]+", _UNIT_IN_BRACKETS.sub("", heading))
    return bool(words) and all(map(_INSTRUMENT_WORD.fullmatch, words))


def most_wanted(headings: list[str]) -> list[int]:
    """The positions of the folded headings that name the most wanted quantity among them. There may be none."""
    for pattern in _QUANTITIES:
        if positions := [position for position, heading in enumerate(headings) if pattern.fullmatch(heading)]:
            return positions
    return []
