"""Count many random scripted flights, half of them with a fault, and list those that are wrongly trusted or doubted.

python benchmarks/sweep.py [--seeds A B] [--only SEED ...] [--jobs N] [--all]
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tobaccostream.simulation import sweep

LEAST_RELIABLE = 0.95  # of the faultless flights


def verdict(outcome: sweep.Outcome) -> str:
    if outcome.unmarked_errors:
        return "WRONG BUT RELIABLE" if outcome.reliable else "wrong, with another figure marked"
    if outcome.reliable:
        return "right"
    return "FAULTLESS BUT MARKED" if outcome.faultless else "marked"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 240), metavar=("A", "B"), help="from A, short of B")
    parser.add_argument("--only", nargs="+", type=int, metavar="SEED")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--all", action="store_true", help="also list the flights that are judged rightly")
    args = parser.parse_args()

    outcomes = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for outcome in pool.map(sweep.flown, args.only or range(*args.seeds)):
            outcomes.append(outcome)
            if args.all or args.only or verdict(outcome) not in ("right", "marked"):
                print(f"{verdict(outcome)}: {outcome}", *outcome.reasons, sep="\n    ", flush=True)

    print("\n| Fault | Flights | Reliable | Wrong but reliable |\n|---|---|---|---|")
    for fault, flights in Counter(each.fault for each in outcomes).most_common():
        trusted = [each for each in outcomes if each.fault == fault and each.reliable]
        wrong = sum(bool(each.unmarked_errors) for each in trusted)
        print(f"| {fault.replace('_', ' ')} | {flights} | {len(trusted)} | {wrong} |")
    wrong = sum(each.reliable and bool(each.unmarked_errors) for each in outcomes)
    faultless = [each.reliable for each in outcomes if each.faultless]
    print(f"\n{wrong} of {len(outcomes)} flights are wrong but reliable.")
    print(f"{sum(faultless)} of {len(faultless)} faultless flights are reliable.")
    return int(wrong > 0 or sum(faultless) < LEAST_RELIABLE * len(faultless))


if __name__ == "__main__":
    sys.exit(main())
