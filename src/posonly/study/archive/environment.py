"""The packages that a rebuild needs, at the versions that ran, and posonly itself as a wheel."""

import base64
import hashlib
import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import IO, NamedTuple, Self

import numpy as np
import pyarrow.parquet as pq
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from posonly import __version__
from posonly._utils.io import digest, from_json
from posonly.study.archive.runs import FinishedRun
from posonly.study.cache.fingerprints import is_manifest
from posonly.study.cache.jobs import Job, Record
from posonly.study.cache.provenance import distributions
from posonly.study.cache.storage import PROVENANCE_FIELD
from posonly.study.cache.watcher.sitecustomize import PACKAGE
from posonly.workspace import SCHEMA_FILE, WORKSPACE_VERSION, shipped_folder

SNAKEFILE = f"""\
from posonly import workflow_rules


include: workflow_rules(workspace_version={WORKSPACE_VERSION})
"""
PROFILE = "profiles/default/config.yaml"
_SHIPPED = ("envs/environment.yaml", PROFILE, SCHEMA_FILE, "studies", "workflow")
# In a checkout these are also the author's workspace, with other studies or a cluster's account.
_NOT_SHIPPED = ("config.yaml", "profiles/slurm/config.yaml")
_DERIVED_SUFFIXES = (".pyc", ".nbi", ".nbc", ".nblock", ".orig", "~")
_WHEEL_NOTE = "Wheel-Version: 1.0\nGenerator: posonly\nRoot-Is-Purelib: true\nTag: py3-none-any\n"

_ZIP_DATE = (1980, 1, 1, 0, 0, 0)  # the earliest that the format has
_UNIX = 3  # as a zip entry's system
_FILE_MODE = 0o100644
_PROGRAM_MODE = 0o100755


class Unlisted(NamedTuple):
    """A package that came from a folder or a URL. An index may have another of that name."""

    name: str
    version: str
    commit: str | None
    is_editable: bool  # then the modules that ran are among the author's code


@dataclass(frozen=True)
class Environment:
    python: str
    pins: dict[str, str]
    unlisted: list[Unlisted]
    others: dict[str, list[str]]  # by package, the versions that some jobs had in place of its pin

    @classmethod
    def of(cls, recorded: Mapping[str, list[str]], imported: Iterable[str]) -> Self:
        """`imported` has top-level modules. A package's first recorded version is pinned."""
        named = [name for module in sorted(imported) for name in distributions().get(module, [])]
        wanted = ["posonly[workflow]", *(recorded.keys() - {"python"}), *named]
        installed = _with_dependencies(wanted)
        versions = {name: found.version for name, found in installed.items()}
        versions |= {name: seen[0] for name, seen in recorded.items()}
        python = versions.pop("python")
        del versions["posonly"]
        origins = {name: _origin(installed[name]) for name in sorted(installed.keys() & versions)}
        unlisted = [
            _unlisted(name, versions.pop(name), one) for name, one in origins.items() if one
        ]
        others = {name: seen[1:] for name, seen in sorted(recorded.items()) if seen[1:]}
        return cls(python, dict(sorted(versions.items())), unlisted, others)

    @property
    def requirements(self) -> str:
        return "".join(f"{name}=={version}\n" for name, version in self.pins.items())

    @property
    def special_builds(self) -> list[str]:
        """Those such as torch==2.5.1+cpu, which only their publishers' own indexes have."""
        return [f"{name}=={version}" for name, version in self.pins.items() if "+" in version]


def recorded_versions(runs: list[FinishedRun]) -> dict[str, list[str]]:
    """Those of training come first. A job with a conda environment has its own."""
    pairs = [pair for run in runs for pair in run.records if not pair[0].resources.conda]
    recorded: dict[str, list[str]] = defaultdict(list)
    for job, record in sorted(pairs, key=lambda pair: pair[0].stage != "train"):
        for name, version in _versions_in(job, record):
            if version not in recorded[name]:
                recorded[name].append(version)
    return recorded


def _versions_in(job: Job, record: Record) -> Iterator[tuple[str, str]]:
    for name, versions in _stored_packages(job, record).items():
        yield canonicalize_name(name), versions.split(" or ")[-1]
    for manifest in filter(is_manifest, record.reads):
        name, _, version = Path(manifest).parent.stem.partition("-")
        yield canonicalize_name(name), version


def _stored_packages(job: Job, record: Record) -> dict[str, str]:
    for path in (job.folder / name for name in record.written):
        if path.suffix == ".parquet":
            note = pq.read_metadata(path).metadata[PROVENANCE_FIELD.encode()]
            return from_json(note.decode())["packages"]
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                return from_json(arrays[PROVENANCE_FIELD].tobytes().decode())["packages"]
    return {}


def _with_dependencies(wanted: list[str]) -> dict[str, metadata.Distribution]:
    """Return those that are installed."""
    found: dict[str, metadata.Distribution] = {}
    seen = set()
    waiting = list(map(Requirement, wanted))
    for requirement in waiting:
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                with suppress(metadata.PackageNotFoundError):
                    found[name] = metadata.distribution(name)
                    waiting += _needs(found[name], extra)
    return found


def _needs(package: metadata.Distribution, extra: str) -> list[Requirement]:
    needs = map(Requirement, package.requires or [])
    return [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]


def _origin(package: metadata.Distribution) -> dict[str, dict[str, str]]:
    """It is empty for one from an index. conda's packages name the folder they were built in."""
    is_condas = (package.read_text("INSTALLER") or "").strip() == "conda"
    return {} if is_condas else json.loads(package.read_text("direct_url.json") or "{}")


def _unlisted(name: str, version: str, origin: dict[str, dict[str, str]]) -> Unlisted:
    commit = origin.get("vcs_info", {}).get("commit_id")
    return Unlisted(name, version, commit, bool(origin.get("dir_info", {}).get("editable")))


def posonly_wheel() -> tuple[str, bytes]:
    """Return the name and content of a wheel of the posonly that is running."""
    own = [file for file in _files_in(PACKAGE) if not file.is_relative_to(PACKAGE / "_shipped")]
    files = {f"posonly/{file.relative_to(PACKAGE).as_posix()}": file.read_bytes() for file in own}
    shipped = {"Snakefile": SNAKEFILE.encode(), **dict.fromkeys(_NOT_SHIPPED, b"{}\n")}
    for file in (file for name in _SHIPPED for file in _files_in(shipped_folder() / name)):
        shipped[file.relative_to(shipped_folder()).as_posix()] = file.read_bytes()
    files |= {f"posonly/_shipped/{name}": content for name, content in shipped.items()}
    # The hash tells it from every other posonly of this version, for pip too.
    version = f"{__version__}+g{digest({name: _hash(text) for name, text in files.items()})}"
    notes = f"posonly-{version}.dist-info"
    files |= {f"{notes}/{name}": text.encode() for name, text in _wheel_notes(version).items()}
    lines = [f"{name},sha256={_hash(text)},{len(text)}\n" for name, text in sorted(files.items())]
    files[f"{notes}/RECORD"] = "".join([*lines, f"{notes}/RECORD,,\n"]).encode()
    wheel = io.BytesIO()
    write_zip(wheel, files)
    return f"posonly-{version}-py3-none-any.whl", wheel.getvalue()


def _wheel_notes(version: str) -> dict[str, str]:
    installed = metadata.distribution("posonly")
    lines = ["Metadata-Version: 2.1", "Name: posonly", f"Version: {version}"]
    for key in ("Summary", "Requires-Python", "Provides-Extra", "Requires-Dist"):
        lines += [f"{key}: {value}" for value in installed.metadata.get_all(key, [])]
    return {
        "METADATA": "\n".join(lines) + "\n",
        "WHEEL": _WHEEL_NOTE,
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
        "licenses/LICENSE": installed.read_text("licenses/LICENSE") or "",
    }


def _files_in(path: Path) -> Iterator[Path]:
    for file in [path, *sorted(path.rglob("*"))]:
        parts = file.relative_to(path).parts
        is_hidden = any(part.startswith(".") or part == "__pycache__" for part in parts)
        if file.is_file() and not is_hidden and not file.name.endswith(_DERIVED_SUFFIXES):
            yield file


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def write_zip(target: Path | IO[bytes], files: Mapping[str, bytes]) -> None:
    """Its bytes follow from the names and contents alone: no date, owner or order counts."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name, _ZIP_DATE)
            entry.create_system = _UNIX
            is_program = content.startswith((b"#!", b"\x7fELF"))
            entry.external_attr = (_PROGRAM_MODE if is_program else _FILE_MODE) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
