"""A report as its reader meets it."""

from html.parser import HTMLParser

from markersift.report import wording
from markersift.report.labels import Labels
from markersift.report.page import render


class Page(HTMLParser):
    """A page's tags, its attributes, its text, the text inside its figures, and the cells of its tables' rows."""

    def __init__(self, source):
        super().__init__()
        self.tags = []
        self.attributes = []
        self.texts = []
        self.drawn = []
        self.rows = []
        self.open_tag = None
        self.feed(source if isinstance(source, str) else source.read_text(encoding="utf-8"))
        self.prose = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.open_tag = tag
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.open_tag = None

    def handle_data(self, data):
        if self.open_tag in ("script", "style"):
            return
        (self.drawn if self.open_tag == "text" else self.texts).append(data.strip())
        if self.open_tag in ("th", "td"):
            self.rows[-1][-1] += data


def answer(study):
    return wording.answer(study, Labels(study))


def page_without_figures(study):
    return Page(render(study, Labels(study), answer(study), {}))
