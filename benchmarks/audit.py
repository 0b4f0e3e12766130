"""Audit scripted flights with known faults, and see how often the 95% interval holds the truth.

python benchmarks/audit.py [--fields N] [--draws N] [--side M]
"""

import argparse
import sys

import numpy as np

from tobaccostream.simulation import audits

LEAST_COVERAGE, MOST_PLANTS, WIDEST = 0.93, 500, 0.02
KEYS = ("low", "estimate", "high", "truth", "count", "drawn", "cells_checked")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=4)
    parser.add_argument("--draws", type=int, default=125, help="for each field and fault")
    parser.add_argument("--side", type=int, default=42, help="of each field, in metres")
    args, holds = parser.parse_args(), True

    print("| Count | Audits | Covered | Bias | Interval, median | Widest | Marked | Plants drawn, most | Cells |")
    print("|---" * 9 + "|")
    for fault in audits.FAULTS:
        made = [each for seed in range(args.fields) for each in audits.audits(fault, args.side, seed, args.draws)]
        low, estimate, high, truth, count, drawn, cells = (np.array([each[key] for each in made]) for key in KEYS)
        covered, marked = np.mean((low <= truth) & (truth <= high)), np.mean((count < low) | (count > high))
        reach = np.maximum(high - estimate, estimate - low) / truth
        print(
            f"| {fault} | {len(made)} | {covered:.1%} | {np.mean(estimate / truth - 1):+.2%} | ±{np.median(reach):.1%}"
            f" | ±{reach.max():.1%} | {marked:.0%} | {drawn.max()} | {cells.mean():.0f} |",
            flush=True,
        )
        is_narrow = fault != "right" or reach.max() <= WIDEST
        holds &= covered >= LEAST_COVERAGE and drawn.max() <= MOST_PLANTS and is_narrow
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
