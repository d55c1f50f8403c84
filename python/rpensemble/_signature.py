from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._audit import warn_of
from ._parameters import as_float, as_seed, as_threads, invalid, is_word
from ._progress import progress_bar
from ._tables import as_frame, check_new_rows
from ._training import Training


class SignatureSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that tell the classes apart, with a bound on the false discoveries.

    A feature may do so by a shift, by a change of spread, or together with another feature. The
    tests follow the design of the study and need no normal data, and NaN marks a missing value.
    Keeping no feature is a normal result.

    Parameters
    ----------
    fdr : float, default=0.1
        The false discovery rate: on average, at most this share of the features that are kept say
        nothing about the classes.
    normalize : "auto" or bool, default="auto"
        Whether to allow for each row's depth: a factor, such as a dilution, that all its values
        share. "auto" does so for counts and intensities. It takes most features to be idle, so
        pass False if most may truly rise or fall together. ``transform`` never changes a value.
    n_jobs : int, optional
        The number of threads, by default all that the process may use. It never changes the result.
    random_state : int or NumPy generator, optional
        Decides the permutations and the half-samples.
    verbose : bool, default=False
        Shows a progress bar.

    Attributes
    ----------
    q_values_ : ndarray of shape (n_features,)
        The least ``fdr`` at which each feature is kept.
    p_values_ : ndarray of shape (n_features,)
        Of "this feature says nothing", before any allowance for the number of features.
    effects_ : ndarray of shape (n_classes, n_features)
        How far each class lies above the mean of all rows, in robust standard deviations within
        the classes. It comes from the same comparison as the test, on a log scale if the rows were
        normalised. It is NaN where a class has no value.
    depths_ : ndarray of shape (n_samples,) or None
        What each row was divided by, if the rows were normalised.
    stability_ : ndarray of shape (n_features,)
        The share of 50 random halves of the rows in which each feature ranks among as many as were
        kept.
    classes_ : ndarray of shape (n_classes,)
        The labels, in order.

    Examples
    --------
    >>> import numpy as np
    >>> from rpensemble import SignatureSelector
    >>> X, y = np.random.default_rng(0).normal(size=(80, 500)), np.arange(80) % 2
    >>> X[:, :3] += 2 * y[:, None]
    >>> SignatureSelector(0.01, random_state=0).fit(X, y).get_support(indices=True).tolist()
    [0, 1, 2]
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    _column_names: list[str]

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        normalize: str | bool = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.fdr = fdr
        self.normalize = normalize
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Test every feature. If that fails, the selector stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their labels.
        groups : array-like of shape (n_samples,), optional
            The subject or batch of each row. A group with one label counts as one observation. A
            group with several is compared within itself, as in a paired test.
        """
        training = Training.check(X, y, groups)
        fdr, seed = as_float("fdr", self.fdr), as_seed(self.random_state)
        if not (is_word(self.normalize, "auto") or isinstance(self.normalize, bool | np.bool_)):
            raise invalid("normalize", self.normalize, "'auto', True or False")
        normalize = None if isinstance(self.normalize, str) else bool(self.normalize)
        with progress_bar(type(self).__name__, self.verbose) as progress:
            execution = _core.Execution(as_threads(self.n_jobs), progress)
            found = _core.find_signature(training.to_core(), fdr, seed, normalize, execution)
        warn_of(training.notes + found.notes)
        training.describe_columns(self)
        self.classes_ = training.classes
        self.q_values_ = found.q_values()
        self.p_values_ = found.p_values()
        self.depths_ = depths if len(depths := found.depths()) else None
        self.effects_ = found.effects()
        self.stability_ = found.stability()
        self._support, self._fdr = np.array(found.support), fdr
        return self

    def transform(self, X: Any) -> Any:
        """The columns that are kept. Of a data frame, they are a data frame."""
        support = self._get_support_mask()
        rows, frame = check_new_rows(self, X, self._column_names), as_frame(X)
        return rows[:, support] if frame is None else frame[:, np.flatnonzero(support)].to_native()

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self._support

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2's pickles lack these.
        super().__setstate__({"normalize": "auto", "_fdr": state["fdr"]} | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
