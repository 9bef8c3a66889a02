"""What a heading says of its column. The patterns are for folded text."""

import re

FEATURE_HEADING = re.compile(
    r"(feature|protein|peptide|gene|metabolite|compound|analyte|lipid|probe|accession|uniprot|biochemical|molecule)s?"
    r"[\W_]*(id|name|symbol|group|accession|species)?s?|chemical[\W_]name|id_ref"
)
"""Names features."""

_IDENTITY = (
    r"m/?z|mass|mw|molecular[\W_]weight|rt|retention[\W_]?(time|index)|ri|ccs|charge|chemical[\W_]shift|pubchem.*"
    r"|entrez.*|chebi|chemspider|cid|taxid|.*sort[\W_]?order"
)
NUMERIC_ANNOTATION = re.compile(
    rf"((row|average|calc|neutral|exact|monoisotopic|observed|theoretical)[\W_]+)*({_IDENTITY})"
    r"[ _.]?(med|min|max|[\[(].*)?"
)
"""Numbers that only a feature has."""

NUMERIC_DESCRIPTION = re.compile(
    rf"{NUMERIC_ANNOTATION.pattern}|(.*[\W_])?id|idx|index|(sequence |gene )?length|start|end|(.*[\W_])?score"
    r"|(# ?)?((razor|unique)\W+)*(peptides|psms)|(sequence )?coverage.*|(adj\w*\W*)?[pq]\W?val(ue)?|padj|fdr"
    r"|(log2?\W*)?(fc|fold\W?change)"
)
"""Numbers that are no sample's, in a table that has a column for each sample."""

QUANTITIES = tuple(
    re.compile(words)
    for words in (
        r"final conc.*",
        r".*(conc|amount).*",
        r"norm.*(area|abundance|intensit).*",
        r"(?!.*(is\b|istd|ratio|%)).*(area|abundance|intensit|resp|quantity|expression|measurement|value).*",
        r".*height.*",
    )
)
"""What an instrument may report of one feature in one sample, from the most wanted down."""

OTHER_QUANTITY = re.compile(
    r".*(ratio|area|width|accuracy|time|count).*|rt\b.*|s/?n|fwhm|m/?z|score|mean|average|median|sd|sem|cv"
)
"""What stands beside those, and is never taken unasked."""


def is_quantity(heading: str) -> bool:
    """Whether a folded heading says what was measured, and not of what or in whom."""
    return any(pattern.fullmatch(heading) for pattern in (*QUANTITIES, OTHER_QUANTITY))


def most_wanted(headings: list[str]) -> list[int]:
    """The positions of the folded headings that name the most wanted quantity among them. There may be none."""
    for pattern in QUANTITIES:
        if positions := [position for position, heading in enumerate(headings) if pattern.fullmatch(heading)]:
            return positions
    return []
