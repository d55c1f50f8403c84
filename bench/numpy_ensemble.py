"""The fastest two-class block selection that we could write in batched NumPy.

It takes the core's shortcuts where NumPy can: single precision, the span of the rows, closed-form
leave-one-out, no orthonormalising for LDA and QDA, LDA from summaries, and one sort for all k.
It only selects, so the work of a whole fit that it leaves out counts in its favour.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
KS = np.array([3, 5, 9, 15, 25])


def _moments(Z: Floats) -> tuple[Floats, Floats]:
    """The mean and scatter of Z, which is (projections, d, rows)."""
    mean = Z @ np.full((Z.shape[2], 1), 1 / Z.shape[2], np.float32)
    return mean, Z @ Z.transpose(0, 2, 1) - Z.shape[2] * mean * mean.transpose(0, 2, 1)


def lda_errors(Z: Floats, n0: int) -> NDArray[np.int64]:
    n = Z.shape[2]
    (mean0, scatter0), (mean1, scatter1) = _moments(Z[:, :, :n0]), _moments(Z[:, :, n0:])
    slope = np.linalg.solve(scatter0 + scatter1, (n - 2) * (mean1 - mean0)).transpose(0, 2, 1)
    cut = slope @ (mean0 + mean1) / 2 + np.float32(np.log(n0 / (n - n0)))
    second = (slope @ Z > cut)[:, 0]
    return np.count_nonzero(second != (np.arange(n) >= n0), axis=1)


def lda_errors_from_summary(
    A: Floats, columns: Floats, summary: Floats, n0: int
) -> NDArray[np.int64]:
    """`summary` holds the two class means and a root of the pooled scatter, as columns."""
    n = columns.shape[1]
    small = (A.reshape(-1, len(columns)) @ summary).reshape(*A.shape[:2], -1)
    mean0, mean1, root = small[:, :, :1], small[:, :, 1:2], small[:, :, 2:]
    scatter = root @ root.transpose(0, 2, 1)
    slope = np.linalg.solve(scatter, (n - 2) * (mean1 - mean0)).transpose(0, 2, 1)
    cut = (slope @ (mean0 + mean1))[:, 0] / 2 + np.float32(np.log(n0 / (n - n0)))
    return np.count_nonzero(((slope @ A)[:, 0] @ columns > cut) != (np.arange(n) >= n0), axis=1)


def qda_errors(Z: Floats, n0: int) -> NDArray[np.int64]:
    _, d, n = Z.shape
    scores = []
    for own, count in ((slice(0, n0), n0), (slice(n0, n), n - n0)):
        mean, scatter = _moments(Z[:, :, own])
        factor = np.linalg.cholesky(scatter)
        white = np.linalg.inv(factor) @ (Z - mean)
        h = np.einsum("bdn,bdn->bn", white, white)
        constant = 2 * np.log(np.einsum("bii->bi", factor)).sum(axis=1, keepdims=True)
        constant -= np.float32(2 * np.log(count))
        score = (count - 1) * h + (constant - np.float32(d * np.log(count - 1)))
        c = count / (count - 1)
        left = np.maximum(1 - c * h[:, own], 1e-6)
        score[:, own] = (count - 2) * c * c * h[:, own] / left + np.log(left)
        score[:, own] += constant - np.float32(d * np.log(count - 2))
        scores.append(score)
    return np.count_nonzero((scores[1] < scores[0]) != (np.arange(n) >= n0), axis=1)


def knn_errors(Z: Floats, n0: int) -> NDArray[np.int64]:
    n = Z.shape[2]
    truth = (np.arange(n) >= n0)[:, None]
    ones = np.ones((len(Z), 1, n), np.float32)
    left = np.concatenate([-2 * Z, ones], axis=1).transpose(0, 2, 1)
    right = np.concatenate([Z, np.einsum("bdn,bdn->bn", Z, Z)[:, None]], axis=1)
    errors = []
    step = max(1, 200_000 // n**2)  # distances that fit the cache
    for first in range(0, len(Z), step):
        distances = left[first : first + step] @ right[first : first + step]
        np.einsum("bii->bi", distances)[:] = np.inf
        # Of 2m - 1 neighbours, the class whose m-th is nearer has the majority.
        mth = []
        for part in (distances[:, :, :n0], distances[:, :, n0:]):
            if part.shape[2] > 256:
                part.partition(KS[-1] // 2, axis=2)
                part = part[:, :, : KS[-1] // 2 + 1]
            part.sort(axis=2)
            mth.append(part[:, :, np.minimum(KS // 2, part.shape[2] - 1)])
        errors.append(np.count_nonzero((mth[1] < mth[0]) != truth, axis=1).min(axis=1))
    return np.concatenate(errors)


def select(
    X: NDArray[np.float64], y: NDArray[np.int64], base: str, d: int, n_blocks: int, block_size: int
) -> list[int]:
    """The least error count in each block."""
    errors = {"lda": lda_errors, "qda": qda_errors, "knn": knn_errors}[base]
    rng = np.random.Generator(np.random.SFC64(0))
    centred = (X - X.mean(axis=0))[np.argsort(y, kind="stable")]
    n, p = X.shape
    if p > n:
        gram = centred @ centred.T
        centred = np.linalg.cholesky(gram + 1e-9 * np.trace(gram) / n * np.eye(n))
    columns = np.ascontiguousarray(centred.T, dtype=np.float32)
    n0 = int(np.sum(y == 0))
    summary = None
    if base == "lda" and 2 * p < n:
        parts = centred[:n0], centred[n0:]
        root = np.linalg.cholesky(sum((len(part) - 1) * np.cov(part.T) for part in parts))
        summary = np.column_stack([*(part.mean(axis=0) for part in parts), root]).astype(np.float32)
    least = []
    for _ in range(n_blocks):
        A = rng.standard_normal((block_size, d, len(columns)), dtype=np.float32)
        if summary is not None:
            least.append(int(lda_errors_from_summary(A, columns, summary, n0).min()))
            continue
        if base == "knn":
            # Outside the span, the Gram matrix is replaced by its mean.
            gram = A @ A.transpose(0, 2, 1) + (p - len(columns)) * np.eye(d, dtype=np.float32)
            A[:] = np.linalg.inv(np.linalg.cholesky(gram)) @ A
        Z = (A.reshape(-1, len(columns)) @ columns).reshape(block_size, d, n)
        least.append(int(errors(Z, n0).min()))
    return least
