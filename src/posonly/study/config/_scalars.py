"""Give parameters the types that were meant.

Snakemake's YAML reads 1e-3 as text, and --config leaves all within a mapping as text. The schema
converts the values whose type it knows, but that of an estimator's parameter it cannot know.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from posonly.study.config._shipped import Settings

_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?")


def quoted_texts(files: Iterable[Path]) -> frozenset[str]:
    """Return what stands in quotes in these files, and so is meant as text."""
    texts = set()
    for file in files:
        with file.open("rb") as stream:
            scalars = [token for token in yaml.scan(stream) if isinstance(token, yaml.ScalarToken)]
        texts |= {scalar.value for scalar in scalars if not scalar.plain}
    return frozenset(texts)


def with_typed_params(settings: Settings, quoted: frozenset[str]) -> Settings:
    def convert(value: object, in_params: bool) -> object:
        if isinstance(value, list):
            return [convert(item, in_params) for item in value]
        if isinstance(value, dict):
            return {
                convert(key, in_params): convert(item, in_params or key == "params")
                for key, item in value.items()
            }
        if in_params and isinstance(value, str) and value not in quoted:
            return _typed(value)
        return value

    return {key: convert(value, in_params=False) for key, value in settings.items()}


def _typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)
