# SPDX-License-Identifier: GPL-2.0
"""Seeded traces that are long enough to have an index."""
import random
import struct

from annotated import SIGNED, Annotated, arguments, result
from tracegen import (NO_EXIT, RETURN, Trace, enter, epoch, gap, leave, thread, unwound, wait)

START = 1000
FUNCTIONS = "main", "step", "read_sensor", "filter", "actuate", "log", "idle"


class Indexed(Annotated):
    """All its chunks go through the writer, so that the index knows them."""

    def chunk(self, kind: int, payload: bytes) -> "Indexed":
        return self.add("chunk", kind, payload)

    def write(self, path: str, *arguments: object, **options: object):
        return Trace.write(self, path, *arguments, **options)


class Runner:
    """One ring, and the threads that have it in turn."""

    def __init__(self, rng: random.Random, tid: int, pace: int, depths: tuple[int, int]):
        self.rng, self.tid, self.pace, self.depths = rng, tid, pace, depths
        self.time, self.depth, self.lost = START + 1, 0, 0
        self.words = thread(tid) + epoch(0)
        self.switches: list[tuple[int, int, int, int]] = []
        self.pauses: list[tuple[int, int, int]] = []

    def rare_step(self) -> None:
        rng, pause = self.rng, self.rng.randrange(100, 40000)
        choice = rng.randrange(12)
        if choice < 1:
            self.pauses.append((self.time + 5, self.time + pause, self.tid))
        elif choice < 3:
            self.words += wait(self.time + 5, self.time + pause)
        elif choice < 8:
            self.switches.append((self.time + 5, self.time + pause, self.tid, choice % 2))
        elif choice < 9:
            exits = min(rng.randrange(3), self.depth)
            self.lost, self.depth = self.lost + 7, self.depth - exits
            self.words += gap(self.lost, exits)
        elif choice < 10 and self.depth:
            self.depth -= 1
            self.words += unwound(self.time + pause)
        elif choice < 11:
            self.words += enter(self.time + pause, 5, NO_EXIT)
        elif self.depths[1] < 20 and rng.random() < 0.1:
            self.tid, self.depth = self.tid + 10, 0
            self.words += thread(self.tid)
        self.time += pause + 10
        self.step()

    def step(self) -> None:
        least, most = self.depths
        if self.depth > least and (self.depth >= most or self.rng.random() < 0.5):
            self.depth -= 1
            self.words += result(2, self.depth) * (self.rng.random() < 0.1) + leave(self.time)
        else:
            function = self.rng.randrange(len(FUNCTIONS))
            self.depth += 1
            self.words += arguments(2, self.time) * (function == 2) + enter(self.time, function)

    def run_until(self, time: int) -> tuple[list[int], list[tuple[int, int, int, int]]]:
        """What it has recorded by then, and the next event."""
        while self.time < time:
            self.time += self.rng.randrange(self.pace)
            (self.rare_step if self.rng.random() < 0.004 else self.step)()
        done = self.words, self.switches
        self.words, self.switches = [], []
        return done


def long_trace(seed: int, periods: int = 40, switches: bool = False, probes: bool = False,
               hz: int = 1000000000) -> Indexed:
    """A busy thread, a deep one, a slow one, one that sleeps all along, and one that has ended."""
    rng, period = random.Random(seed), 200000
    trace = Indexed(*FUNCTIONS, start=START, hz=hz).name(1, "busy").name(2, "deep")
    trace.signature(2, (SIGNED, 4, ""), (SIGNED, 4, "channel"))
    for function in range(len(FUNCTIONS)):
        trace.add("costs", function, 3000, 5000 + 700 * function)
    if switches:
        trace.switches()
    if probes:
        trace.function(9, "inflate", "uprobe")
    runners = [Runner(rng, 1, 150, (1, 8)), Runner(rng, 2, 300, (200, 500)),
               Runner(rng, 3, 500000, (1, 3))]
    trace.events(3, thread(4), epoch(0), enter(START + 5, 0), enter(START + 9, 6))
    trace.events(4, thread(5), epoch(0), enter(START + 7, 0))
    for now in range(period, (periods + 1) * period, period):
        for ring, runner in enumerate(runners):
            words, away = runner.run_until(now)
            while not ring and runner.pauses:
                trace.stall(*runner.pauses.pop(0))
            if words:
                trace.events(ring, words)
            if switches and away:
                trace.switches(*away)
        if probes and now // period % 5 in (1, 4):
            trace.probe(now - 50, 9 if now // period % 5 == 1 else RETURN, 0x7000, 6)
        for time in range(now - period + 2000, now - 9000, 9000) if probes else ():
            trace.probe(time + rng.randrange(1, 900), RETURN, 0x6000, 1).probe(time, 9, 0x6000, 1)
        trace.chunk(127, struct.pack("<I2Q2I", 24, now - 100, now - 90, 1, now))
        trace.mark(now)
    end = max(runner.time for runner in runners) + 10
    trace.alive(end, 4, *(runner.tid for runner in runners)).chunk(1000, b"from a later version")
    return trace.end(time=end, losses=[(0, 0, runners[0].lost + 3)])
