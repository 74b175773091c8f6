"""Species codes of UniProt accessions, from its REST service."""

import re
from collections.abc import Sequence

import requests

from posonly.datasets.sources._http import get, new_session

_BATCH = 50  # conditions in one query; the service limits them
_PAGE_SIZE = 500  # the service's largest, so that a batch's answer is one page

# A merged, demerged or deleted entry is still listed under its old name, such as CYC_HUMAN, but
# has no organism. Requiring one leaves the active entries.
_FIELDS = "accession,id,organism_id"
_ACTIVE_ENTRY = re.compile(r"^(?P<accession>\w+)\t\w+_(?P<species>\w+)\t\d+", re.MULTILINE)


def species_of(accessions: Sequence[str], url: str) -> dict[str, str]:
    """An accession that is unknown, or was split between species, gets an empty code."""
    found: dict[str, str] = {}
    with new_session() as session:
        for start in range(0, len(accessions), _BATCH):
            found |= _search(session, url, "accession", accessions[start : start + _BATCH])
        # An answer does not say which secondary accession it matched, so these go one by one.
        for accession in sorted(set(accessions) - set(found)):
            codes = set(_search(session, url, "sec_acc", [accession]).values())
            found[accession] = codes.pop() if len(codes) == 1 else ""
    return {accession: found[accession] for accession in accessions}


def _search(
    session: requests.Session, url: str, field: str, values: Sequence[str]
) -> dict[str, str]:
    """Return the species of the active entries that match, by their primary accessions."""
    query = {
        "query": " OR ".join(f"({field}:{value})" for value in values),
        "fields": _FIELDS,
        "format": "tsv",
        "size": str(_PAGE_SIZE),
    }
    answer = get(session, url, query).decode(errors="replace")
    if not answer.startswith("Entry\t"):
        raise ValueError("the service did not answer with a table of entries")
    return {entry["accession"]: entry["species"] for entry in _ACTIVE_ENTRY.finditer(answer)}
