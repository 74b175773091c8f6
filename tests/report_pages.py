"""A report as its reader sees it: paragraphs and tables of text."""

from html.parser import HTMLParser
from pathlib import Path

_BLOCKS = ("p", "li", "th", "td")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html = html
        self.elements = []  # each a tag with its attributes
        self.opening = []
        self.paragraphs = {}  # by class
        self.tables = {}  # by class; the rows of their bodies
        self.text = ""
        self._is_opening = False
        self.feed(html)

    @classmethod
    def at(cls, path):
        return cls(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.elements.append((tag, attributes))
        kind = attributes.get("class")
        if tag == "div":
            self._is_opening = kind == "opening"
        elif tag == "table":
            self._rows = self.tables.setdefault(kind, [])
        elif tag == "tr":
            self._row = []
        elif tag in _BLOCKS:
            self._kind, self._start = kind, len(self.text)

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        words = " ".join(self.text[self._start :].split()) if tag in _BLOCKS else None
        if tag == "div":
            self._is_opening = False
        elif tag == "p" and self._is_opening:
            self.opening.append(words)
        elif tag == "p":
            self.paragraphs.setdefault(self._kind, []).append(words)
        elif tag == "td" and self._kind != "picture":
            self._row.append(words)
        elif tag == "tr" and self._row:
            self._rows.append(self._row)

    @property
    def method(self):
        return self.paragraphs["method"][0]

    @property
    def flow(self):
        """Identified, duplicates, unscreened, screened, excluded, unsure, sought and known."""
        return [int(n.replace(",", "")) for n in dict(self.tables["flow"]).values()]

    def assert_stands_alone(self):
        assert not {tag for tag, _ in self.elements} & {"script", "link", "iframe", "a", "marquee"}
        for _, attributes in self.elements:
            assert attributes.get("src", "data:").startswith("data:")
            assert not any(name == "href" or name.startswith("on") for name in attributes)
        assert "url(" not in self.html
        assert "@import" not in self.html
