"""What ``evaluate`` has to know about other people's estimators."""

from contextlib import suppress
from inspect import signature
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._parameters import is_estimator, parts_of


def name_of(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return ", then ".join(name_of(step) for _, step in estimator.steps if hasattr(step, "fit"))
    return type(estimator).__name__


def require_probabilities(estimator: Any, *, is_fitted: bool) -> None:
    """A wrapper may know only after its fit whether it has them."""
    if isinstance(estimator, type):
        raise ValueError(f"evaluate needs an instance, not a class. Pass {estimator.__name__}().")
    may_get_them = not is_fitted and hasattr(type(estimator), "predict_proba")
    if not (may_get_them or hasattr(estimator, "predict_proba")):
        raise ValueError(
            f"evaluate needs a classifier that gives probabilities, but {estimator!r} is none: it "
            "has no predict_proba to call. Wrap a classifier without them in "
            "CalibratedClassifierCV."
        )


def require_refittable(estimator: Any) -> None:
    for part in filter(is_estimator, parts_of(estimator)):
        settings = part.get_params(deep=False)
        is_prefit = settings.get("prefit") is True or str(settings.get("cv")) == "prefit"
        if is_prefit or clone(part) is part:
            raise ValueError(
                f"{type(part).__name__} keeps an earlier fit, so evaluate cannot fit it anew in "
                "each fold, and it may have seen the held-out rows. Pass the step unfitted. If it "
                "was fitted to other data, apply it to X beforehand."
            )


def came_fitted(estimator: Any) -> bool:
    with suppress(NotFittedError, TypeError):
        check_is_fitted(estimator)
        return True
    return False


def _without_groups(estimator: Any) -> list[Any]:
    """The parts that cannot be told the groups: those in a stack or after a resampling."""
    later: list[Any] = []
    for stack in (part for part in parts_of(estimator) if isinstance(part, StackingClassifier)):
        later += parts_of([stack.estimators, stack.final_estimator])
    for pipeline in (part for part in parts_of(estimator) if isinstance(part, Pipeline)):
        resamples = [hasattr(step, "fit_resample") for _, step in pipeline.steps]
        if any(resamples):
            later += parts_of(pipeline.steps[resamples.index(True) + 1 :])
    return later


def _takes_groups(part: Any) -> bool:
    return is_estimator(part) and has_fit_parameter(part, "groups")


def _takes_keywords(estimator: Any) -> bool:
    return any(own.kind is own.VAR_KEYWORD for own in signature(estimator.fit).parameters.values())


def notes_on_groups(estimator: Any) -> list[str]:
    return [
        f"{type(part).__name__} is in a stack or follows a resampling step, so it could not be "
        "told the groups. The metrics are fair, but it may have tuned itself badly."
        for part in filter(_takes_groups, _without_groups(estimator))
    ][:1]


def _keywords_for_groups(estimator: Any, barred: set[int]) -> list[str]:
    """Under which fit hands them on without metadata routing."""
    if id(estimator) in barred:
        return []
    if isinstance(estimator, Pipeline):
        return [
            f"{name}__{keyword}"
            for name, step in estimator.steps
            for keyword in _keywords_for_groups(step, barred)
        ]
    splitter, inner = getattr(estimator, "cv", None), getattr(estimator, "estimator", None)
    is_search = hasattr(estimator, "refit")
    takes = _takes_groups(estimator) or "Group" in type(splitter).__name__
    return ["groups"] * takes + (_keywords_for_groups(inner, barred) if is_search else [])


def fit_with_groups(estimator: Any, X: Any, y: Any, groups: Any) -> None:
    """Gives them to every step or splitter that takes them."""
    barred = set(map(id, _without_groups(estimator)))
    with config_context(enable_metadata_routing=True):
        for part in filter(_takes_groups, parts_of(estimator)):
            if hasattr(part, "set_fit_request"):
                part.set_fit_request(groups=id(part) not in barred)
        # A few of scikit-learn's estimators refuse any routing, even of nothing.
        with suppress(NotImplementedError):
            is_wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
            if is_wanted and (_takes_groups(estimator) or _takes_keywords(estimator)):
                estimator.fit(X, y, groups=groups)
                return
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **dict.fromkeys(_keywords_for_groups(estimator, barred), groups))


def kept_no_feature(model: Any, error: Exception) -> bool:
    """That is a normal result, above all under permuted labels, but no classifier can follow it."""
    for part in parts_of(model):
        with suppress(AttributeError, NotFittedError):
            if not part.get_support().any():
                return True
    # A search fits clones, and passes on only their messages.
    selects = any(hasattr(part, "get_support") for part in parts_of(model))
    return selects and any(words in str(error) for words in ("0 feature(s)", "at least one array"))
