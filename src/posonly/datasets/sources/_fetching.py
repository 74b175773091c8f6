"""Find a source's files in the mirror or among the downloads, or download them."""

import io
import os
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pooch

from posonly._utils import InputError, atomic
from posonly.datasets.sources._definition import Definition, Published


def locate(definition: Definition, downloads: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for role, file in definition.files().items():
        if isinstance(file, Published):
            paths[role] = _find(file, downloads) or _fetch(file, downloads, paths)
        elif file.is_file():
            paths[role] = file
        else:
            raise InputError(f"The file {file} does not exist.")
    return paths


def _find(file: Published, downloads: Path) -> Path | None:
    mirror = os.environ.get("POSONLY_DATA")
    for folder in [Path(mirror), downloads] if mirror else [downloads]:
        for name in (file.name, f"{file.name}.gz"):
            if (folder / name).is_file():
                return folder / name
    return None


def _fetch(file: Published, downloads: Path, earlier: dict[str, Path]) -> Path:
    target = downloads / (file.name + ".gz" * (file.url.endswith(".gz") and not file.member))
    try:
        if os.environ.get("POSONLY_OFFLINE"):
            raise OSError("POSONLY_OFFLINE is set")
        content = file.derive(file.url, earlier) if file.derive else _download(file)
    except (OSError, ValueError, KeyError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        origin = f"the member {file.member} of {file.url}" if file.member else file.url
        raise InputError(
            f"Cannot get {file.name} ({error}). It comes from {origin}. "
            f"Put it at {target}, or name a mirror that has it in POSONLY_DATA."
        ) from error
    with atomic(target) as scratch:
        scratch.write_bytes(content)
        try:
            file.verify(scratch)
        except InputError as error:
            raise InputError(
                str(error).replace(str(scratch), f"The download {file.name}")
            ) from None
    return target


def _download(file: Published) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "download")
        pooch.HTTPDownloader(timeout=30)(file.url, str(path), None)
        content = path.read_bytes()
    if file.member is None:
        return content
    # Read by name and never unpacked, so an archive cannot write anywhere.
    if file.url.endswith(".zip"):
        return zipfile.ZipFile(io.BytesIO(content)).read(file.member)
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        member = archive.extractfile(file.member)
        if member is None:
            raise KeyError(file.member)
        return member.read()
