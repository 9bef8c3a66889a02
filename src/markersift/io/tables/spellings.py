"""Which spellings of a label are one class: 'Control' and 'control' are, but the genotypes 'AA' and 'Aa' are not."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from markersift.errors import InputError
from markersift.io.names import folded
from markersift.io.tables.cells import Kind, Style, parse
from markersift.prose import examples

# A spelling on fewer samples, or on a smaller share of its class, is taken for a slip. Higher values would merge
# a rare genotype into a common one, and lower ones would stop to ask about typing errors.
_FEWEST_FOR_A_COMMON_SPELLING = 3
_LEAST_SHARE_OF_A_COMMON_SPELLING = 0.02
_CODE = re.compile(r".{0,2}|((.)\2)+")
"""Letters whose case may carry meaning: one or two, or pairs as in 'AaBb'."""


def loose_label(label: str) -> str:
    """A label without its case, spaces and final point. For a number, its value."""
    value, kind = parse(label, Style())
    if kind == Kind.NUMBER:
        return f"{value:.15g}"
    return folded(label).replace(" ", "").rstrip(".")


def _cased_label(label: str) -> str:
    """As `loose_label`, but keeping the case."""
    if parse(label, Style())[1] == Kind.NUMBER:
        return loose_label(label)
    return "".join(unicodedata.normalize("NFKC", label).split()).rstrip(".")


def class_keys(labels: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """For each label and each of the `classes` that the user named, a key that those of one class share.

    Letter case counts only where `classes` holds two spellings of one label.
    """
    named = Counter(loose_label(spelling) for spelling in set(map(_cased_label, classes)))
    keys = {}
    for label in {*labels, *classes}:
        loose = loose_label(label)
        keys[label] = _cased_label(label) if named[loose] > 1 else loose
    return keys


def require_clear_spellings(target: str, labels: Sequence[str]) -> None:
    """Stop where labels that differ only in case are each common, unless they are plainly one word."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    example: dict[str, str] = {}
    for label, count in Counter(labels).most_common():
        counts[loose_label(label)][_cased_label(label)] += count
        example.setdefault(_cased_label(label), label)
    for spellings in counts.values():
        least = max(_FEWEST_FOR_A_COMMON_SPELLING, _LEAST_SHARE_OF_A_COMMON_SPELLING * spellings.total())
        common = [example[spelling] for spelling, count in spellings.items() if count >= least]
        if len(common) > 1 and not all(map(_is_plainly_typed_word, common)):
            rivals = [example[spelling] for spelling in spellings]
            raise InputError(
                f"'{target}' holds {examples(rivals, 9)}, which differ only in letter case. List the classes with "
                "--classes: name each of these spellings to keep them apart, or only one of them to merge them.",
                option="classes",
                choices=example.values(),
            )


def _is_plainly_typed_word(label: str) -> bool:
    letters = "".join(filter(str.isalpha, label.casefold()))
    usual_ways = (label.lower(), label.upper(), label.capitalize(), label.title())
    return label in usual_ways and not _CODE.fullmatch(letters)
