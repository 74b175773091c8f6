"""The schema of methods, sources and metrics."""

from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from posonly.study.config._choices import ORACLES, ROW_NEEDS, TRUE_PRIOR, Criterion, Needs
from posonly.study.config._fields import Count, Entry, MethodId, Positive, Several


def _true_as_text(value: object) -> object:
    return TRUE_PRIOR if value is True else value


PriorOrigin = Annotated[MethodId, BeforeValidator(_true_as_text)]


class EstimatorEntry(Entry):
    path: str = Field(alias="class")
    params: dict[str, object] = {}

    def recipe(self) -> dict[str, object]:
        """Return what `build` makes the estimator from."""
        return {"class": self.path, "params": self.params}


class _MethodKeys(EstimatorEntry):
    label: str | None = None
    latex_label: str | None = None
    group: str | None = None
    supervised: bool = False
    population_param: str | None = None
    prior_param: str | None = None
    whole_sample: bool = False
    out_of_fold: bool = False
    takes_groups: bool = False
    grid: dict[str, Several[object]] = {}
    select_by: Criterion | None = None
    tuning_folds: int = Field(3, ge=2)
    seconds_per_fit: Positive = 0.1
    timeout: Positive | None = None
    threads: Count = 1
    mem_mb: Count = 1000
    conda: str | None = None


class WrittenMethod(_MethodKeys):
    """A method's entry as it is written, before its lists become variants."""

    prior_from: Several[PriorOrigin] = [TRUE_PRIOR]
    prior_scale: Several[Positive] = [1]
    variant_id: str | None = None

    @model_validator(mode="after")
    def _sets_each_parameter_once(self) -> Self:
        for key in ("prior_param", "population_param"):
            if getattr(self, key) in self.grid:
                raise ValueError(f"`{key}` sets {getattr(self, key)!r}, so `grid` cannot")
        return self


class MethodDefinition(_MethodKeys):
    """One variant."""

    prior_from: PriorOrigin = TRUE_PRIOR
    prior_scale: Positive = 1

    @property
    def uses_prior(self) -> bool:
        return self.prior_param is not None or self.select_by == "proxy_accuracy"

    @property
    def is_oracle(self) -> bool:
        return self.select_by in ORACLES

    @property
    def sees_classes(self) -> bool:
        return self.supervised or self.is_oracle

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for key in ("prior_from", "prior_scale"):
            if key in self.model_fields_set and not self.uses_prior:
                raise ValueError(f"`{key}` needs `prior_param`, the parameter that gets the prior")
        if self.select_by and not self.grid:
            raise ValueError("`select_by` needs a `grid` to choose from")
        if self.grid and not self.select_by:
            raise ValueError("a variant cannot have a `grid` of its own; amend the whole entry")
        if self.whole_sample and self.population_param:
            raise ValueError("`whole_sample` makes all rows its U, so drop `population_param`")
        if "tuning_folds" in self.model_fields_set and not self.select_by:
            raise ValueError("`tuning_folds` needs `select_by`")
        if self.whole_sample and self.supervised:
            raise ValueError("`whole_sample` is for PU methods, not `supervised` ones")
        return self


class SourceDefinition(Entry):
    """The other keys belong to the kind, which checks them."""

    model_config = ConfigDict(extra="allow")
    kind: str
    label: str | None = None
    prepare: list[EstimatorEntry] = []
    group_folds: bool | None = None  # by default, unless a study labels the source by its groups


class FunctionKind(Entry):
    """The further keys of a source of `kind: function`."""

    call: str
    params: dict[str, object] = {}


class MetricDefinition(Entry):
    call: str
    params: dict[str, object] = {}
    needs: Needs = "calls"
    greater_is_better: bool = True
    label: str | None = None
    percent: bool = False

    @property
    def needs_rows(self) -> bool:
        return self.needs in ROW_NEEDS

    @property
    def scores_prior(self) -> bool:
        return self.needs in ("prior", "interval")
