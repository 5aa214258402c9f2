#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Arguments and results, time off the CPU, flight recordings and selections."""
import json
import random

from annotated import (AFTER_LOSS, BLOCKED, BOOL, FLOAT, POINTER, PREEMPTED, SIGNED, UNREAD,
                       UNSIGNED, VOID, Annotated, annotated_trace, arguments, double, forgotten,
                       result)
from tracegen import (RETURN, Case, call, enter, gap, join_chunks, leave, main, split_chunks,
                      thread, unwound)

INT = (SIGNED, 4, "")


class Annotations(Case):
    def events(self):
        events = json.loads(self.tool("export", "--format", "chrome").stdout)["traceEvents"]
        return [event for event in events if event["ph"] in "BE"]

    def calls(self, trace):
        return [line.split("|")[1] for line in self.tree(trace)]

    def split_tree(self, trace):
        return [" ".join(line.split()) for line in self.tree(trace)]

    def test_each_kind_of_value(self):
        kinds = [((SIGNED, 1, "a"), 0x12345680, "-128", -128),
                 ((SIGNED, 8, "b"), 1 << 63, "-9223372036854775808", "-9223372036854775808"),
                 ((UNSIGNED, 2, "c"), -1, "65535", 65535),
                 ((UNSIGNED, 8, "d"), -1, "18446744073709551615", "18446744073709551615"),
                 ((POINTER, 4, "e"), 0xdead00007f00, "0x7f00", "0x7f00"),
                 ((FLOAT, 4, "f"), 0xffffffff3dcccccd, "0.1", 0.1),
                 ((FLOAT, 8, "g"), double(1 / 3), "0.3333333333333333", 1 / 3),
                 ((FLOAT, 8, "h"), double(float("inf")), "inf", "inf"),
                 ((BOOL, 1, "i"), 0x100, "false", False), ((UNREAD, 24, "j"), 5, "...", "...")]
        trace = Annotated("f").signature(0, INT, *(kind[0] for kind in kinds))
        trace.events(0, thread(1), arguments(0, *(kind[1] for kind in kinds)),
                     call(0, 9, 0, result(0, 0x7ffffffff)))
        shown = ", ".join(f"{kind[0][2]}={kind[2]}" for kind in kinds)
        self.assertEqual(self.calls(trace), [f"f({shown}) = -1;"])
        self.assertEqual([event["args"] for event in self.events()],
                         [{kind[0][2]: kind[3] for kind in kinds}, {"return": -1}])

    def test_values_of_nested_and_open_calls(self):
        trace = Annotated("f", "g").signature(0, INT, (SIGNED, 4, "n"))
        trace.signature(1, (VOID, 0, ""), INT)
        trace.events(0, thread(1), arguments(0, 2),
                     call(0, 9, 0, arguments(0, 1), call(1, 2, 0, result(0, 10)), result(0, 20)),
                     arguments(1, 7), call(10, 11, 1, result(1, 5)), arguments(0, 3), enter(12, 0))
        self.assertEqual(self.calls(trace), [
            "f(n=2) {", "  f(n=1) = 10;", "} = 20 /* f */", "g(7);", "f(n=3) {",
            "/* still open, innermost first: */", "#0  f(n=3)"])

    def test_values_that_belong_to_no_call_are_ignored(self):
        trace = Annotated("f", "g").signature(0, INT, INT).signature(1, INT, INT)
        trace.events(0, thread(1), arguments(0, 1), call(0, 1, 1, result(0, 2)), call(2, 3, 0),
                     call(4, 7, 0, result(0, 3), call(5, 6, 1)),
                     arguments(0, 4), gap(1), call(8, 9, 0, result(0, 5), gap(2)))
        self.assertNotRegex("".join(self.calls(trace)), r"=|\(\d")

    def test_values_split_at_every_word(self):
        words = thread(1) + arguments(0, *range(16)) + call(0, 9, 0, result(0, 16))
        trace = Annotated("f").signature(0, *[INT] * 17)
        for word in words:
            trace.events(0, [word])
        self.assertEqual(self.calls(trace), [f"f{tuple(range(16))} = 16;"])
        self.assertEqual(len(self.events()[0]["args"]), 16)

    def test_running_and_waiting(self):
        trace = Annotated("a", "b").switches().events(
            0, thread(1), call(100, 1000, 0, call(200, 600, 1), call(700, 800, 1)))
        trace.switches((850, 900, 1, PREEMPTED), (300, 500, 1, BLOCKED), (0, 90, 1, BLOCKED),
                       (700, 800, 2, BLOCKED))
        self.assertEqual(self.split_tree(trace), [
            "|a() {", "0.400 us 0.200 us 0.200 us| b(); /* blocked */",
            "0.100 us 0.100 us 0.000 us| b();",
            "0.900 us 0.650 us 0.250 us|} /* a */ /* blocked 0.200 us, preempted 0.050 us */"])
        self.expect(self.rows(trace)["a"], running_ns=650, waiting_ns=250, blocked_ns=200,
                    preempted_ns=50, self_waiting_ns=50, switches_complete=True)
        self.assertRegex(self.tool("report").stdout,
                         r"running +waiting.*\n.* 0.650 us +0.250 us  a")
        self.assertEqual([(e["name"], e["ts"]) for e in self.events() if "cat" in e],
                         [("[blocked]", 0.3), ("[blocked]", 0.5), ("[preempted]", 0.85),
                          ("[preempted]", 0.9)])
        self.assertEqual(self.events()[-1]["args"],
                         {"running ns": 650, "blocked ns": 200, "preempted ns": 50})

    def test_no_switches_no_columns(self):
        self.save(Annotated("a").events(0, thread(1), call(0, 9, 0)))
        for view in (["replay"], ["report"], ["report", "--json"]):
            self.assertNotIn("running", self.tool(*view).stdout)
        self.assertIn("--off-cpu", self.tool("report", "-s", "waiting", status=1).stderr)

    def test_waiting_matches_a_count_of_every_tick(self):
        """Switches come shuffled, and overlap events as two clocks make them."""
        for seed in range(20):
            rng = random.Random(seed)
            edges = sorted(rng.sample(range(1000), 40))
            switches = [(*edges[i:i + 2], 1, rng.randrange(2)) for i in range(0, 40, 2)]
            times = sorted(rng.sample(range(1000), 30))
            spans = [(times[i], times[-1 - i]) for i in range(15)]
            trace = Annotated(*map(str, range(15))).switches()
            trace.switches(*rng.sample(switches, 20)).events(
                0, thread(1), *(enter(times[i], i) for i in range(15)), *map(leave, times[15:]))
            rows = self.rows(trace.mark(300).mark(700))
            for number, (start, end) in enumerate(spans):
                ticks = [flags for left, back, _, flags in switches for tick in range(left, back)
                         if start <= tick < end]
                self.expect(rows[str(number)], blocked_ns=ticks.count(BLOCKED),
                            preempted_ns=ticks.count(PREEMPTED))

    def test_a_wait_that_outlasts_marks(self):
        trace = Annotated("a").switches().events(0, thread(1), enter(10, 0)).mark(100).mark(200)
        trace.events(0, leave(260)).switches((20, 250, 1, BLOCKED)).mark(300)
        self.expect(self.rows(trace)["a"], total_ns=250, blocked_ns=230)

    def test_switches_reach_handlers_uprobes_and_recursion_once(self):
        trace = Annotated("a", "handler").function(2, "probed", "uprobe").switches()
        trace.switches((40, 50, 1, PREEMPTED), (72, 75, 1, BLOCKED))
        trace.events(0, thread(1), call(0, 100, 0, call(10, 90, 0))).probe(70, 2, 8)
        rows = self.rows(trace.probe(80, RETURN, 8).events(1, thread(1, 1), call(30, 60, 1)))
        self.assertEqual({name: row["waiting_ns"] for name, row in rows.items()},
                         {"a": 13, "handler": 10, "probed": 3})

    def test_waiting_after_a_jump_is_the_callers(self):
        trace = Annotated("a", "b").switches((30, 40, 1, BLOCKED))
        rows = self.rows(trace.events(0, thread(1), call(0, 100, 0, enter(10, 1), unwound(50))))
        self.expect(rows["a"], waiting_ns=10, self_waiting_ns=0)
        self.expect(rows["b"], waiting_ns=0)

    def test_a_call_with_no_known_end_encloses_its_waits(self):
        waits = (20, 30, 1, BLOCKED), (40, 50, 1, BLOCKED), (60, 70, 1, BLOCKED)
        for ending in ([], [unwound(80)]):
            self.save(Annotated("a").switches(*waits).events(0, thread(1), enter(10, 0), *ending))
            events = self.events()
            times = [event["ts"] for event in events]
            self.assertEqual(times, sorted(set(times)))
            self.assertEqual([event["name"] for event in (*events[:2], events[-1])],
                             ["a", "[blocked]", "a"])

    def test_lost_switches_make_bounds(self):
        trace = Annotated("a").switches().events(0, thread(1), call(0, 100, 0)).mark(150)
        trace.events(1, thread(2), call(0, 100, 0)).switches((200, 200, 0, AFTER_LOSS))
        self.assertEqual(self.split_tree(trace), ["0.100 us <0.100 us|a();"] * 2)
        self.expect(self.rows(trace)["a"], switches_complete=False)
        self.assertIn("switches were lost", self.tool("report").stdout)
        self.assertTrue(self.json("info")["switches_lost"])

    def test_a_cut_trace_may_lack_its_last_switches(self):
        trace = Annotated("a", "b").switches().events(0, thread(1), call(0, 10, 0), call(30, 40, 1))
        rows = self.rows(join_chunks(split_chunks(self.save(trace.mark(20)))[:-1]))
        self.expect(rows["a"], switches_complete=True)
        self.expect(rows["b"], switches_complete=False, self_exact=True)

    def test_forgotten_time_is_nobodys(self):
        trace = Annotated("a", "b", "c").flight(2, calls=5).events(
            0, thread(1), enter(0, 0), enter(100, 1), forgotten(), call(500, 600, 2), leave(650),
            leave(670))
        rows = self.rows(trace)
        self.expect(rows["a"], total_ns=670, total_exact=True, self_ns=20, self_exact=False)
        self.expect(rows["b"], total_ns=550, total_exact=True, self_ns=50, self_exact=False)
        self.expect(rows["c"], self_ns=100, self_exact=True)
        self.expect(self.json("report"), lost=0, gaps=0)

    def test_kept_calls_have_their_switches(self):
        trace = Annotated("a", "b").switches().flight(0, complete=50)
        rows = self.rows(trace.events(0, thread(1), call(40, 60, 0), call(70, 80, 1)))
        self.assertEqual([rows[name]["switches_complete"] for name in "ab"], [True, True])

    def test_one_command_explains_the_slow_call(self):
        self.save(annotated_trace())
        lines = [" ".join(line.split())
                 for line in self.tool("replay", "--min-duration", "1ms").stdout.splitlines()]
        start = lines.index("| step() {")
        self.assertEqual(lines[start + 1:start + 4], [
            "4.300 ms 300.000 us 4.000 ms | read_sensor(channel=3, into=0xbeef00) = -110; "
            "/* blocked */",
            "1.200 ms 1.100 ms 100.000 us | filter(); /* sum of 3 shorter calls */ /* preempted */",
            "5.600 ms 1.500 ms 4.100 ms | } /* step */ /* blocked 4.000 ms, preempted 100.000 us */"
            " /* TOO SLOW: the limit is 2.000 ms */"])
        self.assertEqual(self.tool("replay").stdout.count("TOO SLOW"), 1)

    def test_every_view_names_the_selection_and_the_cause(self):
        self.save(annotated_trace())
        exports = (["export", "-o", "x", "--format", name]
                   for name in ("chrome", "folded", "gmon", "flamegraph"))
        for view in (["replay"], ["report"], ["info"], ["report", "--compare", self.path],
                     *exports):
            done = self.tool(*view)
            for words in ("with --depth 3;", "step took 5.600 ms in thread 7 (limit 2.000 ms)"):
                self.assertIn(words, done.stderr if view[0] == "export" else done.stdout)
        self.assertIn("--depth 3", self.tool("export", "--format", "flamegraph").stdout)
        self.expect(self.json("report"), selection=["--depth 3"], flight=dict(
            cause="slow_call", forgotten=90000, complete_from_ns=10000000, function="step", tid=7,
            duration_ns=5600000, limit_ns=2000000))

    def test_the_cause_tells_interruptions_apart(self):
        for cause, words in enumerate(("was interrupted", "ended at a slow call",
                                       "went on after this file was written")):
            self.save(Annotated("a").flight(cause).events(0, thread(1), call(0, 9, 0)).end(0))
            for view in ("replay", "report", "info"):
                self.assertIn(f" the recording {words}\n", self.tool(view).stdout)
            self.expect(self.json("info"), end="interrupted")

    def test_names_of_arguments_and_selections_stay_text(self):
        name, shown = b'"<\x1b\n\xff', '"<\\x1b\\x0a\\xff'
        trace = Annotated("f").signature(0, INT, (SIGNED, 4, name)).selection(name)
        trace.events(0, thread(1), arguments(0, 1), call(0, 1, 0))
        self.assertEqual(self.calls(trace), [f"f({shown}=1);"])
        self.assertEqual(self.events()[0]["args"], {shown: 1})
        self.assertEqual(self.json("info")["selection"], [shown])
        self.assertIn(shown, self.tool("info").stdout)
        self.assertIn(shown, self.tool("export", "--format", "folded").stderr)


main()
