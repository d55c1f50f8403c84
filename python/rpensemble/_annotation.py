"""What Python adds to a model file, as JSON: typed labels and the constructor's parameters."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_encode(item) for item in value]}
    if isinstance(value, list | range):
        return [_encode(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{value!r} is no plain value")


def _decode(value: dict[str, Any]) -> Any:
    if "dict" in value:
        return dict(value["dict"])
    return tuple(value["tuple"]) if "tuple" in value else value


def write(classes: NDArray[Any], parameters: dict[str, Any], names_are_text: bool) -> str:
    """Parameters that are objects, such as a splitter, are left out: they load as the default."""
    plain = {}
    for name, value in parameters.items():
        with contextlib.suppress(TypeError):
            plain[name] = _encode(value)
    labels = classes.astype(str) if classes.dtype.kind in "mM" else classes
    stored = {"classes": _encode(labels), "dtype": classes.dtype.str, "parameters": plain}
    return json.dumps({"python": stored | {"names_are_text": names_are_text}})


def read(annotation: bytes) -> tuple[NDArray[Any] | None, dict[str, Any], bool]:
    """What was written; no labels or parameters if a C++ program wrote the file."""
    if not annotation.startswith(b'{"python":'):
        return None, {}, True
    stored = json.loads(annotation, object_hook=_decode)["python"]
    classes = np.array(stored["classes"], dtype=stored["dtype"])
    return classes, dict(stored["parameters"]), stored.get("names_are_text", True)
