"""Figures. Each function draws on the Matplotlib axes ``ax``, or on new ones, and returns them."""

from .._package import missing_extra

try:
    from ._ensembles import block_errors, error_by_blocks, error_by_threshold, families, projection
    from ._evidence import calibration, confusion, held_out_scores, permutations, roc
    from ._features import (
        error_by_panel_size,
        explanation,
        feature_importances,
        importance_spectrum,
        signature,
    )
    from ._neighbors import local_k, neighbor_weights
except ImportError as error:
    raise missing_extra("plot", error) from error

__all__ = [
    "block_errors",
    "calibration",
    "confusion",
    "error_by_blocks",
    "error_by_panel_size",
    "error_by_threshold",
    "explanation",
    "families",
    "feature_importances",
    "held_out_scores",
    "importance_spectrum",
    "local_k",
    "neighbor_weights",
    "permutations",
    "projection",
    "roc",
    "signature",
]
