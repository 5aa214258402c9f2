#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Counts and times from sled events whose right answers are known."""
import resource

from tracegen import (KILLED, NO_EXIT, Case, Trace, call, enter, epoch, gap, leave, main, note,
                      thread, unwound, wait)

A, B, C = range(3)


def one_thread(*parts, **options):
    return Trace("a", "b", "c", **options).events(0, thread(1), epoch(0), *parts)


def small_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (24 << 20, 24 << 20))


class Calls(Case):
    def test_total_self_min_and_max(self):
        rows = self.rows(one_thread(call(0, 100, A, call(10, 30, B), call(40, 90, B))))
        self.expect(rows["a"], calls=1, total_ns=100, self_ns=30, min_ns=100, max_ns=100)
        self.expect(rows["b"], calls=2, total_ns=70, self_ns=70, min_ns=20, max_ns=50,
                    total_exact=True, self_exact=True, returned=2)
        self.assertNotIn("c", rows)

    def test_recursion_counts_once(self):
        rows = self.rows(one_thread(call(0, 100, A, call(10, 90, B, call(20, 50, A)))))
        self.expect(rows["a"], calls=2, total_ns=100, self_ns=50, min_ns=30, max_ns=100)

    def test_another_thread_is_not_recursion(self):
        trace = one_thread(enter(0, A)).events(1, thread(2), call(10, 30, A)).events(0, leave(50))
        self.expect(self.rows(trace)["a"], calls=2, total_ns=70)

    def test_open_calls_give_lower_bounds(self):
        trace = one_thread(call(0, 500, B), enter(600, A), call(610, 650, A), enter(700, B))
        rows = self.rows(trace.end(KILLED, 11, 9000))
        self.expect(rows["a"], calls=2, open=1, total_ns=100, total_exact=False, min_ns=40,
                    max_ns=40)
        self.expect(rows["b"], calls=2, open=1, total_ns=500, min_ns=500)
        self.assertEqual(self.tree(trace)[-3:], ["|/* still open, innermost first: */", "|#0  b",
                                                 ">0.100 us|#1  a"])
        self.assertIn("killed by signal 11 (SIGSEGV)", self.tool("replay").stdout)

    def test_a_gap_is_nobodys_self_time(self):
        rows = self.rows(one_thread(enter(0, C), enter(5, A), enter(15, B), gap(7, 1),
                                    call(1000, 1020, B), leave(2000), leave(2010)))
        self.expect(rows["a"], total_ns=1995, total_exact=True, self_ns=10, self_exact=False)
        self.expect(rows["b"], calls=2, end_lost=1, min_ns=20, max_ns=20, total_ns=20,
                    total_exact=False)
        self.expect(rows["c"], self_ns=15, self_exact=True)

    def test_losses_add_up(self):
        trace = one_thread(gap(5), gap(8), thread(2), enter(1, A), gap(1 << 33))
        trace.events(1, thread(3), gap(100))
        losses = [(0, 1, (1 << 33) + 2), (1, 0, 100), (9, 0, 30)]
        self.save(trace.end(elsewhere=1000, losses=losses))
        self.assertEqual(self.json("report")["lost"], (1 << 33) + 2 + 100 + 30 + 1000)
        self.expect(self.json("report")["functions"][0], end_lost=1, open=0)
        self.assertEqual([t["lost"] for t in self.json("info")["threads"]], [8, (1 << 33) - 6, 100])

    def test_a_jump_is_not_timed(self):
        trace = one_thread(enter(0, A), enter(10, B), enter(30, C), unwound(500), unwound(500),
                           call(510, 520, B), leave(600))
        rows = self.rows(trace)
        self.expect(rows["a"], total_ns=600, total_exact=True, self_ns=100, self_exact=False)
        self.expect(rows["b"], unwound=1, min_ns=10, max_ns=10, total_ns=30, total_exact=False)
        self.assertIn("<0.470 us|    c(); /* left by a jump */", self.tree(trace))

    def test_a_jump_that_was_seen_gives_its_time(self):
        rows = self.rows(one_thread(enter(0, A), enter(10, B), enter(30, C), note(11), unwound(500),
                                    unwound(550), leave(600)))
        self.expect(rows["c"], unwound=1, max_ns=0, total_ns=470, self_ns=470, total_exact=False)
        self.expect(rows["b"], total_ns=490, self_ns=20)

    def test_entry_only_opens_nothing(self):
        rows = self.rows(one_thread(call(0, 100, A, enter(10, B, NO_EXIT), call(20, 30, C))))
        self.expect(rows["a"], total_ns=100, self_ns=90)
        self.expect(rows["b"], calls=1, entry_only=1, total_ns=0, max_ns=0, total_exact=False)

    def test_stray_exits_are_ignored(self):
        rows = self.rows(one_thread(leave(1), unwound(2), gap(0, 9), call(3, 7, A), leave(8)))
        self.expect(rows["a"], calls=1, total_ns=4)

    def test_waits(self):
        self.save(one_thread(call(0, 900, A, wait(100, 350), wait(400, 450))))
        self.expect(self.json("report"), waits=2, wait_ns=300, lost=0)

    def test_ticks_over_many_epochs(self):
        end = 62500000 * 86400 * 400
        trace = one_thread(enter(0, A), epoch(end), leave(end), hz=62500000)
        self.expect(self.rows(trace)["a"], total_ns=86400 * 400 * 10**9)

    def test_seconds_and_nanoseconds(self):
        trace = one_thread(epoch(7 << 30), enter(999999990, A), epoch(9 << 30 | 5), leave(5), hz=0)
        self.expect(self.rows(trace)["a"], total_ns=1000000015)

    def test_time_going_back_is_not_a_duration(self):
        rows = self.rows(one_thread(call(1000, 900, A), call(910, 950, B)))
        self.expect(rows["a"], returned=0, end_lost=1, total_ns=0)
        self.expect(rows["b"], total_ns=40, total_exact=True)
        self.assertIn("backwards", self.tool("report").stderr)

    def test_a_reused_ring_ends_its_thread(self):
        rows = self.rows(one_thread(enter(0, A), thread(2), leave(50), call(60, 70, A)))
        self.expect(rows["a"], calls=2, open=1, returned=1, total_ns=10)

    def test_a_reused_thread_id_in_another_ring(self):
        trace = one_thread(enter(0, A)).events(1, thread(1), call(60, 70, B), leave(80))
        self.expect(self.rows(trace)["a"], open=1, total_ns=0)

    def test_records_split_at_every_word(self):
        words = (thread(1) + epoch(0) + enter(0, A) + note(40, *[1] * 9) + note(41) +
                 note(3, 1, 0, 4, 0, 77, 77) + call(10, 30, B) + gap(3) + leave(90))
        for size in range(1, 8):
            trace = Trace("a", "b")
            for start in range(0, len(words), size):
                trace.events(0, words[start:start + size]).events(1, note(50))
            self.expect(self.rows(trace)["b"], total_ns=20)
            self.expect(self.json("report"), calls=2, lost=3, wait_ns=3)

    def test_a_scribbled_ring_spoils_only_itself(self):
        trace = one_thread(call(0, 10, A), enter(15, A), enter(20, 999), leave(30), leave(40))
        self.save(trace.events(1, thread(2), call(0, 5, B)))
        self.assertIn("thread 1 are damaged", self.tool("report", status=1).stderr)
        report = self.json("report", status=1)
        self.assertFalse(report["complete"])
        self.assertEqual([(f["name"], f["max_ns"]) for f in report["functions"]],
                         [("a", 10), ("b", 5)])

    def test_deep_recursion(self):
        depth = 100000
        trace = one_thread(*(enter(i, A) for i in range(depth)),
                           *(leave(depth + i) for i in range(depth)))
        self.expect(self.rows(trace)["a"], calls=depth, total_ns=2 * depth - 1, min_ns=1)
        self.assertEqual(self.tree(trace)[depth - 1].split(), ["0.001", "us|", "[99999]", "a();"])

    def test_thousands_of_threads_each_read_whole(self):
        trace, count = Trace("a", "b"), 3000
        for tid in range(count):
            trace.events(tid, thread(tid), enter(0, A))
        for turn in range(2):
            for tid in range(count):
                trace.events(tid, call(turn * 10**4, turn * 10**4 + tid, B), *(
                    call(turn * 10**4 + 5000, turn * 10**4 + 5000, B) for _ in range(30)))
        for tid in range(count):
            trace.events(tid, leave(10**5))
        wanted = []
        for tid in range(count):
            turn = [f"{tid / 1000:.3f} us|  b();"] + ["0.000 us|  b();"] * 30
            wanted += ["|a() {", *turn, *turn, "100.000 us|} /* a */"]
        self.assertTrue(self.tree(trace) == wanted)

    def test_memory_does_not_grow(self):
        calls = [call(5, 5, A)] * 1000
        self.save(one_thread().events(0, *calls, repeats=3000))
        self.expect(self.json("report", preexec_fn=small_memory), calls=3000000)
        self.save(one_thread().events(0, *calls, repeats=1000))
        self.assertEqual(self.tool("replay", preexec_fn=small_memory).stdout.count("a();"), 1000000)

    def test_callers_and_threads(self):
        trace = one_thread(call(0, 100, A, call(10, 50, B, call(15, 40, B, call(20, 30, B)))))
        self.save(trace.events(1, thread(2), call(0, 7, B)))
        rows = self.json("report", "--callers", "b")["functions"]
        self.assertEqual([(r["caller"] and r["caller"]["name"], r["calls"], r["total_ns"])
                          for r in rows], [("a", 1, 40), ("b", 2, 25), (None, 1, 7)])
        rows = self.json("report", "--threads", "--sort", "calls")["functions"]
        self.assertEqual([(r["tid"], r["name"], r["total_ns"]) for r in rows],
                         [(1, "b", 40), (1, "a", 100), (2, "b", 7)])
        self.assertIn("matches 'z*'", self.tool("report", "--callers", "z*", status=1).stderr)


main()
