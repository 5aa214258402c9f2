#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""report --fail-if: what regresses, what passes, and the bounds that must do neither."""
import os
import struct

from annotated import MS, US, Annotated, string
from tracegen import EXITED, NO_EXIT, Case, Trace, call, enter, gap, main, thread, unwound

CAVEAT, MAX_SIZE = 36, 2


def steps(*durations: int, **options: int) -> Annotated:
    """Calls of step(), 10 ms apart, each with its last tenth in io(). idle() has no calls."""
    period = 10 * MS if len(durations) < 100 else 40 * US
    calls = (call(i * period, i * period + length, 0,
                  call(i * period + length - length // 10, i * period + length, 1))
             for i, length in enumerate(durations))
    return Annotated("step", "io", "idle", **options).events(0, thread(1), *calls)


class Thresholds(Case):
    def save_old(self, trace: Trace) -> None:
        self.save(trace)
        os.rename(self.path, f"{self.folder}/old")

    def judge(self, status: int, *limits: str, options: tuple[str, ...] = ()) -> str:
        words = [word for limit in limits for word in ("--fail-if", limit)]
        old = ("--compare", "old") if os.path.exists(f"{self.folder}/old") else ()
        return self.tool("report", *old, *words, *options, status=status).stderr

    def test_every_metric_at_its_limit_and_past_it(self) -> None:
        self.save(steps(1 * MS, 2 * MS, 6 * MS))
        for metric, figure in (("total", 9 * MS), ("self", 8100 * US), ("mean", 3 * MS),
                               ("p50", 2 * MS), ("p99", 6 * MS), ("max", 6 * MS)):
            self.assertEqual(self.judge(0, f"step:{metric}>{figure}ns"), "")
            self.judge(3, f"step:{metric}>{figure - 1}ns")
        self.judge(0, "step:calls>3", "idle:calls>0", "*: max > 0.006")
        self.assertEqual(self.judge(3, "io:calls>3", "*:max>5.5ms", "s*:calls>2"),
                         "sledtrace: step fails '*:max>5.5ms': max is 6.000 ms\n"
                         "sledtrace: step fails 's*:calls>2': calls is 3\n")

    def test_growth(self) -> None:
        self.save_old(steps(1 * MS, 2 * MS))
        self.save(steps(1 * MS, 2200 * US))
        self.judge(0, "*:p99>+10%", "step:calls>+0%", "step:max>+200us", "step:max>3ms")
        self.judge(3, "step:max>+199us")
        self.assertEqual(self.judge(3, "step:p99>+9.9%"), "sledtrace: step fails 'step:p99>+9.9%': "
                         "p99 is 2.200 ms, and was 2.000 ms (+10.0%)\n")
        found = self.json("report", "--compare", "old", "--fail-if", "io:total>+5%", status=3)
        self.assertEqual(found["fail_if"], [{"limit": "io:total>+5%", "name": "io", "old": 300 * US,
                                             "verdict": "regressed", "new": 320 * US}])

    def test_mistakes(self) -> None:
        self.save(steps(MS))
        for limit in ("step", "step:max", ":max>1", "step:min>1", "step:max>", "step:max>5x",
                      "step:max>10%", "step:max>+10%", "step:calls>1ms", "step:max>-1",
                      "step:max x>1", "step:max>=1", "step:max>99999999999999999999"):
            self.assertIn(limit, self.judge(2, limit))
        self.assertIn("no function in the trace matches 'stop'",
                      self.judge(1, "*:max>1", "stop:max>1"))
        self.assertIn("no function that was called", self.judge(1, "idle:max>1"))

    def test_a_name_with_colons_and_brackets(self) -> None:
        self.save(Trace("_ZN3BoxIiE3getEv").events(0, thread(1), call(0, MS, 0)))
        self.assertIn("Box<int>::get fails", self.judge(3, "Box<int>::get:max>1us"))

    def test_an_overload_goes_by_the_name_in_the_table(self) -> None:
        self.save(Trace("_Z5parsei", "_Z5parsePKc").events(
            0, thread(1), call(0, US, 0), call(US, MS, 1)))
        self.judge(0, "parse(int):max>2us")
        self.assertIn("parse(char const*) fails", self.judge(3, "parse(char const*):max>2us"))
        found = self.json("report", "--slowest", "2", "-f", "parse(int)")["slowest"]
        self.assertEqual([each["symbol"] for each in found], ["_Z5parsei"])

    def test_a_growth_without_its_unit_is_refused(self) -> None:
        self.save_old(steps(MS))
        self.save(steps(2 * MS))
        self.assertIn("needs its unit", self.judge(2, "step:p99>+10"))
        self.judge(0, "step:calls>+10", "step:p99>+10s")
        self.judge(3, "step:p99>+0")

    def test_functions_of_one_trace_only(self) -> None:
        self.save_old(Trace("kept", "gone", "woken", path="/old/app-1").events(
            0, thread(1), call(0, MS, 0), call(MS, 2 * MS, 1)))
        self.save(Trace("fresh", "woken", "kept").events(
            0, thread(1), call(0, MS, 0), call(MS, 2 * MS, 1), call(2 * MS, 3 * MS, 2)))
        notes = self.judge(0, "*:max>+1%")
        self.assertRegex(notes, "fresh is not judged.* new trace")
        self.assertRegex(notes, "gone is not judged.* old trace")
        for name in "fresh", "gone":
            self.assertIn("both traces", self.judge(1, f"{name}:total>+1%"))
        self.assertIn("calls is 1, and was 0\n", self.judge(3, "woken:calls>+50%"))

    def test_missing_calls_never_pass_in_either_trace(self) -> None:
        for reason, trace in (
                ("events were lost", steps(MS).events(0, gap(1))),
                ("dropped", steps(MS).add("drop", 0, 2 * MS)),
                ("flight recorder", steps(MS).flight(0, calls=7)),
                ("stopped early", steps(MS).end(MAX_SIZE)),
                ("cut off", self.save(steps(MS))[:-30])):
            self.save_old(steps(MS))
            self.save(trace)
            for metric in "calls", "total", "self", "mean", "p50", "p99", "max":
                self.assertRegex(self.judge(3, f"step:{metric}>100"), f"cannot pass.*{reason}")
            self.assertIn("max is at least 1.000 ms", self.judge(3, "step:max>1us"))
            self.assertIn("cannot pass", self.judge(3, "step:p50>1us"))
            self.save_old(trace)
            self.save(steps(MS))
            self.assertIn("its old figure is only a bound", self.judge(3, "step:total>+900%"))

    def test_filters(self) -> None:
        self.save(steps(MS).selection("--min-duration 1us"))
        self.judge(0, "step:max>2ms")
        self.assertIn("--min-duration", self.judge(3, "step:calls>5"))
        self.save_old(steps(MS).selection("--thread 17"))
        self.save(steps(MS).selection("--thread 230"))
        self.judge(0, "step:max>+1%")
        self.save(steps(MS).selection("--depth 17"))
        self.assertIn("different filters", self.judge(3, "step:max>+1%"))

    def test_a_function_that_could_not_be_hooked(self) -> None:
        caveat = struct.pack("<I", 0) + string("app") + string("too short") + string("stub")
        self.save(steps(MS).chunk(CAVEAT, caveat))
        self.assertIn("stub cannot pass 'st*:max>1': it could not", self.judge(3, "st*:max>1"))

    def test_unfinished_calls(self) -> None:
        for tail in ([enter(9 * MS, 0)], [enter(9 * MS, 0), unwound(9 * MS + 5)],
                     [enter(9 * MS, 0, NO_EXIT)]):
            self.save(steps(MS).events(0, *tail))
            for metric in "total", "self", "mean", "p99", "max":
                self.assertIn("only a bound", self.judge(3, f"step:{metric}>1"))
            self.judge(0, "step:calls>2", "step:p50>1ms", "io:max>1")
        self.save(steps(MS, MS))
        self.assertIn("window", self.judge(3, "step:max>1", options=("--time", "500us+1")))
        self.judge(0, "step:calls>1", "step:max>1ms", options=("--time", "5ms+1"))

    def test_one_open_call_among_many_cannot_move_a_percentile_far(self) -> None:
        def until(end: int) -> Trace:
            trace = steps(*[20 * US] * 200).events(0, enter(9 * MS, 0))
            return trace.alive(end, 1).end(EXITED, 0, end)

        self.save(until(9 * MS + US))
        self.judge(0, "step:p99>20us", "step:max>20us")
        self.save(until(10 * MS))
        self.assertIn("cannot pass", self.judge(3, "step:max>1"))
        self.assertIn("at least 1.000 ms", self.judge(3, "step:max>0.5ms"))

    def test_precision(self) -> None:
        self.save(steps(*range(20000, 22000)))
        self.judge(0, "step:p50>21.3us")
        self.assertIn("fails", self.judge(3, "step:p50>20.7us"))
        self.assertIn("too near", self.judge(3, "step:p50>20.999us"))
        coarse = Trace("tick", hz=1000000).events(0, thread(1), call(0, 3, 0))
        coarse.lines.insert(0, "resolution 1000000\n")
        self.save(coarse)
        self.judge(0, "tick:max>4us")
        self.assertIn("too near", self.judge(3, "tick:max>3us"))

    def test_times_are_corrected_as_in_the_table(self) -> None:
        def costly() -> Trace:
            return Trace("step").add("costs", 0, 400000, 0).events(0, thread(1), call(0, 1000, 0))

        self.save(costly())
        for options in (), ("--json",), ("--threads",):
            self.judge(0, "step:max>600ns", options=options)
        self.judge(3, "step:max>600ns", options=("--raw",))
        self.save_old(Trace("step").events(0, thread(1), call(0, 600, 0)))
        self.save(costly())
        self.assertIn("p50 is 1.000 us", self.judge(3, "step:p50>+10%"))


main()
