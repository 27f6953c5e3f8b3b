"""How often each bound fails, over many samples from populations with a known risk.

Run `python -m tests.benchmarks.coverage [samples]`. It fails if any bound that claims to hold is
wrong more often than δ allows.
"""

import sys

from tests.votes.coverage import OTHER_WEIGHTS, SCENARIOS, VOTES, simulate_weights

DELTA = 0.05
#: One for each way to certify, and one with more voters than rows.
REWEIGHED = ("holdout, stumps", "True, trees", "out of bag", "True, own solver")


def main(samples=150):
    faults = []
    for name, vote in VOTES.items():
        kinds = list(OTHER_WEIGHTS) if name in REWEIGHED else []
        for scenario in SCENARIOS:
            for kind, tally in simulate_weights(vote, scenario, samples, DELTA, kinds).items():
                faults += [(name, scenario, kind, key) for key in tally.beyond_chance(DELTA)]
                worst = max((tally.failed[key] for key in tally.held), default=0)
                print(
                    f"{name:16} | {scenario:16} | {kind:10} | fitted {tally.fitted}, certified "
                    f"{tally.held['tightest']}, below 1 {tally.useful['tightest']}; failures: at "
                    f"most {worst}, training C-bound {tally.failed['theorem_1']}",
                    flush=True,
                )
    sys.exit(f"Beyond chance: {faults}" if faults else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
