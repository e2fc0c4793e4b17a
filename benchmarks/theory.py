"""Time and memory of `predict --finite`, each case in a fresh process, start-up included.

python benchmarks/theory.py
"""

import os
import subprocess
import sys
from time import perf_counter

MANY = ["teaching.teachers=many", "teaching.items=20", "language.noise=0.2"]
CASES = {
    "portuguese": ["portuguese"],
    "two grammars, 2,000 seats, 200 generations": ["drift", "network.size=2000"],
    "the same with many teachers": ["drift", "network.size=2000", *MANY],
    "the same with turnover": ["drift", "network.size=2000", *MANY, "teaching.turnover=0.5"],
    "the same with 100,000 seats": ["drift", "network.size=100000", *MANY],
    "portuguese with 100,000 seats": ["portuguese", "network.size=100000"],
}


def main() -> None:
    print("| Case | Seconds | Peak, GB | Outcome |\n|---|--:|--:|---|")
    for name, (example, *settings) in CASES.items():
        line = [sys.executable, "-m", "iterlearn", "predict", example, "--finite"]
        line += [word for setting in settings for word in ("--set", setting)]
        started = perf_counter()
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        outcome = {0: "solved", 2: "refused"}.get(os.waitstatus_to_exitcode(status), "failed")
        seconds, peak = perf_counter() - started, usage.ru_maxrss / 2**20
        print(f"| {name} | {seconds:.1f} | {peak:.2f} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
