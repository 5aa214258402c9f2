#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Waits for the tracer, and the time of calls that are still open, to the nanosecond."""
import json

from annotated import BLOCKED, PREEMPTED, Annotated
from tracegen import EXITED, Case, call, enter, gap, main, thread, wait

LIBRARIES, MAX_SIZE, ERROR = 1, 2, 6


def loading():
    """Thread 1 waits 600 ns in dlopen. For 100 of them, thread 2 is stopped too."""
    trace = Annotated("main", "load", "spin").switches().stall(500, 600).stall(700, 720, tid=3)
    trace.events(0, thread(1), call(0, 1000, 0, call(100, 900, 1, wait(200, 800, LIBRARIES))))
    trace.events(1, thread(2), call(0, 1000, 2))
    return trace.switches((150, 180, 1, PREEMPTED), (210, 790, 1, BLOCKED), (850, 860, 1, BLOCKED),
                          (510, 650, 2, BLOCKED)).mark(1100)


def hanging(*more):
    trace = Annotated("main", "step")
    return trace.events(0, thread(1), enter(0, 0), call(10, 20, 1), enter(100, 1), *more)


class Tracer(Case):
    def test_our_time_is_neither_running_nor_waiting(self):
        rows = self.rows(loading())
        self.expect(rows["load"], total_ns=800, tracer_ns=600, self_tracer_ns=600, blocked_ns=10,
                    preempted_ns=30, waiting_ns=40, running_ns=160)
        self.expect(rows["main"], tracer_ns=600, self_tracer_ns=0, running_ns=360)
        self.expect(rows["spin"], tracer_ns=100, blocked_ns=50, running_ns=850)
        self.expect(self.json("report"), waits=2, wait_ns=700)

    def test_every_view_shows_it(self):
        self.save(loading())
        for view, words in (
                ("report", "load  (0.600 us waiting for the tracer)"),
                ("report --compare sledtrace.data", "0.600 us waiting for the tracer, was 0.600"),
                ("report", "2 waits for the tracer (0.700 us, included in the times)"),
                ("replay", "/* waited 0.600 us for the tracer to look at libraries */"),
                ("replay", "/* waited 0.100 us for the tracer to let it run */"),
                ("replay", "/* tracer 0.600 us */"),
                ("export --format folded", "main;load 200\nmain;load;[tracer] 600\n"),
                ("export --format flamegraph", "[tracer]")):
            self.assertIn(words, self.tool(*view.split()).stdout)
        events = json.loads(self.tool("export", "--format", "chrome").stdout)["traceEvents"]
        self.assertEqual([(event["name"], event["ts"]) for event in events
                          if event.get("tid") == 1 and event["name"][0] == "["],
                         [("[preempted]", 0.15), ("[preempted]", 0.18), ("[tracer]", 0.2),
                          ("[tracer]", 0.8), ("[blocked]", 0.85), ("[blocked]", 0.86)])

    def test_a_stall_may_come_before_or_after_earlier_events(self):
        first, second = (thread(1), enter(0, 0)), call(700, 800, 0)
        for trace in (Annotated("a").stall(500, 600).events(0, *first),
                      Annotated("a").events(0, *first).stall(500, 600)):
            self.expect(self.rows(trace.events(0, second))["a"], tracer_ns=100)

    def test_only_its_own_time_makes_a_call_too_slow(self):
        trace = Annotated("a").flight(1, 0, 1, 300, 200, tracer=0)
        trace.events(0, thread(1), call(0, 500, 0, wait(50, 450)), call(600, 900, 0))
        self.assertEqual(["TOO SLOW" in line for line in self.tree(trace) if line[0] != "|"],
                         [False, True])

    def test_an_open_call_lasts_while_its_thread_is_alive(self):
        rows = self.rows(hanging().alive(5000, 1).end(time=9000))
        self.expect(rows["step"], total_ns=4910, total_exact=False, max_ns=10, max_open_ns=4900)
        self.expect(rows["main"], total_ns=5000, self_ns=90)
        self.assertRegex(self.tool("report").stdout, r"0.010 us +>4.900 us .* step")
        self.assertRegex(self.tool("replay").stdout, r">4.900 us \| #0 +step")

    def test_its_switches_count_only_that_far(self):
        trace = Annotated("a").switches().events(0, thread(1), enter(100, 0)).mark(900)
        trace.switches((200, 1100, 1, BLOCKED), (1200, 1300, 1, BLOCKED)).alive(1000, 1)
        self.expect(self.rows(trace)["a"], total_ns=900, blocked_ns=800, running_ns=100)

    def test_but_not_if_its_exit_may_be_missing(self):
        for trace in (hanging().alive(5000, 2).end(EXITED), hanging().alive(50, 1).end(EXITED),
                      hanging().alive(5000, 1).end(MAX_SIZE), hanging().alive(5000, 1).end(ERROR),
                      hanging(gap(0, 1)).alive(5000, 1).end(EXITED),
                      hanging().alive(5000, 1).end(EXITED, losses=[(0, 1, 0)])):
            self.expect(self.rows(trace)["step"], total_ns=10, max_open_ns=0)


main()
