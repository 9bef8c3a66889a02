"""The words that stand for a value outside the measurable range. The patterns are for folded text."""

import re

_UNDER = r"(<=?|≤|below|under|less than) ?(the )?"
_OVER = r"(>=?|≥|above|over|greater than) ?(the )?"
_OUT_OF_RANGE = r"(oor|out of range)"

_DETECTION_LIMIT = r"(lod|mdl|dl|limit of detection)"
_QUANTIFICATION_LIMIT = r"(loq|ql|limit of quanti(fic|t)ation)"
_LOWER_LIMIT = r"(llo[dq]|lower limit( of \w+)?)"
_UPPER_LIMIT = r"(ulo[dq]|upper limit( of \w+)?)"
_KIND_OF_RANGE = r"(detection|quanti(fic|t)ation|measurable|linear|calibration|standard|(fit |standard )?curve)"
_RANGE = rf"({_OUT_OF_RANGE}|({_KIND_OF_RANGE} )?(range|limit)|{_KIND_OF_RANGE})"
_ANY_LIMIT = rf"({_DETECTION_LIMIT}|{_QUANTIFICATION_LIMIT}|{_LOWER_LIMIT}|{_UPPER_LIMIT}|{_RANGE})"

_BELOW = (
    rf"{_UNDER}({_DETECTION_LIMIT}|{_QUANTIFICATION_LIMIT}|{_LOWER_LIMIT}|{_RANGE})|{_OUT_OF_RANGE} ?<"
    r"|b?(l?lo[dq]|mdl|dl|ql)( ?<)?|bl[dq]|n[./]?d\.?|not detect(ed|able)|non-?detect\w*|undetect.*"
)
# What is above a limit of detection may still be too low to quantify, so '>LOD' has no side.
_ABOVE = (
    rf"{_OVER}({_QUANTIFICATION_LIMIT}|{_UPPER_LIMIT}|{_RANGE})|{_OUT_OF_RANGE} ?>"
    r"|a?ulo[dq]( ?>)?|alo?q|aql|overflow|ovrflw"
)
# A peak may also go unquantified or unfound because of an interference or a shift in retention time.
_NO_SIDE = (
    rf"({_UNDER}|{_OVER}){_ANY_LIMIT}|(b?[lu]?lo[dq]|b?(mdl|dl|ql)|b?{_OUT_OF_RANGE})( ?[<>])?"
    r"|n[./]?[qf]\.?|not (quantified|found)"
)

WITHOUT_NUMBER = re.compile(rf"(?P<below>{_BELOW})|(?P<above>{_ABOVE})|{_NO_SIDE}")
"""A whole cell. The group that matched names its side, and none does where the words do not tell."""
WITH_LIMIT = re.compile(rf"({_BELOW}|{_ABOVE}|{_NO_SIDE}) ?(?P<open>\()?(?P<limit>[<>≤≥]=? ?[\d.,].*?)(?(open)\))")
"""The same words before a stated limit, as in 'OOR <0.5' and 'BLQ (<0.5)'."""
