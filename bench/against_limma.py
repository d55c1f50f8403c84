"""How many shifted features the signature finds, as a share of those that limma finds.

usage: python bench/against_limma.py [--runs 40]

It needs R and the package limma. The designs are plain: normal values in independent rows, of which
a twentieth or a fifth of 2,000 are shifted, with equal variances or unequal ones.
"""

import argparse
import itertools
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rpensemble import SignatureSelector

FDR, N_COLUMNS = 0.1, 2000
LIMMA = """
arguments <- commandArgs(TRUE)
y <- factor(strsplit(arguments[2], ",")[[1]])
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
tables <- array(values, c(as.integer(arguments[3]), length(y), as.integer(arguments[4])))
for (run in seq_len(dim(tables)[3])) {
  fit <- limma::eBayes(limma::lmFit(tables[, , run], model.matrix(~y)))
  cat(limma::topTable(fit, 2:nlevels(y), Inf, sort.by = "none")$adj.P.Val, "\\n")
}
"""


def limma_q_values(tables: Any, y: Any) -> Any:
    with TemporaryDirectory() as folder:
        tables.tofile(Path(folder, "tables"))
        Path(folder, "limma.R").write_text(LIMMA)
        arguments = "tables", ",".join(map(str, y)), str(N_COLUMNS), str(len(tables))
        lines = subprocess.check_output(["Rscript", "limma.R", *arguments], cwd=folder, text=True)
    return np.loadtxt(lines.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    print("classes      variances shifted   z | found: ours limma  ratio | false: ours limma")
    sizes = [(3, 3), (5, 5), (3, 3, 3), (10, 10), (5, 25), (30, 30)]
    for counts, degrees, (n_true, z) in itertools.product(sizes, (4, 1000), [(100, 4), (400, 3)]):
        rng, y = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
        tables = rng.normal(size=(runs, len(y), N_COLUMNS))
        shift = z * np.sqrt(1 / counts[0] + 1 / sum(counts[1:]))
        tables[:, y == 0, :n_true] += shift * rng.choice([-1, 1], n_true)
        tables *= np.sqrt(degrees / rng.chisquare(degrees, (runs, 1, N_COLUMNS)))
        ours = [SignatureSelector(random_state=0).fit(X, y).q_values_ for X in tables]
        kept = np.array([ours, limma_q_values(tables, y)]) <= FDR
        found = kept[..., :n_true].mean(axis=(1, 2))
        false = (kept[..., n_true:].sum(axis=2) / np.maximum(kept.sum(axis=2), 1)).mean(axis=1)
        print(
            f"{counts!s:12} {'unequal' if degrees < 10 else 'equal':9} {n_true:7} {z:3} | "
            f"{found[0]:11.1%} {found[1]:5.1%} {found[0] / found[1]:6.1%} | "
            f"{false[0]:11.1%} {false[1]:5.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
