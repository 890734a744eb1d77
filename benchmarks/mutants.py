"""How many wrong answers the grader catches, of those that a machine can make.

    python benchmarks/mutants.py [NAME ...]    # exercises or stages; by default, all

Each mutant is a solution with one small change. One that keeps its marks must be in
tests/train/exercises/harmless_mutants.tsv, with the reason why it behaves the same.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.answers import EXERCISES, STAGES
from support.mutants import harmless, is_caught, mutants


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    explained, unexplained = harmless(), 0
    for title, names in [("Exercises", EXERCISES), ("Stages", STAGES)]:
        chosen = [name for name in names if name in (args.names or names)]
        found = [mutant for name in chosen for mutant in mutants(name)]
        survivors = [m for m in found if not is_caught(m, seconds=10)]
        for name, change, _ in survivors:
            if (name, change) not in explained:
                print(f"{name}\t{change}")
                unexplained += 1
        if found:
            caught = len(found) - len(survivors)
            print(
                f"{title}: {caught} of {len(found)} caught, {caught / len(found):.1%}"
            )
    print(f"Survivors with no reason given: {unexplained}")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
