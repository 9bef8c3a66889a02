"""How a large result shows itself at a prompt and in a notebook."""

from abc import ABC, abstractmethod
from html import escape


class Described(ABC):
    """Shown as a few lines under headings, in place of all its data."""

    @abstractmethod
    def _lines(self) -> dict[str, str]:
        """Short texts, by heading."""

    def __repr__(self) -> str:
        lines = self._lines()
        width = max(map(len, lines))
        return "\n".join([type(self).__name__, *(f"  {heading:<{width}}  {text}" for heading, text in lines.items())])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{escape(heading)}</th><td style="text-align: left">{escape(text)}</td></tr>'
            for heading, text in self._lines().items()
        )
        # The class keeps a notebook from reading a name with dollar signs as mathematics.
        return f'<table class="mathjax_ignore"><caption>{type(self).__name__}</caption>{rows}</table>'
