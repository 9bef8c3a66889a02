"""Files that are recognised but not read. Each is refused by name, since as a plain table it would be misread."""

import re

from markersift.errors import InputError
from markersift.io.exports.parts import column
from markersift.io.tables.headed import HeadedGrid

_BY_FIRST_BYTES = {
    rb"%%MatrixMarket": "Matrix Market, which names neither samples nor features. Give an h5ad file or a table",
    rb"\^(DATABASE|SERIES|SAMPLE|PLATFORM|DATASET) =": "a GEO SOFT file. Give the series matrix file of that series",
    rb'\{\s*"METABOLOMICS WORKBENCH"': "mwTab in its JSON form. Give the mwTab text file of that analysis",
}
# By what it is and what to give instead: headings that it has together, each as any of some spellings.
_BY_HEADINGS = {
    ("MaxQuant's site table", "proteinGroups.txt"): ["Localization prob", "Leading proteins|Amino acid"],
    ("one of MaxQuant's peptide tables", "proteinGroups.txt"): ["Sequence", "Leading razor protein|Protein group IDs"],
    ("FragPipe's ion or peptide table", "combined_protein.tsv"): ["Peptide Sequence|Peptide", "Protein ID", "Protein"],
    ("TMT-Integrator's peptide or site table", "its gene or protein table"): [
        "ReferenceIntensity",
        "Peptide|SequenceWindow",
    ],
    ("Proteome Discoverer's peptide table", "its Proteins table"): [
        "Master Protein Accessions",
        "Annotated Sequence|Sequence",
    ],
}


def refuse_other_formats(start: bytes) -> None:
    """By a file's first bytes."""
    for signature, advice in _BY_FIRST_BYTES.items():
        if re.match(rb"\W*?" + signature, start):
            raise InputError(f"It is {advice}.")


def parts_of_proteins(what: str, instead: str) -> InputError:
    """The refusal of a table of peptides, ions or sites."""
    return InputError(
        f"It is {what}, and such rows are not read. Give {instead}. To search the rows themselves, keep one column of "
        "names and a column for each sample.",
        option="format",
    )


def refuse_parts_of_proteins(headed: HeadedGrid) -> None:
    """By a table's headings."""
    for (what, instead), headings in _BY_HEADINGS.items():
        if all(column(headed, *spellings.split("|")) is not None for spellings in headings):
            raise parts_of_proteins(what, instead)
