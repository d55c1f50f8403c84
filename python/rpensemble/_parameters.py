"""From constructor parameters to the core's types. The core checks their ranges."""

from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from . import _core

_SCALINGS = {
    "standard": _core.Scaling.standard,
    "robust": _core.Scaling.robust,
    None: _core.Scaling.none,
}


def invalid(name: str, value: object, expected: str) -> ValueError:
    return ValueError(f"{name} must be {expected}, but is {value!r}. Choose such a value.")


def is_word(value: object, word: str) -> bool:
    """``value == word``, also where the value may be an array."""
    return isinstance(value, str) and value == word


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def as_list(name: str, value: Any) -> list[Any]:
    values = list(value) if is_list(value) else [value]
    if not values:
        raise invalid(name, value, "one value or a list of at least one")
    return values


def as_int(name: str, value: Any, alternatives: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise invalid(name, value, f"a whole number{alternatives}")
    if abs(int(value)) >= 2**62:
        raise invalid(name, value, "far smaller")
    return int(value)


def as_float(name: str, value: Any, alternatives: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise invalid(name, value, f"a number{alternatives}")
    return float(value)


def as_str(name: str, value: Any, alternatives: str = "") -> str:
    if not isinstance(value, str):
        raise invalid(name, value, f"a name{alternatives}")
    return value


def as_choice[T](name: str, value: Any, choices: Mapping[Any, T]) -> T:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise invalid(name, value, "one of " + ", ".join(map(repr, choices)))
    return choices[value]


def as_scaling(value: Any) -> _core.Scaling:
    return as_choice("scaling", value, _SCALINGS)


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)  # the same model as this seed gives in C++
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**32, dtype=np.int64))
    raise invalid("random_state", random_state, "None, a non-negative integer or a NumPy generator")


def is_estimator(part: Any) -> bool:
    return hasattr(part, "get_params") and not isinstance(part, type)


def parts_of(whole: Any) -> Iterator[Any]:
    """An estimator and all that its parameters hold: steps, splitters and a search's candidates."""
    yield whole
    inner = whole.get_params(deep=False) if is_estimator(whole) else whole
    if isinstance(inner, Mapping | list | tuple):
        for part in inner.values() if isinstance(inner, Mapping) else inner:
            yield from parts_of(part)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """A clone in which every step and splitter without a seed has this one."""
    copy = clone(estimator)
    for part in parts_of(copy):
        if not isinstance(part, type) and getattr(part, "random_state", 0) is None:
            part.random_state = seed % 2**32
    return copy


def as_threads(n_jobs: Any) -> int:
    if n_jobs is None:
        return 0
    count = as_int("n_jobs", n_jobs, " or None")
    if count == 0:
        raise invalid("n_jobs", n_jobs, "positive, negative (-1 for all processors) or None")
    return max(-(2**16), min(count, 2**16))


def as_class_weight(value: Any, classes: NDArray[Any]) -> _core.ClassWeight:
    weight = _core.ClassWeight()
    if is_word(value, "balanced"):
        weight.balanced = True
    elif isinstance(value, Mapping):
        labels = classes.tolist()
        # As in scikit-learn, a label may be absent (from a fold, say) if all present have weights.
        unknown = [label for label in value if label not in labels]
        if unknown and not all(label in value for label in labels):
            raise ValueError(
                f"class_weight names {unknown}, but the classes are {labels}. Use those as keys."
            )
        weight.costs = [as_float("class_weight", value.get(label, 1.0)) for label in labels]
    elif is_list(value):
        weight.costs = [as_float("class_weight", cost) for cost in as_list("class_weight", value)]
    elif value is not None:
        raise invalid("class_weight", value, "None, 'balanced', a dict or a cost for each class")
    return weight


def as_cross_validation(cv: Any, X: Any, y: NDArray[Any], groups: Any) -> _core.CrossValidation:
    result = _core.CrossValidation()
    if isinstance(cv, Real):
        result.n_folds = as_int("cv", cv, " or a splitter")
    elif cv is not None:
        rows = np.arange(len(y), dtype=np.int32)
        splits = list(check_cv(cv).split(X, y, groups))
        if not splits:
            raise invalid("cv", cv, "a splitter that gives at least one split")
        for train, test in splits:
            try:
                result.add_split(rows[train], rows[test])
            except IndexError as error:
                raise ValueError(f"cv does not suit these {len(y)} rows: {error}.") from error
    return result
