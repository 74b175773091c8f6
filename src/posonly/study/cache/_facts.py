"""What a stored source says of itself, for reports."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class SourceFacts:
    """What is known only once a source was read."""

    note: str = ""
    positives: int | None = None  # None for a distribution, which never runs out of them
    sha256: dict[str, str] = field(default_factory=dict)  # of each file, by its role
    # Its other counts. These are only recorded, in provenance.json.
    details: dict[str, object] = field(default_factory=dict)
    test_rows: int = 0  # of the publisher's test set
    test_positives: int = 0
