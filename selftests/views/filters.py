#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The options with which replay shows less."""
from tracegen import Case, Trace, call, enter, gap, leave, main, thread


class Filters(Case):
    def shown(self, *options):
        lines = (line.split(" | ", 1) for line in self.tool("replay", *options).stdout.splitlines())
        return [f"{line[0].strip()}|{line[1]}" for line in lines if len(line) == 2]

    def test_short_calls_are_left_out(self):
        self.save(Trace("a", "b", "c").events(
            0, thread(1), call(0, 500, 0, call(0, 99, 1, call(1, 2, 2)), call(100, 200, 2)),
            call(600, 610, 0)))
        self.assertEqual(self.shown("--min-duration", "100ns"),
                         ["|a() {", "0.100 us|  c();", "0.500 us|} /* a */"])

    def test_short_calls_that_add_up_are_summed_by_caller(self):
        many = [call(i, i + 8, 1, call(i, i + 1, 2)) for i in range(0, 200, 10)]
        self.save(Trace("a", "b", "c").events(
            0, thread(1), call(0, 900, 0, *many, call(300, 800, 2, call(300, 399, 1))),
            call(900, 960, 1), call(960, 1020, 1)))
        self.assertEqual(self.shown("--min-duration", "100ns"), [
            "|a() {", "0.160 us|  b(); /* sum of 20 shorter calls */", "0.500 us|  c();",
            "0.900 us|} /* a */", "0.120 us|b(); /* sum of 2 shorter calls */"])

    def test_gaps_and_open_calls_always_show(self):
        self.save(Trace("a", "b").events(0, thread(1), enter(0, 0), gap(2), leave(5), enter(6, 1)))
        self.assertEqual(self.shown("--min-duration", "1s"), self.shown())

    def test_the_last_calls_keep_their_callers(self):
        self.save(Trace("main", "a", "b", "crash").events(
            0, thread(1), enter(0, 0), *[call(1, 1, 1, call(1, 1, 2))] * 50000, enter(10, 1),
            call(11, 12, 2), call(13, 15, 2), enter(20, 3)))
        self.assertEqual(self.shown("--last", "2"), [
            "|main() {", "|  a() {", "|    /* 100001 earlier calls not shown */",
            "0.002 us|    b();", "|    crash() {", "|/* still open, innermost first: */",
            "|#0  crash", ">0.010 us|#1  a", ">0.020 us|#2  main"])

    def test_last_counts_for_each_thread_and_after_other_filters(self):
        self.save(Trace("a", "b").events(0, thread(1), call(0, 50, 0), call(50, 51, 1))
                  .events(1, thread(2), call(0, 70, 1)))
        self.assertEqual(self.shown("--last", "2"), self.shown())
        self.assertEqual(self.shown("--last", "1", "--min-duration", "9ns"),
                         ["0.050 us|a();", "0.070 us|b();"])
        self.assertEqual(self.shown("--thread", "2"), ["0.070 us|b();"])
        self.assertIn("thread 3 made no call",
                      self.tool("replay", "--thread", "3", status=1).stderr)

    def test_bad_values(self):
        for option, value in (("--last", "0"), ("--last", "-1"), ("--thread", "x"),
                              ("--min-duration", "1 hour")):
            self.assertRegex(self.tool("replay", option, value, status=2).stderr,
                             option + ": .* such as")


main()
