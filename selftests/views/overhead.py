#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The tracer's overhead is taken out of the times, and dropped functions are told of."""
import json
import os

from tracegen import NO_EXIT, Case, Trace, call, enter, main, thread, unwound, wait


def calibrated(*names: str, inside: int = 40, outside: int = 60, **options: int) -> Trace:
    trace = Trace(*names, **options)
    for number in range(len(names)):
        trace.add("costs", number, 1000 * inside, 1000 * outside)
    return trace


def many_tiny_calls() -> Trace:
    """Untraced, tiny() takes 2 ns, loop() 3 ns around each of its 100 calls, and solid() 6 us."""
    calls = (call(1100 + 105 * i, 1142 + 105 * i, 1) for i in range(100))
    return calibrated("loop", "tiny", "solid").events(
        0, thread(1), call(1000, 11540, 0, *calls), call(20000, 26040, 2))


class Overhead(Case):
    def table(self, *options: str) -> list[list[str]]:
        lines = self.tool("report", *options).stdout.replace(" us", "").splitlines()
        return [line.split() for line in lines[1:] if line and line[0] != "#"]

    def export(self, name: str, *options: str) -> str:
        return self.tool("export", "--format", name, *options).stdout

    def test_json_has_both_times(self) -> None:
        rows = self.rows(many_tiny_calls())
        self.expect(rows["loop"], total_ns=10540, self_ns=6340, max_ns=10540, p50_ns=10540,
                    corrected_total_ns=500, corrected_self_ns=300)
        self.expect(rows["tiny"], total_ns=4200, corrected_total_ns=200, corrected_self_ns=200)

    def test_the_table_is_corrected_marked_and_sorted(self) -> None:
        self.save(many_tiny_calls())
        self.assertEqual(self.table(), [
            ["1", *["6.000"] * 6, "solid"], ["1", "~0.500", "~0.300", *["~0.500"] * 4, "loop"],
            ["100", "~0.200", "~0.200", *["~0.002"] * 4, "tiny"]])
        self.assertEqual(self.table("--raw")[0], ["1", "10.540", "6.340", *["10.540"] * 4, "loop"])
        self.assertIn("'~' marks an estimate", self.tool("report").stdout)
        self.assertNotIn("~", self.tool("report", "--raw").stdout)
        self.assertEqual([self.json("report", *raw)["functions"][0]["name"]
                          for raw in ((), ("--raw",))], ["solid", "loop"])

    def test_replay(self) -> None:
        self.assertEqual(self.tree(many_tiny_calls())[-3:],
                         ["~0.002 us|  tiny();", "~0.500 us|} /* loop */", "6.000 us|solid();"])
        self.assertIn("  10.540 us | } /* loop */", self.tool("replay", "--raw").stdout)
        self.assertIn("~0.200 us |   tiny(); /* sum of 100",
                      self.tool("replay", "--min-duration", "100ns").stdout)

    def test_exports(self) -> None:
        self.save(many_tiny_calls())
        self.assertEqual(self.export("folded"), "loop 300\nloop;tiny 200\nsolid 6000\n")
        self.assertEqual(self.export("folded", "--raw"), "loop 6340\nloop;tiny 4200\nsolid 6040\n")
        self.assertIn("loop: ~0.500 us", self.export("flamegraph"))
        self.expect(json.loads(self.export("jsonl").splitlines()[100]), name="loop",
                    duration_ns=10540, corrected_duration_ns=500, corrected_self_ns=300)
        self.expect(json.loads(self.export("chrome"))["traceEvents"][201], name="loop", ts=11.54,
                    args={"corrected ns": 500})

    def test_gmon_is_that_of_the_untraced_run(self) -> None:
        self.save(many_tiny_calls())
        self.export("gmon", "-o", "ours")
        calls = (call(5 * i, 5 * i + 2, 1) for i in range(100))
        self.save(Trace("loop", "tiny", "solid").events(
            0, thread(1), call(0, 500, 0, *calls), call(1000, 7000, 2)))
        self.export("gmon", "-o", "untraced")
        with open(f"{self.folder}/ours", "rb") as a, open(f"{self.folder}/untraced", "rb") as b:
            self.assertEqual(a.read(), b.read())

    def test_no_time_is_negative(self) -> None:
        trace = calibrated("a", "b").events(0, thread(1), call(0, 90, 0, call(10, 20, 1)))
        for row in self.rows(trace).values():
            self.expect(row, corrected_total_ns=0, corrected_self_ns=0)
        self.assertEqual(self.tree(trace)[1:], ["~0.000 us|  b();", "~0.000 us|} /* a */"])
        self.assertEqual(self.export("folded"), "a 1\na;b 1\n")

    def test_a_hook_may_take_less_than_a_tick(self) -> None:
        calls = (call(i // 5, i // 5, 1) for i in range(1000))
        trace = calibrated("a", "b", hz=1000000).events(0, thread(1), call(0, 300, 0, *calls))
        self.expect(self.rows(trace)["a"], total_ns=300000, corrected_total_ns=200000)

    def test_each_kind_of_hook_has_its_own_cost(self) -> None:
        trace = calibrated("a", "counted", "probed").add("costs", 1, 0, 50000)
        trace.add("costs", 2, 900000, 1100000).events(
            0, thread(1), call(0, 5000, 0, enter(100, 1, NO_EXIT), call(2000, 3000, 2)))
        self.expect(self.rows(trace)["a"], corrected_total_ns=2910, corrected_self_ns=2810)

    def test_recursion_counts_once(self) -> None:
        trace = calibrated("a").events(0, thread(1), call(0, 1000, 0, call(100, 500, 0)))
        self.expect(self.rows(trace)["a"], corrected_total_ns=860, corrected_self_ns=860)

    def test_waits_are_taken_out(self) -> None:
        rows = self.rows(calibrated("a", "b").events(
            0, thread(1), call(0, 9000, 0, call(1000, 8000, 1, wait(2000, 7000)))))
        self.expect(rows["a"], tracer_ns=5000, corrected_total_ns=3860, corrected_self_ns=1900)
        self.expect(rows["b"], corrected_self_ns=1960)
        self.assertIn("(5.000 us, taken out of the times)", self.tool("report").stdout)
        self.assertIn("(5.000 us, included in the times)", self.tool("report", "--raw").stdout)
        self.assertIn("a;b;[tracer] 5000", self.export("folded", "--raw"))

    def test_a_turn_of_the_reader_is_taken_out_of_a_call_that_it_held_up(self) -> None:
        trace = calibrated("a", "b").add("turn", 20000, 520000, 500000).events(
            0, thread(1), call(0, 600000, 0, call(10000, 530000, 1)))
        rows = self.rows(trace)
        self.expect(rows["a"], corrected_total_ns=79860, corrected_self_ns=79860, tracer_ns=0)
        self.expect(rows["b"], total_ns=520000, corrected_total_ns=0)

    def test_but_not_of_a_call_that_may_have_slept_through_it(self) -> None:
        trace = calibrated("a").add("turn", 20000, 520000, 500000).events(
            0, thread(1), call(0, 900000, 0))
        self.expect(self.rows(trace)["a"], corrected_total_ns=899960)

    def test_nor_for_the_time_that_the_turn_waited_for_its_file(self) -> None:
        trace = calibrated("a").add("turn", 20000, 820000, 1000).events(
            0, thread(1), call(0, 900000, 0))
        self.expect(self.rows(trace)["a"], corrected_total_ns=899960)

    def test_an_interrupted_turn_counts_at_its_ends_if_it_ran_for_so_long(self) -> None:
        for ran, left in (800000, 0), (100000, 399960):
            trace = calibrated("a", "b", "c").add("turn", 20000, 1200000, ran).events(
                0, thread(1), call(19000, 419000, 0), call(420000, 800000, 1),
                call(801000, 1201000, 2))
            rows = self.rows(trace)
            self.expect(rows["a"], corrected_total_ns=left)
            self.expect(rows["b"], corrected_total_ns=379960)
            self.expect(rows["c"], corrected_total_ns=left)

    def test_comparison(self) -> None:
        self.save(calibrated("loop").events(0, thread(1), call(0, 340, 0)))
        os.rename(self.path, f"{self.folder}/old")
        self.save(many_tiny_calls())
        self.assertIn(["1", "0", "~0.500", "~+0.200", "~0.300", "~0.000", "loop"],
                      self.table("--compare", "old"))
        row, = (row for row in self.json("report", "--compare", "old")["functions"]
                if row["name"] == "loop")
        self.expect(row["change"], total_ns=10200, corrected_total_ns=200)

    def test_a_trace_with_no_calibration_is_shown_as_measured(self) -> None:
        self.expect(self.rows(Trace("loop").events(0, thread(1), call(0, 340, 0)))["loop"],
                    corrected_total_ns=340)
        os.rename(self.path, f"{self.folder}/old")
        self.save(many_tiny_calls())
        self.assertEqual(self.table("--compare", "old")[0][2:4], ["10.540", "+10.200"])

    def test_every_view_names_the_dropped(self) -> None:
        rows = self.rows(many_tiny_calls().add("drop", 1, 15000).add("drop", 1, 30000))
        self.expect(rows["tiny"], calls_exact=False, total_exact=False, dropped_at_ns=15000)
        self.expect(rows["loop"], calls_exact=True, total_exact=True)
        self.assertEqual(self.table()[2][:2], [">100", ">~0.200"])
        self.expect(self.json("info")["dropped"][0], function="tiny", dropped_at_ns=15000)
        for view in (["report"], ["replay"], ["info"], *(
                ["export", "-o", "x", "--format", name]
                for name in ("chrome", "flamegraph", "folded", "gmon", "jsonl"))):
            done = self.tool(*view)
            self.assertIn("dropped at 15.000 us: tiny\n", done.stdout + done.stderr)

    def test_a_call_whose_exit_sled_was_unhooked_has_no_known_end(self) -> None:
        trace = calibrated("a").function(1, "b", "xray").add("drop", 1, 150)
        trace.events(0, thread(1), enter(100, 1), call(200, 300, 0), unwound(900))
        self.expect(self.rows(trace)["b"], end_lost=1, unwound=0, total_ns=0)


main()
