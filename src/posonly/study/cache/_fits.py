"""What a training job does about fits that fail, and what came of its fits.

Neither is in the job's key. A change of either repeats only the fits that it bears on.
"""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["ok", "failed", "timeout"]


@dataclass(frozen=True)
class FitPolicy:
    mark_failures: bool = False  # otherwise the first one ends the job
    timeout: float | None = None  # seconds
    retry: bool = False  # repeat the fits that failed in an earlier run

    def allows(self, seconds: float) -> bool:
        return self.timeout is None or seconds <= self.timeout

    def repeats(self, status: Status, seconds: float) -> bool:
        """Must a stored fit be made again? One that timed out has its limit as `seconds`."""
        if status == "ok":
            return not self.allows(seconds)
        return self.retry or (status == "timeout" and seconds != self.timeout)


@dataclass(frozen=True)
class FitTally:
    # For each status that occurred, the most seconds that such a fit took.
    longest: dict[Status, float] = field(default_factory=dict)

    @property
    def has_failures(self) -> bool:
        return any(status != "ok" for status in self.longest)

    def settles(self, policy: FitPolicy) -> bool:
        """Is no fit to be made again?"""
        return not any(policy.repeats(*outcome) for outcome in self.longest.items())
