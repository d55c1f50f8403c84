"""The manual's statistical claims, on designs from designs.py.

usage: python bench/drawn_designs.py [signature] [audit] [fit] [level] [intervals]

For each claim it prints the mean, the worst kinds of design, and the worst design within each of
those. The worst of many designs is unlucky as well as bad, so the signature's is measured again.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from designs import WITH_DEPTH, Design
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from rpensemble import (
    AutoProjectionClassifier,
    RandomProjectionClassifier,
    SignatureSelector,
    StudyWarning,
    evaluate,
)

FDR = 0.1
# Claims for which a low figure is the bad one.
HIGH_IS_GOOD = ("covers", "found")
Figures = dict[str, float]


def auto(seed: int) -> AutoProjectionClassifier:
    return AutoProjectionClassifier(effort=0.25, n_jobs=1, random_state=seed)


def with_alarm(call: Callable[[], Any]) -> tuple[Any, bool]:
    with warnings.catch_warnings(record=True, action="always", category=StudyWarning) as seen:
        return call(), any(own.category is StudyWarning for own in seen)


def signature(design: Design, seeds: range = range(10)) -> Figures:
    def kept(source: Design, seed: int) -> Any:
        X, y, groups, _ = source.draw(seed)
        selector = SignatureSelector(FDR, n_jobs=1, random_state=seed)
        return with_alarm(lambda: selector.fit(X, y, groups))[0].get_support()

    found = np.array([kept(design, seed) for seed in seeds])
    idle = np.array([kept(replace(design, strength=0), seed) for seed in seeds])
    false = (found & ~design.truth).sum(axis=1) / np.maximum(found.sum(axis=1), 1)
    return {
        "false discovery rate": false.mean(),
        "the same with no signal": idle.any(axis=1).mean(),
        "true features found": found[:, design.truth].mean(),
    }


def _evenly_deep(design: Design) -> Design:
    """A class's own depth is a true difference between the classes, and a true alarm."""
    return replace(design, depth=design.depth.replace("confounded", "varying"))


def audit(design: Design) -> Figures:
    def is_alarmed(seed: int) -> bool:
        X, y, groups, _ = _evenly_deep(design).draw(seed)
        # Many tables come sorted by class.
        order = np.argsort(y, kind="stable") if seed % 2 else np.arange(len(y))
        rows = X[order], y[order], None if groups is None else groups[order]
        return with_alarm(lambda: SignatureSelector(n_jobs=1).fit(*rows))[1]

    return {"false alarms": float(np.mean([is_alarmed(seed) for seed in range(4)]))}


def _with_signal(design: Design) -> Design:
    """None, a weak one or a strong one, whatever the numbers of rows and columns."""
    distance = [0, 2, 4][design.seed % 3]
    unit = np.linalg.norm(replace(design, strength=1).effects) / np.sqrt(design.n_classes - 1)
    return replace(design, strength=distance / unit)


def _population_shares(design: Design, y: Any, y_new: Any) -> Any:
    """Weights that give new rows the study's own class shares, which oversampling changes."""
    if design.repeats != "oversampled":
        return np.ones(len(y_new))
    return (np.bincount(y) / np.bincount(y_new))[y_new]


def fit(design: Design) -> Figures:
    design = _with_signal(design)
    (X, y, groups, _), (X_new, y_new, _, oracle) = design.draw(0), design.draw_new(0)
    model = with_alarm(lambda: auto(0).fit(X, y, groups))[0]
    predicted, weights = model.predict(X_new), _population_shares(design, y, y_new)
    error = np.average(predicted != y_new, weights=weights)
    is_flagged = model.typicality(X_new) < 0.05
    figures = {
        "cv_error_ covers": float(abs(model.cv_error_ - error) <= 2 * model.cv_error_se_),
        "cv_error_ too low by": error - model.cv_error_,
        "error over the oracle's": error - np.average(oracle != y_new, weights=weights),
        "ordinary rows flagged": is_flagged.mean(),
        "the same in the worst class": max(is_flagged[y_new == k].mean() for k in set(y_new)),
    }
    if design.values in WITH_DEPTH and design.depth != "even":
        factors = np.exp(np.random.default_rng(0).uniform(np.log(0.1), np.log(30), len(y_new)))
        figures["changed by rescaling"] = np.mean(
            model.predict(X_new * factors[:, None]) != predicted
        )
    return figures


def level(design: Design, seeds: range = range(6)) -> Figures:
    """The first run tests Auto, and the others a quick ensemble that takes no gaps."""
    idle = replace(_evenly_deep(design), strength=0)
    quick, p_values = RandomProjectionClassifier("lda", n_blocks=20, block_size=4, n_jobs=1), []
    for seed in seeds:
        X, y, groups, _ = idle.draw(seed)
        model, rows = (quick, np.nan_to_num(X)) if seed else (auto(0), X)
        found = evaluate(model, rows, y, groups=groups, n_permutations=19, random_state=seed)
        p_values.append(found.p_value)
    return {"p <= 0.05 with no signal": p_values.count(0.05) / len(p_values)}


def intervals(design: Design) -> Figures:
    design = _with_signal(design)
    (X, y, groups, _), (X_new, y_new, _, _) = design.draw(0), design.draw_new(0)
    metrics = evaluate(auto(0), X, y, groups=groups, n_permutations=0, random_state=0).metrics
    proba = with_alarm(lambda: auto(0).fit(X, y, groups))[0].predict_proba(X_new)
    weights, is_wrong = _population_shares(design, y, y_new), proba.argmax(axis=1) != y_new
    classes = range(design.n_classes)
    truths = {
        "error": np.average(is_wrong, weights=weights),
        "balanced_error": np.mean([is_wrong[y_new == k].mean() for k in classes]),
        "auc": np.mean([roc_auc_score(y_new == k, proba[:, k]) for k in classes]),
        "log_loss": np.average(-np.log(proba[np.arange(len(y_new)), y_new]), weights=weights),
    }
    return {
        f"{name} covers": float(metrics[name].lower <= truth <= metrics[name].upper)
        for name, truth in truths.items()
    }


SECTIONS: dict[str, Callable[[Design], Figures]] = {
    "signature": signature,
    "audit": audit,
    "fit": fit,
    "level": level,
    "intervals": intervals,
}


def report(section: str, designs: list[Design], n_kinds: int) -> None:
    table = pd.DataFrame(Parallel(-1)(delayed(SECTIONS[section])(one) for one in designs))
    kinds = pd.Series([design.kinds() for design in designs]).explode()
    for claim, figures in table.items():
        sign = -1 if str(claim).endswith(HIGH_IS_GOOD) else 1
        by_kind = figures[kinds.index].groupby(kinds.to_numpy())
        print(f"{claim}: {figures.mean():.1%} (se {figures.sem():.1%})")
        for kind in (sign * by_kind.mean()).nlargest(n_kinds).index:
            own = by_kind.get_group(kind).dropna()
            worst = designs[(sign * own).idxmax()]
            again = signature(worst, range(10, 50)) if section == "signature" else {}
            print(
                f"  {kind:26} {own.mean():6.1%} (se {own.sem():.1%}, {len(own)} designs), worst "
                f"{again.get(str(claim), sign * (sign * own).max()):.1%}: {worst}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS)
    parser.add_argument("--designs", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the number of the first design")
    parser.add_argument("--kinds", type=int, default=3, help="how many of the worst to print")
    arguments = parser.parse_args()
    designs = [Design.number(arguments.first + i) for i in range(arguments.designs)]
    for section in arguments.sections or SECTIONS:
        report(section, designs, arguments.kinds)


if __name__ == "__main__":
    main()
