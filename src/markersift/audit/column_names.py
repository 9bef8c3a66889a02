"""What a column's name says that it is. Whole words count, so that Survivin is not taken for survival."""

import re

from markersift.io.names import words_of

_GENE_SYMBOL = re.compile(r"(?<![A-Za-z])[A-Z]{3,}\d")
_FOLLOW_UP = re.compile(r"stage|staging|grade|grading|survival|metastas[ie]s|diagnos(is|ed)|onset|duration|months")
_FOLLOW_UP_PHRASE = re.compile(r"tumou?r ?(size|vol(ume)?)|follow ?up")
_FILLER = re.compile(
    r"of|at|to|in|from|since|after|time|age|date|days?|weeks?|years?|[cm]m|ml|overall|free|disease|symptoms?|tumou?r"
    r"|size|vol(ume)?|follow|up|progression|lymph|nodes?|number|first|last|clinical|os|pfs|dfs"
)
_MOLECULE = re.compile(
    r"protein|antigen|factor|receptor|gene|transcript|rna|peptide|homolog|subunit|suppressor|regulator|inhibitor"
    r"|associated|related|specific|(?!disease).+ase"
)
_PREDICTION = re.compile(r"scores?|probabilit(y|ies)|predict(ed|ions?)?|risk")
# "AJCC stage" has one word that is not clinical, and "Survival motor neuron" has two.
_MOST_UNKNOWN_WORDS = 1


def names_a_follow_up(name: str) -> bool:
    """Whether a name stands for something that is recorded after a diagnosis, and not for a molecule."""
    words = words_of(name)
    if not (any(map(_FOLLOW_UP.fullmatch, words)) or _FOLLOW_UP_PHRASE.search(" ".join(words))):
        return False
    if _GENE_SYMBOL.search(name) or any(map(_MOLECULE.fullmatch, words)):
        return False
    unknown = [word for word in words if not (_FOLLOW_UP.fullmatch(word) or _FILLER.fullmatch(word))]
    return len(unknown) <= _MOST_UNKNOWN_WORDS


def names_a_prediction(name: str) -> bool:
    """Whether a name stands for another model's output."""
    return any(map(_PREDICTION.fullmatch, words_of(name)))
