"""Downloads, against a server on the loopback address."""

import gzip
import hashlib
import io
import re
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from posonly._utils._errors import InputError
from posonly.datasets.sources._fetching import locate
from posonly.datasets.sources._uniprot import species_of
from posonly.datasets.sources.splice import SpliceSites
from posonly.datasets.sources.tcdb import Tcdb, species_table
from posonly.datasets.sources.uci import Advertisements, Magic, Nursery, Theorems
from posonly.files._gzip import open_bytes

CONTENT = b"1,2,g\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("POSONLY_OFFLINE")
    monkeypatch.setenv("POSONLY_DATA", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            status, body = httpd.answer(self.path)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def as_published(file):
    buffer = io.BytesIO()
    if file.member is None:
        return gzip.compress(CONTENT)
    if file.url.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("Index", "other")
            archive.writestr(file.member, CONTENT)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            member = tarfile.TarInfo(file.member)
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    return buffer.getvalue()


def served(server, file, **changes):
    local = replace(file, url=server.url + urlsplit(file.url).path, **changes)
    return SimpleNamespace(files=lambda: {"data": local})


@pytest.mark.parametrize(
    "definition",
    [
        Magic(),
        Nursery(),
        Advertisements(),
        Theorems(positive="unproved"),
        SpliceSites(site="donor", decoys="coding"),
    ],
    ids=lambda definition: type(definition).__name__,
)
def test_files_are_downloaded_once(server, tmp_path, definition):
    for file in definition.files().values():
        server.answer, server.requests = lambda _, file=file: (200, as_published(file)), []
        local = served(server, file, sha256=file.sha256 and hashlib.sha256(CONTENT).hexdigest())
        assert locate(local, tmp_path) == locate(local, tmp_path)
        with open_bytes(locate(local, tmp_path)["data"]) as stored:
            assert stored.read() == CONTENT
        assert len(server.requests) == 1


def test_a_bad_download_is_named_and_not_kept(server, tmp_path):
    file = Magic().files()["data"]
    for answer, message in (
        ((200, as_published(file)), "magic04.data has the SHA-256 checksum"),
        ((200, as_published(file)[:-30]), "Cannot get magic/magic04.data"),
        ((404, b""), rf"magic04.data of {server.url}.*zip. Put it at {re.escape(str(tmp_path))}"),
    ):
        server.answer = lambda _, answer=answer: answer
        with pytest.raises(InputError, match=message):
            locate(served(server, file), tmp_path)
        assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def uniprot(path):
    """Knows every accession but those starting with S (secondary) and M (split in two)."""
    rows = ["Entry\tEntry Name"]
    for field, value in re.findall(r"\((\w+):(\w+)\)", parse_qs(urlsplit(path).query)["query"][0]):
        if field == "sec_acc":
            rows += ["P1\tA_YEAST", *["P2\tB_HUMAN"] * (value[0] == "M")]
        elif value[0] not in "SM":
            rows.append(f"{value}\tX_ECOLI")
    return 200, "\n".join(rows).encode()


def test_species_are_batched_and_retried(server):
    server.answer = lambda path: (503, b"") if len(server.requests) == 2 else uniprot(path)
    species = species_of([*(f"P{n}" for n in range(118)), "S1", "M1"], server.url, backoff=0)
    assert (species["P117"], species["S1"], species["M1"]) == ("ECOLI", "YEAST", "")
    assert len(server.requests) == 3 + 1 + 2


def test_looked_up_species_join_the_records(mirror, server, tmp_path):
    server.answer = uniprot
    paths = {part: mirror / f"tcdb/{part}.zip" for part in "PQN"} | {"species": tmp_path / "s.tsv"}
    paths["species"].write_bytes(species_table(server.url, paths))
    source = Tcdb().load(paths)
    assert set(source.groups[source.positive]) == {"ECOLI"}
