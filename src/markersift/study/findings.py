"""What an audit reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A sentence for the reader. A `warning` bears on whether the result can be believed, and goes at the top."""

    text: str
    warning: bool = False
