"""Species codes of UniProt accessions, from its REST service."""

import re
from collections.abc import Sequence

import requests
from requests.adapters import HTTPAdapter, Retry

_BATCH = 50  # conditions in one query; the service limits them


def species_of(accessions: Sequence[str], url: str, backoff: float = 1.0) -> dict[str, str]:
    """An accession that is unknown, or was split between species, gets an empty code."""
    retry = Retry(total=5, connect=1, backoff_factor=backoff, status_forcelist=(429, 500, 502, 503))
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))

        def search(field: str, values: Sequence[str]) -> dict[str, str]:
            query = " OR ".join(f"({field}:{value})" for value in values)
            options = {"query": query, "fields": "accession,id", "format": "tsv", "size": "500"}
            response = session.get(url, params=options, timeout=60)
            response.raise_for_status()
            if not response.text.startswith("Entry\t"):
                raise ValueError("the service did not answer with a table of entries")
            return dict(re.findall(r"^(\w+)\t\w+_(\w+)", response.text, re.MULTILINE))

        found: dict[str, str] = {}
        for start in range(0, len(accessions), _BATCH):
            found |= search("accession", accessions[start : start + _BATCH])
        # An answer does not say which secondary accession it matched, so these go one by one.
        for accession in sorted(set(accessions) - set(found)):
            codes = set(search("sec_acc", [accession]).values())
            found[accession] = codes.pop() if len(codes) == 1 else ""
    return {accession: found[accession] for accession in accessions}
