"""From a study's entry to its cells, and whether its sources can supply them."""

from dataclasses import dataclass
from typing import Any

from posonly._utils import InputError
from posonly.study._config import Cells, Config, Study, require
from posonly.study._metrics import METRICS

Cell = dict[str, Any]  # "id": the columns that name it; "design": how to simulate it


@dataclass(frozen=True)
class Unit:
    """The cells of one source under one entry of `cells`. They share their jobs."""

    source: str
    cells: list[Cell]
    replicates: int
    block: int
    config_key: str


def _cells(source: str, entry: Cells) -> list[Cell]:
    if sampling := entry.sampling:
        return [
            {
                "id": {"source": source, "n_labelled": size, "prior": prior},
                "design": {
                    "n_labelled": size,
                    "n_unlabelled": sampling.n_unlabelled,
                    "prior": prior,
                },
            }
            for size in sampling.n_labelled
            for prior in sampling.prior
        ]
    draw = {"draw": entry.draw.model_dump()} if entry.draw else {}
    return [
        {
            "id": {"source": source, "labelling": rule.name or rule.rule, "bias": bias},
            "design": rule.model_dump(exclude={"name"}, exclude_none=True) | {"bias": bias} | draw,
        }
        for rule in entry.labelling or []
        for bias in rule.bias or [float(rule.rule != "random")]
    ]


def units_of(name: str, config: Config) -> list[Unit]:
    """Return the study's units, narrowed by the config's `sources` and `replicates`."""
    study = config.studies[name]
    return [
        Unit(
            source,
            _cells(source, entry),
            config.replicates or entry.replicates or study.replicates,
            entry.block or study.block,
            f"studies.{name}.cells.{number}",
        )
        for number, entry in enumerate(study.cells)
        for source in entry.sources
        if config.sources is None or source in config.sources
    ]


def methods_of(name: str, config: Config) -> list[str]:
    return [
        m for m in config.studies[name].methods if config.methods is None or m in config.methods
    ]


def narrowing_note(name: str, config: Config) -> str:
    whole = config.model_copy(update={"sources": None, "methods": None, "replicates": None})
    all_units, units = units_of(name, whole), units_of(name, config)
    parts = []
    if len(units) < len(all_units):
        parts.append("sources " + ", ".join(dict.fromkeys(unit.source for unit in units)))
    if methods_of(name, config) != methods_of(name, whole):
        parts.append("methods " + ", ".join(methods_of(name, config)))
    if config.replicates and any(config.replicates < unit.replicates for unit in all_units):
        parts.append(f"{config.replicates} replicates")
    return f"Narrowed run: {'; '.join(parts)}." if parts else ""


def check_references(config: Config) -> None:
    require("default_studies", config.default_studies, config.studies)
    require("sources", config.sources, config.source_definitions)
    require("methods", config.methods, config.method_definitions)
    for name, study in config.studies.items():
        if name in ("all", "stages", "pseudo-f") or name.startswith("stage_"):
            raise InputError(f"Config key studies.{name}: the workflow uses that name itself.")
        _check_study(f"studies.{name}", study, config)


def _check_study(key: str, study: Study, config: Config) -> None:
    require(f"{key}.methods", study.methods, config.method_definitions)
    require(f"{key}.metrics", study.metrics, METRICS)
    ids: list[dict[str, Any]] = []
    for number, entry in enumerate(study.cells):
        require(f"{key}.cells.{number}.sources", entry.sources, config.source_definitions)
        for cell in (cell["id"] for source in entry.sources for cell in _cells(source, entry)):
            if cell in ids:
                raise InputError(f"Config key {key}.cells.{number}: {cell} occurs twice.")
            ids.append(cell)
    for name, comparison in study.comparisons.items():
        at = f"{key}.comparisons.{name}"
        require(f"{at}.methods", comparison.methods, study.methods)
        require(f"{at}.reference", comparison.reference, study.methods)
        require(f"{at}.metrics", comparison.metrics, METRICS)
        require(f"{at}.cells", list(comparison.cells), ids[0])
        for column, values in comparison.cells.items():
            require(f"{at}.cells.{column}", values, dict.fromkeys(cell[column] for cell in ids))
    if study.selection:
        require(f"{key}.selection.candidates", study.selection.candidates, study.methods)
        require(f"{key}.selection.baselines", study.selection.baselines, study.methods)


def check_supply(unit: Unit, facts: dict[str, Any], folds: int) -> None:
    """Refuse cells that ask for more than the source has, or that leave a fold empty."""
    for cell in unit.cells:
        design = cell["design"]
        if "rule" in design:
            key = f"{unit.config_key}.labelling"
            n_known, n_unlabelled = _labelled_sizes(unit, design, facts)
        else:
            key = f"{unit.config_key}.sampling.n_labelled"
            n_known, n_unlabelled = design["n_labelled"], design["n_unlabelled"]
            if not facts["exact"] and n_known >= facts["positives"]:
                raise InputError(
                    f"Config key {key}: {n_known} is too many, since {unit.source} has "
                    f"{facts['positives']} positives and U needs some. "
                    f"The most is {facts['positives'] - 1}."
                )
            n_negative = n_unlabelled - round(design["prior"] * n_unlabelled)
            if not facts["exact"] and n_negative > facts["negatives"]:
                most = int(facts["negatives"] / (1 - design["prior"]))
                raise InputError(
                    f"Config key {unit.config_key}.sampling.n_unlabelled: U needs {n_negative} "
                    f"negatives, and {unit.source} has {facts['negatives']}. The most is {most}."
                )
        if min(n_known, n_unlabelled) < folds:
            raise InputError(
                f"Config key {key}: {unit.source} would have {n_known} labelled and "
                f"{n_unlabelled} unlabelled rows. The least is {folds} of each, one for each fold."
            )


def _labelled_sizes(unit: Unit, design: dict[str, Any], facts: dict[str, Any]) -> tuple[int, int]:
    key, sizes = f"Config key {unit.config_key}", design.get("draw", facts)
    if facts["exact"] and "draw" not in design:
        raise InputError(f"{key}: {unit.source} is a distribution, so labelling it needs `draw`.")
    for kind in ("positives", "negatives"):
        if not facts["exact"] and sizes[kind] > facts[kind]:
            raise InputError(
                f"{key}.draw.{kind}: the most that {unit.source} has is {facts[kind]}."
            )
    if "share" in design:
        share = design["share"]
    elif facts[needed := "groups" if design["rule"] == "group" else "given"] is None:
        raise InputError(f"{key}.labelling: the rule needs a source that has `{needed}`.")
    elif needed == "groups":
        require(f"{unit.config_key}.labelling.groups", design["groups"], facts["groups"])
        share = sum(facts["groups"][group] for group in design["groups"]) / facts["positives"]
    else:
        share = abs((design["rule"] == "exchanged") - facts["given"] / facts["positives"])
    n_known = round(share * sizes["positives"])
    return n_known, sizes["positives"] + sizes["negatives"] - n_known
