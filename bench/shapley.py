"""What explain explains, and its Shapley values by plain sampling."""

from typing import Any

import numpy as np


def output(model: Any, X: Any) -> Any:
    logs = model.predict_log_proba(X)
    return (
        logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)
    )


def sample_shapley_values(model: Any, row: Any, backgrounds: Any, n_orders: int = 2) -> Any:
    """For two classes. Cells take the row's values in random orders, and in their reverses."""
    rng, p = np.random.default_rng(0), len(row)
    values = np.zeros(p)
    for start in np.repeat(backgrounds, n_orders, axis=0):
        forward = rng.permutation(p)
        for places in (forward, p - 1 - forward):
            steps = np.where(places < np.arange(p + 1)[:, None], row, start)
            values += np.diff(output(model, steps))[places]
    return values / (2 * n_orders * len(backgrounds))
