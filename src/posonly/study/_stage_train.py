"""Stage: fit one method to every fold of a block of data sets, and store its counts."""

import logging
import time
from collections import defaultdict
from typing import Any

import numpy as np

from posonly._utils import InputError, build
from posonly.datasets import Source, take_rows
from posonly.study._datasets import Dataset, read_datasets
from posonly.study._evaluation import auc, calls_and_scores, exact_counts, on_rows
from posonly.study._job import Job
from posonly.study._storage import read_source, write_table

_QUICK_FIT = 1.0  # seconds; quicker methods get an untimed first fit, which loads their kernels


class Trainer:
    def __init__(self, settings: dict[str, Any], source: Source) -> None:
        self._settings, self._source = settings, source
        self._exact = source.likelihoods is not None and "prior" in settings["cells"][0]["id"]
        self._recipe = recipe = dict(settings["estimator"])
        if name := settings["population_param"]:
            recipe["params"] = recipe["params"] | {name: "unlabelled" if self._exact else "all"}
        model = build(recipe)
        params = model.get_params() if hasattr(model, "get_params") else vars(model)
        self._unseeded = [k for k in params if k.endswith("random_state") and params[k] is None]
        # Column by column, as the Bayesian methods read them.
        self._states = np.asfortranarray(source.X) if self._exact else None

    def _new_model(self, seed: int) -> Any:
        model = build(self._recipe)
        for name in self._unseeded:
            if "__" in name:
                model.set_params(**{name: seed})
            else:
                setattr(model, name, seed)
        return model

    def run_fold(self, dataset: Dataset, fold: int) -> dict[str, Any]:
        held = dataset.fold == fold
        X = take_rows(self._source.X, dataset.rows[~held])
        test = self._states if self._exact else take_rows(self._source.X, dataset.rows[held])
        for step in map(build, self._settings["prepare"]):
            X, test = step.fit_transform(X), step.transform(test)
        labels = dataset.positive if self._settings["supervised"] else dataset.labelled
        seed = (dataset.seed + fold) % 2**31
        np.random.seed(seed)  # noqa: NPY002  (outside methods may draw from it)
        model, s = self._new_model(seed), labels[~held].astype(np.int64)
        start = time.perf_counter()
        model.fit(X, s)
        result: dict[str, Any] = {"fit_seconds": time.perf_counter() - start}
        called, scores = calls_and_scores(model, test)
        if self._exact:
            likelihoods = self._source.likelihoods
            assert likelihoods is not None
            result |= exact_counts(called, likelihoods, dataset.cell["id"]["prior"])
            result["auc"] = auc(scores, likelihoods[1], likelihoods[0])
            called, scores = called[dataset.rows[held]], scores[dataset.rows[held]]
        else:
            result |= on_rows(called, scores, dataset.labelled[held], dataset.positive[held])
        if "labelling" in dataset.cell["id"]:
            result |= _by_half(called, scores, dataset.positive[held], dataset.half[held])
        if self._settings["predictions"]:
            result |= {"row": dataset.rows[held], "score": scores, "predicted": called}
            result |= {"labelled": dataset.labelled[held], "positive": dataset.positive[held]}
        return result


def _by_half(
    called: np.ndarray, scores: np.ndarray, positive: np.ndarray, half: np.ndarray
) -> dict[str, float]:
    """One half of a fold may choose among methods, and the other then judges the choice."""
    result = {}
    for name, rows in (("choice", half == 0), ("report", half == 1)):
        right = called[rows] == positive[rows]
        result[f"accuracy_{name}"] = right.mean() if len(right) else np.nan
        result[f"auc_{name}"] = auc(scores[rows], positive[rows] * 1.0, ~positive[rows] * 1.0)
    return result


def run(job: Job) -> None:
    trainer = Trainer(job.settings, read_source(*job.input(0)))
    columns: dict[str, list[Any]] = defaultdict(list)
    learning = 0.0
    settings = job.settings
    n_fits = len(settings["cells"]) * len(range(*settings["replicates"])) * settings["folds"]
    for dataset in read_datasets(job):
        start = time.process_time()
        for fold in range(job.settings["folds"]):
            place = dataset.cell["id"] | {"replicate": dataset.replicate, "fold": fold}
            try:
                if not columns and job.seconds < _QUICK_FIT * n_fits:
                    trainer.run_fold(dataset, fold)
                    start = time.process_time()
                result = trainer.run_fold(dataset, fold)
            except Exception as error:
                where = ", ".join(f"{name}={value}" for name, value in place.items())
                raise InputError(f"At {where}: {type(error).__name__}: {error}") from error
            for name, value in (place | result).items():
                columns[name].append(value)
        learning += time.process_time() - start
    logging.info("fitting and evaluating: %.2f CPU seconds", learning)
    write_table(job.output, dict(columns), job)
