"""A hook for MkDocs: formulas become MathML, which a browser draws without any script."""

import html
import re
from itertools import accumulate, pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from mkdocs.exceptions import PluginError
from mkdocs.structure.pages import Page

# What pymdownx.arithmatex leaves of $...$ (a span) and of $$...$$ (a div), and the punctuation
# after it, which must not start a line.
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>([.,:;)]*)', re.S)
_TWO_PARTS = {"mfrac", "msub", "msup", "mover", "munder"}


def _check_braces(latex: str) -> None:
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", latex))]
    if min(depths) < 0 or depths[-1]:
        raise ValueError("the braces do not match")


def _check_node(node: Element) -> None:
    """Refuse what latex2mathml passes on without understanding it."""
    if node.text and node.text.startswith(("\\", "&")):
        raise ValueError(f"{node.text} is not known here")
    if node.tag in _TWO_PARTS and len(node) != 2:
        raise ValueError(f"{node.tag} needs two parts")


def _space_as_tex_does(node: Element) -> None:
    if node.tag in ("mi", "mo") and re.fullmatch("[A-Za-z]{2,}", node.text or ""):  # log, max
        node.tag = "mo"
        node.attrib |= {"lspace": "0.1em", "rspace": "0.15em"}
    elif node.text in ("|", "‖", "/") and "stretchy" not in node.attrib:
        node.attrib |= {"lspace": "0", "rspace": "0", "stretchy": "false"}
    for before, child in pairwise(node):
        if child.text == "\N{MINUS SIGN}" and before.text in ("(", "[", "=", ","):
            child.set("form", "prefix")


def _mathml(latex: str, display: str) -> str:
    _check_braces(latex)
    formula = convert_to_element(latex, display=display)
    for node in formula.iter():
        node.text = html.unescape(node.text or "")
    for node in formula.iter():
        _check_node(node)
        _space_as_tex_does(node)
    return tostring(formula, encoding="unicode")


def on_page_content(content: str, page: Page, **_: object) -> str:
    def replace(found: re.Match[str]) -> str:
        tag, latex = found[1], html.unescape(found[2]).strip()
        try:
            mathml = _mathml(latex, "block" if tag == "div" else "inline")
        except Exception as error:  # latex2mathml's errors have no other common base
            raise PluginError(f"{page.file.src_uri}: {error!r} in the formula {latex}") from error
        return f'<{tag} class="formula">{mathml}{found[3]}</{tag}>'

    return _FORMULA.sub(replace, content)
