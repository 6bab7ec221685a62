"""Print the dam paper's Table 2 beside ours, as in docs/dam-paper.md.

    python benchmarks/paper_table.py CASE.csv

The case has the columns point, time, value and truth, where a truth that starts with "error" is a gross error.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import truegauge
from truegauge.detectors.flags import GROSS_ERROR

PAIRS = (("PL13-1", "PL13-2"), ("PL13-3", "PL16-3"), ("PL11-5", "PL16-5"))
POINTS = [point for pair in PAIRS for point in pair]
# The "correct rate" of Table 2, which is precision, in per cent and in the order of POINTS.
PUBLISHED = {
    "paper": (93.75, 93.75, 100, 93.75, 93.75, 100),
    "fcm-lof": (66.67, 83.33, 78.94, 75, 83.33, 78.94),
    "fcm-dbscan": (58.33, 82.35, 75, 78.94, 53.33, 73.33),
}


def measure(case: pd.DataFrame, **settings: object) -> list[str]:
    """Precision at each of the six points and its mean, errors found, and good readings rejected there and in all."""
    rejected = truegauge.check_dam(case[["point", "time", "value"]], **settings).flags["flag"] == GROSS_ERROR
    error = case["truth"].str.startswith("error")
    precision = 100 * error[rejected].groupby(case["point"]).mean().reindex(POINTS)
    false = rejected & ~error
    counts = (rejected & error).sum(), false[case["point"].isin(POINTS)].sum(), false.sum()
    return [*_percentages(precision.to_numpy()), *map(str, counts)]


def _percentages(precision: np.ndarray) -> list[str]:
    return ["–" if np.isnan(rate) else f"{rate:.1f}" for rate in (*precision, np.nanmean(precision))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", type=Path)
    case = pd.read_csv(parser.parse_args().case, parse_dates=["time"])
    rows = [["Method", "Compared with", *POINTS, "Mean", "Found", "False, six points", "False, whole dam"]]
    rows.append(["---"] * len(rows[0]))
    for method, published in PUBLISHED.items():
        rows.append([f"`{method}`", "pairs, as published", *_percentages(np.array(published)), "", "", ""])
        rows.append(["", "pairs", *measure(case, method=method, paper={"pairs": PAIRS})])
        rows.append(["", "zones", *measure(case, method=method)])
    rows.append(["`zoned`", "witnesses", *measure(case)])
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
