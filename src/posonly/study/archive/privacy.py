"""What must not leave the author's machine: its paths and names, and credentials."""

import getpass
import io
import os
import re
import socket
import sys
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xopen import xopen

from posonly._utils.errors import InputError, first_few
from posonly.study.cache.watcher.sitecustomize import PACKAGE, is_local

REMOVED = "[removed]"

_CREDENTIAL_FILE = re.compile(
    r"(^|/)(\.env(\..*)?|[._]netrc|\.pgpass|\.pypirc|\.git-credentials|kaggle\.json"
    r"|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(env|pem|key|p12|pfx|keytab)"
    r"|\.?([\w-]*[_-])?(credentials?|secrets?|password|token|api[_-]?key)"
    r"(\.(txt|json|ya?ml|toml|ini|cfg))?"
    r"|\.(ssh|aws|gnupg|kube)/.*)$",
    re.IGNORECASE,
)

_QUOTE = r"""\\?["']"""
_ASSIGNED = rf"(?:{_QUOTE})?\]?(?: *: *str)? *[:=] *"
_RANDOM_TEXT = r"(?=[\w+/.=-]*\d)[\w+/=-][\w+/.=-]{11,}"  # unlike the "[PAD]" of a `pad_token`
_BASE64 = r"(?=[a-z+/]*[\d=])[a-z\d+/]{10,}={0,2}(?![\w-])"
_LITERAL = r"""[^\s\\"'{$<][^\\"'\n]*"""  # and no placeholder
_PASSWORD_WORDS = ("password", "passwd", "passphrase", "secret")
_PASSWORD = rf"(?<![\w-])[\w-]*?(?:{'|'.join(_PASSWORD_WORDS)})"
_KEY_WORDS = ("token", "key")
_KEY = r"(?<![\w-])[\w-]*?(?:token|(?:api|access|secret|private|licen[cs]e)[_-]?key)"
_TOKEN_STARTS = ("ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-")
# Methods' ids begin like these too, as in "sk-forest-500-trees", but they are made of short words.
_SHORT_STARTS = ("sk-", "pypi-")
_UNBROKEN_TEXT = r"(?=[\w-]*\d)(?=[\w-]*[a-z\d]{20})[\w-]+"
# Each pattern has its clues. Its group `secret` is what a message must not repeat.
_SECRETS = {
    r"://[^/\s:@]*:(?P<secret>[^/\s@{$%<][^/\s@]*)@": ("://",),
    r"://(?P<secret>[\w-]{20,})@": ("://",),
    r"[?&](?:\w*token|\w*key|sig|[\w-]*signature|auth)=(?P<secret>[\w%+/.=-]{8,})": ("=",),
    r"/t/(?P<secret>[a-z]{2}-[0-9a-f-]{36})": ("/t/",),  # in the address of a conda channel
    r"-----BEGIN [A-Z ]*(?P<secret>PRIVATE) KEY": ("-----begin",),
    rf"\bBearer (?P<secret>{_RANDOM_TEXT})": ("bearer",),
    rf"(?:{_QUOTE}|Authorization: *)Basic (?P<secret>{_BASE64})": ("basic",),  # and no plain word
    rf"\b(?:{'|'.join(_TOKEN_STARTS)})(?P<secret>[\w-]{{20,}})": _TOKEN_STARTS,
    rf"\b(?:{'|'.join(_SHORT_STARTS)})(?P<secret>{_UNBROKEN_TEXT})": _SHORT_STARTS,
    r"\bhf_(?P<secret>[a-z\d]{30,})": ("hf_",),  # Hugging Face's may have no digit
    r"\b(?-i:AKIA|AIza)(?P<secret>[\w-]{16,35})\b": ("akia", "aiza"),
    rf"{_PASSWORD}{_ASSIGNED}{_QUOTE}(?P<secret>{_LITERAL}){_QUOTE}": _PASSWORD_WORDS,
    rf"{_KEY}(?:{_ASSIGNED}|{_QUOTE}, *){_QUOTE}(?P<secret>{_RANDOM_TEXT})": _KEY_WORDS,
}
# In Python, what stands without quotes is a variable.
_UNQUOTED_SECRETS = {
    rf"{_PASSWORD} *[:=] *(?!(?:null|none|true|false)\b)(?P<secret>\w[^\s,}}]*)": _PASSWORD_WORDS,
    rf"{_KEY} *[:=] *(?P<secret>{_RANDOM_TEXT})": _KEY_WORDS,
}

_ANY_HOME = r"(?:(?<![\w.~-])/(?:home|Users)/|\b[A-Z]:\\+Users\\+)[\w.-]+"
_REST_OF_PATH = r"(?![\w-])(?:/[\w.+@=-]*)*"
_ABSOLUTE = re.compile(
    rf"(?:(?<=file://)|(?<![\w./~<>*)\]}}-]))(?P<start>/[\w.-]+/[\w.-]+){_REST_OF_PATH}"
)
_COMMON_FOLDERS = {"/", "/tmp", "/usr", "/usr/local"}
_SHORTEST_NAME = 3
_WORDY_SUFFIXES = (".py", ".yaml", ".bib", ".html", ".jinja", ".tex", ".css", ".js")
_PYTHON_FILE = re.compile(r"\.(pyi?|smk)( in |$)")

_EMBEDDED_PICTURE = re.compile(r"(;base64,[A-Za-z0-9+/=]+)")
_PRINTABLE_RUN = re.compile(rb"[ -~]{10,}")  # in random bytes, shorter ones spell names by chance
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_HEADER_BYTES = 1024  # gzip's has the name of the file

_PATH = "a path of this machine"
_CREDENTIAL = "what looks like a credential"


class _Pattern(NamedTuple):
    kind: str
    expression: re.Pattern[str]
    clues: Collection[str]  # in lower case: a text without any needs no search, which is slow


class _Finding(NamedTuple):
    kind: str
    start: int
    end: int
    shown: str


def holds_credentials(path: Path) -> bool:
    return bool(_CREDENTIAL_FILE.search(path.as_posix()))


def machine_folders() -> list[Path]:
    names = [sys.prefix, sys.base_prefix, os.environ.get("POSONLY_DATA")]
    return [Path.home(), PACKAGE, *(Path(name).absolute() for name in names if name)]


class Screen:
    """Finds private text. What begins with one of the `allowed` texts passes."""

    def __init__(self, folders: Iterable[Path], allowed: Collection[str] = ()) -> None:
        self._allowed = tuple(text.lower() for text in allowed if text)
        known = {str(one) for folder in folders for one in (folder, folder.resolve())}
        starts = [_as_start(name) for name in sorted(known - _COMMON_FOLDERS, reverse=True)]
        paths = re.compile(f"(?:{'|'.join([*starts, _ANY_HOME])}){_REST_OF_PATH}")
        self._in_python = [*_secrets(_SECRETS), _Pattern(_PATH, paths, "/\\"), *_name_patterns()]
        self._elsewhere = [*self._in_python, *_secrets(_UNQUOTED_SECRETS)]

    def redacted(self, text: str) -> str:
        """For what only reports on a study, such as the message of a failed fit."""
        pieces = _EMBEDDED_PICTURE.split(text)
        pieces[::2] = map(self._redacted, pieces[::2])
        return "".join(pieces)

    def _redacted(self, text: str) -> str:
        kept = []
        position = 0
        for finding in sorted(self._findings(text, is_python=False), key=lambda one: one.start):
            if finding.start >= position:
                kept += [text[position : finding.start], REMOVED]
            position = max(position, finding.end)
        return "".join([*kept, text[position:]])

    def check(self, files: Mapping[str, bytes], origins: Mapping[str, Mapping[str, str]]) -> None:
        """Refuse anything private in these files or their names.

        `origins` has, for a file that is made of the author's, the text of each of those.
        """
        faults = []
        for name, content in files.items():
            faults += [f"the name {name} holds {_worded(one)}" for one in self._findings(name)]
            for part, text, has_lines in _texts(name, content):
                for finding in self._findings(text, bool(_PYTHON_FILE.search(part))):
                    place = _place(part, text, finding, has_lines, origins.get(name, {}))
                    faults.append(f"{place} holds {_worded(finding)}")
        if faults:
            raise InputError(
                f"No archive was written: {first_few(dict.fromkeys(faults), separator='; ')}. "
                "Write paths relative to the workspace, read credentials from the environment, "
                "and delete names. Then run the study again, unless you changed only comments "
                "in code. If such a text is harmless, give its beginning to --allow."
            )

    def _findings(self, text: str, is_python: bool = False) -> Iterator[_Finding]:
        patterns = self._in_python if is_python else self._elsewhere
        lowered = text.lower()
        likely = [one for one in patterns if any(clue in lowered for clue in one.clues)]
        found = [(one.kind, match) for one in likely for match in one.expression.finditer(text)]
        found += [(_PATH, match) for match in _ABSOLUTE.finditer(text) if _is_here(match["start"])]
        for kind, match in found:
            if match[0].lower().startswith(self._allowed) or REMOVED in match[0]:
                continue
            if kind == _CREDENTIAL:
                start, end = match.span("secret")
                yield _Finding(kind, start, end, f"{text[match.start() : start]}...")
            else:
                yield _Finding(kind, *match.span(), match[0])


def _secrets(patterns: Mapping[str, Collection[str]]) -> list[_Pattern]:
    return [_Pattern(_CREDENTIAL, re.compile(one, re.I), clues) for one, clues in patterns.items()]


def _as_start(folder: str) -> str:
    """A folder with a single name could as well be the end of an address."""
    if folder.count("/") == 1:
        return rf"(?<![\w.~<-]){re.escape(folder)}"
    return re.escape(folder)


def _is_here(path: str) -> bool:
    return os.path.lexists(path) and is_local(path) and not path.startswith(("/dev/", "/usr/"))


def _name_patterns() -> list[_Pattern]:
    """A name such as "root" or "mark" is a word too, and so counts only within an address.

    posonly's own files serve as the dictionary.
    """
    host = socket.gethostname()
    names = {host: "this machine's name", host.partition(".")[0]: "this machine's name"}
    with suppress(KeyError, OSError):  # a container's user may have none
        names[getpass.getuser()] = "your user name"
    own_files = [file for file in PACKAGE.rglob("*.*") if file.suffix in _WORDY_SUFFIXES]
    vocabulary = " ".join(file.read_text("utf-8") for file in own_files)
    patterns = []
    for name, kind in names.items():
        word = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.I)
        if len(name) < _SHORTEST_NAME or word.search(vocabulary):
            word = re.compile(rf"\b{re.escape(name)}@(?=\w)|(?<=\w)@{re.escape(name)}\b")
        if name:
            patterns.append(_Pattern(kind, word, [name.lower()]))
    return patterns


def _worded(finding: _Finding) -> str:
    return f"{finding.kind} ({finding.shown})"


def _place(
    name: str, text: str, finding: _Finding, has_lines: bool, origins: Mapping[str, str]
) -> str:
    found = text[finding.start : finding.end]
    for origin, written in origins.items():
        position = finding.start if written == text else _outside_comments(found, written)
        if position >= 0:
            return f"{origin}, line {line_at(written, position)}," if has_lines else origin
    return f"{name}, line {line_at(text, finding.start)}," if has_lines else name


def _outside_comments(found: str, text: str) -> int:
    match = re.search(rf"^[^#\n]*?({re.escape(found)})", text, re.MULTILINE)
    return match.start(1) if match else -1


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _texts(name: str, content: bytes) -> Iterator[tuple[str, str, bool]]:
    """Yield the name and text of each part of a file, and whether its lines are the file's."""
    try:
        parts = list(_unpacked(name, content))
    except Exception as error:  # each format has its own
        raise InputError(f"Cannot look into {name} for private text: {error}.") from error
    for part, inner in parts:
        try:
            text = inner.decode()
            has_lines = "\0" not in text and not content.startswith(b"PAR1")
        except UnicodeDecodeError:
            runs = _PRINTABLE_RUN.findall(inner.replace(b"\0", b""))  # so UTF-16 and 32 are read
            text = b"\n".join(runs).decode()
            has_lines = False
        yield part, _EMBEDDED_PICTURE.sub("", text.replace("\0", "")), has_lines


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as members:
            yield name, "\n".join(members.namelist()).encode()
            for member in members.namelist():
                yield from _unpacked(f"{member} in {name}", members.read(member))
    elif content.startswith(_COMPRESSED):
        yield name, content[:_HEADER_BYTES]
        with xopen(io.BytesIO(content), "rb", threads=0) as stream:
            yield from _unpacked(name, stream.read())
    elif content.startswith(b"PAR1"):
        yield name, b"\n".join(_parquet_texts(content))
    else:
        yield name, content


def _parquet_texts(content: bytes) -> Iterator[bytes]:
    file = pq.ParquetFile(pa.BufferReader(content))
    notes = dict(file.metadata.metadata or {})
    notes.pop(b"ARROW:schema", None)  # the schema again, in base64
    yield from [*notes.values(), *(file.schema_arrow.metadata or {}).values()]
    for column in file.schema_arrow:
        yield column.name.encode()
        if not pa.types.is_primitive(column.type):
            values = file.read([column.name], use_threads=False)[0]
            distinct = values if pa.types.is_nested(column.type) else pc.unique(values)
            yield from (str(value).encode() for value in distinct.to_pylist())
