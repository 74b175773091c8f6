"""The estimator that `--method` names, set up with the other options."""

from sklearn.base import BaseEstimator

from posonly._utils import InputError, build, seed_estimator, suggest
from posonly.auto import AutoPUClassifier
from posonly.catalogue import make_method, read_catalogue
from posonly.methods import CountsPositives, PUClassifier
from posonly.methods.mixture import PriorOnlyEstimator
from posonly.ranking._request import Request


def make_model(request: Request) -> BaseEstimator:
    name = request.method
    model = _named_estimator(name)
    if (request.precision or request.recall) and sets_its_own_cut(model):
        raise InputError(f"{name} sets its own cut; drop --precision and --recall, or use auto.")
    seed_estimator(model, request.seed, overwrite=True)
    accepted = model.get_params()
    estimates_prior = isinstance(model, PriorOnlyEstimator | CountsPositives)
    if request.prior and estimates_prior and "prior" not in accepted:
        raise InputError(f"{name} makes its own estimate of the prior; drop --prior, or use auto.")
    if request.labelling_columns and not _takes_labelling_columns(model):
        raise InputError(
            f"{name} cannot use --labelling-column; add --method auto-biased or --method sar-em."
        )
    given: dict[str, object] = {
        key: share for key, share in request.shares().items() if key in accepted
    }
    if "target" in accepted and isinstance(model, CountsPositives):
        given["target"] = "unlabelled"  # it is those rows that are ranked
    return model.set_params(**given)


def sets_its_own_cut(model: BaseEstimator) -> bool:
    """Someone else's classifier cuts where a row is likely to be labelled, which is of no use."""
    if isinstance(model, AutoPUClassifier | PriorOnlyEstimator):
        return False
    gives_scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
    return isinstance(model, PUClassifier) or not gives_scores


def _takes_labelling_columns(model: BaseEstimator) -> bool:
    if isinstance(model, AutoPUClassifier):
        return model.labelling == "biased"
    return "labelling_columns" in model.get_params()


def _named_estimator(name: str) -> BaseEstimator:
    catalogue = read_catalogue()
    usable = [id for id, entry in catalogue.items() if not entry.get("supervised")]
    if name in usable:
        return make_method(name)
    if name in catalogue:
        raise InputError(
            f"{name} learns from every row's true class, which only a study has; "
            "choose a PU method, such as auto."
        )
    is_import_path = ":" in name or "." in name
    if not is_import_path:
        raise InputError(f"There is no method {name!r}. {suggest(name, usable)}")
    model = build({"class": name})
    if not all(hasattr(model, needed) for needed in ("fit", "predict", "get_params")):
        raise InputError(
            f"{name} is no scikit-learn estimator; it needs fit, predict and get_params."
        )
    return model
