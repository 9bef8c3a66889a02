"""What the report calls a feature: its gene or compound, or else its ion if it is only numbered."""

import re

import pandas as pd

from markersift.io.annotations import FEATURE_NAMES, GENE_NAMES, leading_name
from markersift.io.identities import ions_in
from markersift.report.formatting import ion, shortened
from markersift.study.result import Ranking

_LONGEST = 60  # In characters. The tables have the whole name beside a shortened one.
_NO_NAME = re.compile(r"(unknown|unidentified|na|nan|null|none|-)?", re.I)
_IN_A_LIST = re.compile(r"(.*) (\([^()]*\))")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def _own_names(markers: pd.DataFrame) -> pd.Series:
    """Each feature's own name. A number would pass for a count, so it gives way to its ion or is quoted."""
    own = markers.index.to_series()
    is_number = own.str.fullmatch(_NUMBER)
    if not is_number.any():
        return own
    ions = ions_in(markers) or [None] * len(markers)
    in_words = [ion(one["mz"], one["rt"]) if one else f"'{name}'" for name, one in zip(own, ions, strict=True)]
    return own.mask(is_number, pd.Series(in_words, own.index))


class Labels:
    """`labels[feature]` is a name that a biologist knows. One that several features share is followed by their own."""

    def __init__(self, study: Ranking) -> None:
        markers = study.markers.set_index("feature")
        names = pd.Series("", markers.index, dtype=object)
        for heading in GENE_NAMES, FEATURE_NAMES:
            for column in filter(heading.fullmatch, markers.columns):
                texts = markers[column].astype(object).where(markers[column].notna(), "")
                if pd.api.types.infer_dtype(texts) == "string":
                    texts = leading_name(column, texts)
                    names = names.mask(names.eq("") & ~texts.str.fullmatch(_NO_NAME), texts)
        own = markers.index.to_series()
        names = names.mask(names.eq(""), _own_names(markers))
        is_long = names.str.len() > _LONGEST
        names[is_long] = [shortened(name, _LONGEST) for name in names[is_long]]
        is_shared = names.duplicated(keep=False) & names.ne(own)
        self._names: dict[str, str] = names.mask(is_shared, names + " (" + own + ")").to_dict()

    def __getitem__(self, feature: str) -> str:
        return self._names.get(feature, feature)

    def of(self, features: list[str] | tuple[str, ...]) -> list[str]:
        """The label of each."""
        return [self[feature] for feature in features]

    def identifier(self, feature: str) -> str:
        """The feature's own name, unless its label shows that already."""
        label = self[feature]
        is_shown = label in (feature, f"'{feature}'") or label.endswith(f" ({feature})")
        return "" if is_shown else feature

    def within(self, text: str) -> str:
        """Put labels in a cell of the marker table that lists features, each with a remark in brackets."""
        matches = [(item, _IN_A_LIST.fullmatch(item)) for item in text.split("; ")]
        return "; ".join(f"{self[match[1]]} {match[2]}" if match else item for item, match in matches)


def scale_of(study: Ranking, feature: str) -> str:
    """What a feature's prepared values are, as an axis would say it."""
    unit = "√ peak intensity" if study.bin_ppm is not None else study.settings["quantity"] or "value"
    about = study.quality.features.loc[feature]
    if about["logged"]:
        return f"log₂ {unit}"
    return f"{unit} (a logarithm, as given)" if about["is_logarithm"] and not study.settings["quantity"] else unit


def leading_features(study: Ranking, most: int) -> list[str]:
    """The discoveries and the panel, which share the places, and then the clearest differences."""
    found = [*(study.discoveries or ())[: most // 2], *study.selected, *(study.discoveries or ()), *study.differing]
    return [feature for feature in dict.fromkeys(found) if feature in study.prepared][:most]
