#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Uprobe hits, alone and merged with sled events."""
import collections
import random

from tracegen import RETURN, Case, Trace, call, enter, leave, main, thread, unwound

A, B, P, Q = range(4)


def mixed():
    return Trace("a", "b").function(P, "p", "uprobe").function(Q, "q", "uprobe")


class Execution:
    """One thread's random calls, with the figures that they should give."""

    def __init__(self, rng, figures):
        self.rng, self.figures = rng, figures
        self.time, self.sleds, self.hits = 0, [], []
        while self.time < 3000:
            self.call([])

    def tick(self):
        self.time += self.rng.randint(1, 9)
        return self.time

    def call(self, callers):
        function, start, stack = self.rng.randrange(4), self.tick(), 0x9000 - 16 * len(callers)
        if function < P:
            self.sleds.append((start, enter(start, function)))
        else:
            self.hits.append((start, function, stack))
        nested = sum(self.call(callers + [function])
                     for _ in range(self.rng.randrange(3 if len(callers) < 9 else 1)))
        end = self.tick()
        if function < P:
            self.sleds.append((end, leave(end)))
        else:
            self.hits.append((end, RETURN, stack))
        self.figures["abpq"[function]].update(calls=1, self_ns=end - start - nested,
                                              total_ns=0 if function in callers else end - start)
        return end - start


class Uprobes(Case):
    def test_random_executions(self):
        for seed in range(10):
            rng, figures = random.Random(seed), collections.defaultdict(collections.Counter)
            threads, trace = [Execution(rng, figures) for _ in range(3)], mixed()
            for tid in range(3):
                trace.events(tid, thread(tid))
            for mark in range(200, max(t.time for t in threads) + 400, 200):
                for tid, run in enumerate(threads):
                    # Either source may run ahead of the mark.
                    sled_limit, hit_limit = mark + rng.randrange(99), mark + rng.randrange(99)
                    trace.events(tid, *(words for time, words in run.sleds if time < sled_limit))
                    hits = [hit for hit in run.hits if hit[0] < hit_limit]
                    for hit in rng.sample(hits, len(hits)):
                        trace.probe(*hit, tid)
                    run.sleds = [event for event in run.sleds if event[0] >= sled_limit]
                    run.hits = run.hits[len(hits):]
                trace.mark(mark)
            rows = self.rows(trace)
            for name in "abpq":
                self.expect(rows[name], self_exact=True, **figures[name])

    def test_one_tree(self):
        trace = mixed().probe(80, RETURN, 500).probe(10, P, 500)
        self.assertEqual(self.tree(trace.events(0, thread(1), call(0, 100, A, call(20, 30, B)))),
                         ["|a() {", "|  p() {", "0.010 us|    b();", "0.070 us|  } /* p */",
                          "0.100 us|} /* a */"])

    def test_ties(self):
        trace = mixed().probe(0, P, 500).probe(9, RETURN, 500).events(0, thread(1), call(0, 9, A))
        self.assertEqual(self.tree(trace), ["|a() {", "0.009 us|  p();", "0.009 us|} /* a */"])

    def test_a_lost_return(self):
        trace = mixed().probe(0, Q, 900).probe(10, P, 500).probe(50, P, 500).probe(60, RETURN, 500)
        rows = self.rows(trace.probe(70, P, 500).probe(100, RETURN, 900))
        self.expect(rows["p"], calls=3, end_lost=2, total_ns=10, min_ns=10, max_ns=10)
        self.expect(rows["q"], total_ns=100, self_ns=20, self_exact=False)

    def test_a_lost_return_beneath_a_sled(self):
        trace = mixed().probe(10, P, 500).events(0, thread(1), call(0, 100, A, call(50, 60, B)))
        rows = self.rows(trace)
        self.expect(rows["p"], end_lost=1, total_ns=0, self_ns=0)
        self.expect(rows["a"], total_ns=100, self_ns=10, self_exact=False)

    def test_a_lost_entry(self):
        trace = mixed().probe(0, Q, 900).probe(60, RETURN, 500).probe(100, RETURN, 900)
        self.expect(self.rows(trace)["q"], total_ns=100)

    def test_hits_may_be_missing_after_the_last_mark(self):
        trace = mixed().events(0, thread(1), call(0, 10, A), call(30, 90, B)).mark(20)
        rows = self.rows(self.save(trace)[:-1])
        self.expect(rows["a"], self_ns=10, self_exact=True)
        self.expect(rows["b"], total_ns=60, total_exact=True, self_ns=0, self_exact=False)

    def test_a_tail_call(self):
        trace = mixed().probe(0, Q, 900).probe(5, P, 900).probe(9, RETURN, 900)
        self.assertIn("0.004 us|  p(); /* tail call */", self.tree(trace.probe(9, RETURN, 900)))

    def test_a_jump_noticed_after_the_return(self):
        trace = mixed().probe(10, P, 500).probe(40, RETURN, 500)
        rows = self.rows(trace.events(0, thread(1), enter(0, A), enter(20, B), unwound(90),
                                      leave(90)))
        self.expect(rows["a"], returned=1, total_ns=90)
        self.expect(rows["b"], unwound=1)
        self.expect(rows["p"], total_ns=30)

    def test_a_return_after_the_last_sled_event(self):
        trace = mixed().events(0, thread(1), call(10, 20, A), thread(2))
        self.expect(self.rows(trace.probe(0, P, 500).probe(40, RETURN, 500))["p"], total_ns=40)


main()
