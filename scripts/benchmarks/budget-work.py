# SPDX-License-Identifier: GPL-2.0
"""usage: budget-work.py SCALE ROUNDS. Does ordinary work, and prints each round's two times."""
import sys
import time


class Part:
    def __init__(self, number: int) -> None:
        self.name = f"part-{number * 7919 % 65521:04x}"
        self.weight = number * 0.37

    def label(self) -> str:
        return "/".join(self.name.upper().split("-"))


def work() -> int:
    kinds: dict[str, list[float]] = {}
    for part in sorted((Part(number) for number in range(4000)), key=Part.label):
        kinds.setdefault(part.label()[-2:], []).append(round(part.weight ** 0.5, 2))
    return len(repr({kind: sum(weights) for kind, weights in kinds.items()}))


for _ in range(int(sys.argv[2])):
    start, cpu = time.perf_counter(), time.process_time()
    for _ in range(int(sys.argv[1])):
        work()
    print(f"{time.perf_counter() - start:.6f} {time.process_time() - cpu:.6f}")
