#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Percentiles, histograms and comparisons."""
import math
import os
import random

from tracegen import Case, Trace, call, enter, epoch, gap, leave, main, thread


def one_by_one(durations, function=0):
    words, now = [], 0
    for duration in durations:
        words += epoch(now) + enter(now, function) + epoch(now + duration) + leave(now + duration)
        now += duration
    return words


def lasting(*durations):
    return Trace("a").events(0, thread(1), one_by_one(durations))


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


class Figures(Case):
    def compare(self, old, new, *options):
        self.save(old)
        os.rename(self.path, os.path.join(self.folder, "old"))
        self.save(new)
        return self.json("report", "--compare", "old", *options)["functions"]

    def table(self, *options):
        lines = self.tool("report", *options).stdout.splitlines()
        return [" ".join(line.split()) for line in lines]

    def tight_table(self, *options):
        return self.report_on_a_terminal(*options, NO_COLOR="1").decode().splitlines()

    def test_few_calls_give_exact_percentiles(self):
        rng = random.Random(1)
        for count in (1, 2, 3, 100, 101, 1024):
            values = [rng.randrange(10**7) for _ in range(count)]
            self.expect(self.rows(lasting(*values))["a"], p50_ns=percentile(values, 50),
                        p99_ns=percentile(values, 99), percentiles_exact=True,
                        percentiles_complete=True)
        self.assertNotRegex(self.tool("report").stdout, "[~?]")

    def test_many_calls_stay_within_the_stated_error(self):
        for bits in range(9, 46, 4):
            rng = random.Random(bits)
            values = [int(2 ** rng.uniform(bits / 2, bits)) for _ in range(1025 + 50 * bits)]
            row = self.rows(lasting(*values))["a"]
            self.assertFalse(row["percentiles_exact"])
            for percent in (50, 99):
                truth = percentile(values, percent)
                self.assertAlmostEqual(row[f"p{percent}_ns"], truth, delta=truth / 128)
        self.assertRegex(self.tool("report").stdout, r"~.*~.*  a\n\n# '~' means within 0.8%")

    def test_many_calls_of_one_length_are_exact(self):
        self.expect(self.rows(lasting(*[123456] * 2000))["a"], p50_ns=123456, p99_ns=123456,
                    percentiles_exact=True)

    def test_percentiles_say_that_calls_are_missing(self):
        for trace in (lasting(5, 7).events(0, gap(3)), lasting(5, 7).events(0, enter(20, 0)),
                      lasting(5, 7).end(elsewhere=1), self.save(lasting(5, 7))[:-8]):
            self.expect(self.rows(trace)["a"], p50_ns=5, p99_ns=7, percentiles_complete=False)
            self.assertRegex(self.tool("report").stdout, r"(?s)\?0.005 us +\?0.007 us.*# '\?'")

    def test_four_digits_that_keep_a_bound_true(self):
        for ns, cut, raised in ((0, "0ns", "0ns"), (999, "999ns", "999ns"),
                                (1005, "1.005us", "1.005us"), (10051, "10.05us", "10.06us"),
                                (999901, "999.9us", "1.000ms"), (300168000, "300.1ms", "300.2ms"),
                                (999999999, "999.9ms", "1.000s"), (10**11 + 1, "100.0s", "100.1s"),
                                (10**14 + 1, "100000s", "100001s")):
            self.compare(lasting(0).events(0, gap(1)), lasting(ns))
            self.assertEqual(self.tight_table("--compare", "old")[1].split()[2:4],
                             [cut, "<" + "+" * bool(ns) + raised])

    def test_a_name_fits_in_eighty_columns(self):
        name = "n" * 20
        trace = Trace(name).events(0, thread(1), one_by_one([12345] * 2000))
        trace.events(1, thread(2), call(0, 123456789, 0, gap(1)))
        self.compare(trace, trace)
        for options in ([], ["--compare", "old"]):
            lines = self.tight_table(*options)
            self.assertRegex(lines[1], rf"2001 .*148.1ms .*>24.69ms .*\?.* {name}$")
            self.assertEqual(lines[0].index("function"), lines[1].index(name))
            self.assertLessEqual(max(map(len, lines)), 80)

    def test_sorting_by_percentiles(self):
        self.save(Trace("a", "b", "c").events(0, thread(1), one_by_one([1, 1, 90]))
                  .events(1, thread(2), one_by_one([50] * 3, 1))
                  .events(2, thread(3), one_by_one([20] * 200 + [999], 2)))
        for key, order in dict(p50="bca", p99="abc").items():
            rows = self.json("report", "--sort", key)["functions"]
            self.assertEqual("".join(row["name"] for row in rows), order)

    def test_histogram(self):
        self.save(lasting(*[1000] * 99, 1499, 1500, 80000).function(1, "b")
                  .events(1, thread(2), call(0, 1, 1)))
        (row,) = self.json("report", "--histogram", "a")["functions"]
        self.assertEqual([tuple(bin.values()) for bin in row["histogram"]],
                         [(1000, 1500, 100), (1500, 2000, 1), (70000, 100000, 1)])
        self.assertEqual(self.table("--histogram", "a")[2:6], [
            "100 1.000 us .. 1.500 us |" + "#" * 40, "1 1.500 us .. 2.000 us |#",
            "0 2.000 us .. 70.000 us |", "1 70.000 us .. 100.000 us |#"])
        self.assertIn("matches 'z*'", self.tool("report", "--histogram", "z*", status=1).stderr)
        self.assertIn("both 'b' and 'a'",
                      self.tool("report", "--histogram", "a", "--callers", "b", status=1).stderr)

    def test_comparison_across_a_rebuild(self):
        old = Trace("same", "faster", "gone", path="/tmp/app.before").object("/lib/libz.so.1.2")
        old.function(3, "same", owner=1)
        old.events(0, thread(1), call(0, 1000, 0, call(0, 700, 1), call(700, 800, 2)),
                   call(1000, 1001, 3))
        new = Trace("added", "faster", "same", hz=500000000).object("/usr/lib/libz.so.1.3")
        new.function(3, "same", owner=1).events(
            0, thread(1), call(0, 300, 2, call(0, 50, 1), call(50, 100, 1), call(100, 110, 0)),
            call(300, 302, 3))
        self.assertEqual([(row["name"], *row["change"].values()) for row in self.compare(old, new)],
                         [("faster", 1, -500, -500), ("same", 0, -400, 180),
                          ("gone", -1, -100, -100), ("added", 1, 20, 20), ("same", 0, 3, 3)])
        table = self.table("--compare", "old")
        self.assertEqual(table[1], "2 +1 0.200 us -0.500 us 0.200 us -0.500 us faster")
        self.assertEqual([line.split()[-1] for line in table[3:5]], ["(gone)", "(new)"])

    def test_comparison_joins_functions_of_one_name(self):
        twins = Trace("init", "init").events(0, thread(1), call(0, 5, 0), call(5, 7, 1))
        (row,) = self.compare(twins, twins)
        self.expect(row["old"], functions=2, calls=2, total_ns=7)
        self.assertIn("init (2 functions of this name)", self.table("--compare", "old")[1])

    def test_comparison_marks_bounds(self):
        def lossy():
            return lasting(1999999).events(0, gap(1))

        for old, new, cells in ((lasting(5000000), lossy(), ">1 >0 >1.999 ms >-3.001 ms"),
                                (lossy(), lasting(5000000), "1 <0 5.000 ms <+3.001 ms"),
                                (lossy(), lossy(), ">1 ?0 >1.999 ms ?0.000 us")):
            (row,) = self.compare(old, new)
            self.assertFalse(row["old"]["total_exact"] and row["new"]["total_exact"])
            self.assertEqual(self.table("--compare", "old")[1][:len(cells)], cells)

    def test_comparison_mistakes(self):
        self.save(lasting(1))
        for old, cause in (("x", "cannot open 'x'"), (os.path.abspath(__file__), "is not a trace")):
            message = self.tool("report", "--compare", old, status=1).stderr
            self.assertIn(cause, message)
            self.assertNotIn(" -i", message)
        for options in (["--threads"], ["-s", "p99"], ["-i", "-"]):
            self.tool("report", "--compare", "-", *options, status=2)


main()
