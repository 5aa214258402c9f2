#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""explain, and the kernel's events in the other views, on traces whose every time is known."""
import random
from typing import Any

from annotated import MS, US, Annotated, annotated_trace, arguments
from kernelgen import (ALL_SOURCES, FORGOTTEN, HARD, HAS_INTERRUPTS, HAS_SWITCHES, IDLE, INTERRUPT,
                       JOIN, KNOWN, LOST, LOW, MAJOR, MID, NOBODY, OPEN, OURS, PI_MUTEX, PRIORITY,
                       RT, SAMPLED, TRACER, WAIT, WAKE, WOKEN, Task, Why, begun, inversion_trace,
                       span)
from tracegen import EXITED, Case, epoch, main, thread, wait

HOG = Task(900, "hog", 90, pid=900, flags=KNOWN)
MAX_SIZE = 2
RECORDER = Task(901, "sledtrace", pid=901, flags=KNOWN | TRACER)


def one_step(*inside: list[int], **options: Any) -> Why:
    """A call from 1 ms to 11 ms."""
    trace = Why("step", "helper", "other", tasks=(RT, LOW, MID), **options)
    return trace.calls(RT, span(1000, 11000, 0, *inside))


class Explained(Case):
    def explain(self, trace: Annotated | None, *options: str) -> dict[str, Any]:
        if trace:
            self.save(trace)
        found = self.json("explain", *options)
        times = [cause["ns"] for cause in found["causes"]]
        self.assertEqual(sum(times), found["duration_ns"])
        self.assertEqual(times, sorted(times, reverse=True))
        self.text = self.tool("explain", *options).stdout
        return found

    def causes(self, trace: Annotated, *options: str) -> list[dict[str, Any]]:
        return self.explain(trace, *options)["causes"]

    def expect_times(self, causes: list[dict[str, Any]], *wanted: tuple[str, int]) -> None:
        self.assertEqual([(cause["kind"], cause["ns"] / US) for cause in causes], list(wanted))


class Causes(Explained):
    def test_an_inversion(self) -> None:
        found = self.explain(inversion_trace())
        self.expect(found, function="step", tid=101, duration_ns=281 * MS, median_ns=12 * US)
        self.expect(found["causes"][0], kind="lock", ns=280030 * US, symbol="cfg_lock",
                    thread="low", held=True, inversion=True, asleep_ns=280 * MS, wakeup_ns=10 * US)
        self.assertEqual(self.text.split("\n#")[0].splitlines(), [
            "step took 281.000 ms in thread 'rt' (priority 80); its median is 12.000 us",
            " 280.030 ms  update() waited for the lock cfg_lock, held by 'low' (priority 10) "
            "in reload()",
            "             250.000 ms of that, 'low' was preempted by 'mid' (priority 40): "
            "priority inversion",
            "              29.990 ms of that, 'low' was running",
            "             280.000 ms of that asleep, and 10.000 us from wake-up to running",
            " 970.000 us  running",
            "",
            "compared with 3 other calls:",
            " 280.100 ms  in update(); usually 1.000 us",
            " 280.030 ms  waiting for the lock cfg_lock; never in the others"])

    def test_a_preempter_that_outranks_the_waiter_is_no_inversion(self) -> None:
        trace = one_step().futex(RT, 2000, 10000, "lock", LOW).sleep(RT, 2000, 10000, LOW)
        lock = self.causes(trace.runnable(LOW, 2000, 9000, HOG))[0]
        self.assertNotIn("inversion", lock)
        self.expect(lock["parts"][0], of="low", kind="preempted", thread="hog", pid=900, ns=7 * MS)

    def test_a_chain_is_followed_to_its_end(self) -> None:
        trace = one_step().futex(RT, 2000, 10000, "outer", LOW).sleep(RT, 2000, 10000, LOW)
        trace.futex(LOW, 500, 9000, "inner", MID, address=0x9000).sleep(LOW, 500, 9000, MID)
        trace.syscall(MID, 100, 8000, "read", "/dev/ttyS0", fd=3).sleep(MID, 100, 8000, HOG, "uart")
        parts = self.causes(trace)[0]["parts"]
        self.expect(parts[0], level=1, of="low", symbol="inner", thread="mid", ns=7 * MS)
        self.expect(parts[1], level=2, of="mid", file="/dev/ttyS0", interrupt="uart", ns=6 * MS)
        self.assertNotIn("hog", self.text)

    def test_inheritance_is_told_apart_from_the_priority(self) -> None:
        boosted = Task(LOW.tid, "low", 80)
        trace = one_step().futex(RT, 2000, 10000, "lock", LOW, PI_MUTEX)
        trace.sleep(RT, 2010, 9990, boosted).kernel(PRIORITY, boosted, 2005, 2005, RT.pack())
        trace.kernel(PRIORITY, LOW, 9995, 9995, NOBODY.pack())
        self.expect(self.causes(trace)[0], priority=10, inherited_priority=80, lock="pi_mutex")

    def test_only_a_known_holder_is_called_so(self) -> None:
        trace = one_step().futex(RT, 2000, 10000, "ready", lock=WAIT, offset=40)
        self.assertNotIn("held", self.causes(trace.sleep(RT, 2000, 10000, LOW))[0])
        self.assertIn("waited for ready, woken by 'low'", self.text)
        trace = one_step().futex(RT, 2000, 10000, None, MID).sleep(RT, 2000, 10000, LOW)
        self.assertNotIn("symbol", self.causes(trace)[0])
        self.assertIn("the lock at 0x8000, held at first by 'mid', woken by 'low'", self.text)

    def test_a_wait_that_times_out_goes_to_the_holder(self) -> None:
        trace = one_step().futex(RT, 2000, 10000, "_ZN3app5stateE", LOW, offset=64, result=-110)
        trace.sleep(RT, 2000, 10000, HOG, "timer").syscall(LOW, 0, 20000, "nanosleep")
        lock = self.causes(trace)[0]
        self.expect(lock, symbol="app::state", offset=64, thread="low", held=True)
        self.expect(lock["parts"][0], syscall="nanosleep")
        self.assertIn("app::state+0x40, held by 'low'; the wait timed out", self.text)

    def test_a_sleep_is_apart_from_the_delay_after_it(self) -> None:
        trace = one_step().syscall(RT, 1000, 11000, "nanosleep")
        trace.sleep(RT, 1000, 7000, HOG, "timer", runs_at=11000).run(IDLE, 7000, 7500)
        causes = self.causes(trace.run(HOG, 7500, 10000).run(MID, 7000, 11000, cpu=1)
                             .run(RECORDER, 10000, 11000))
        self.expect_times(causes, ("syscall", 6500), ("preempted", 2500), ("tracer", 1000))
        self.expect(causes[0], asleep_ns=6 * MS, wakeup_ns=500 * US, interrupt="timer")
        self.assertNotIn("thread", causes[0])
        self.expect(causes[1], thread="hog", after_wakeup=True)

    def test_a_quick_switch_is_no_preemption(self) -> None:
        trace = one_step().syscall(RT, 1000, 11000, "read")
        trace.sleep(RT, 1000, 10700, LOW, runs_at=11000)
        causes = self.causes(trace.run(LOW, 10700, 11000))
        self.expect_times(causes, ("syscall", 10000))
        self.expect(causes[0], wakeup_ns=300 * US)

    def test_faults_go_by_kind_and_mapping(self) -> None:
        trace = one_step().fault(RT, 2000, 7000, "/lib/big.so", flags=MAJOR)
        trace.sleep(RT, 2100, 6900, IDLE, "mmc0").fault(RT, 7000, 7400).fault(RT, 8000, 8400)
        causes = self.causes(trace.fault(RT, 9000, 9100, flags=OURS))
        self.expect_times(causes, ("fault", 5000), ("running", 4100), ("fault", 800),
                          ("tracer", 100))
        self.expect(causes[0], major=True, mapping="/lib/big.so", interrupt="mmc0")
        self.expect(causes[2], major=False, mapping="", count=2)

    def test_running_goes_by_callee_and_interrupt(self) -> None:
        trace = one_step(span(2000, 9000, 1), span(9000, 10000, 2)).runnable(RT, 3000, 4000, HOG)
        causes = self.causes(trace.kernel(INTERRUPT, RT, 5000, 5700, text="eth0", detail=HARD))
        self.expect_times(causes, ("running", 9000), ("preempted", 1000))
        self.assertEqual([(part.get("interrupt") or part["function"], part["ns"] // US)
                          for part in causes[0]["parts"]],
                         [("helper", 6000), ("step", 2000), ("other", 1000), ("eth0", 700)])

    def test_preempters_of_one_name_count_together(self) -> None:
        trace = one_step().runnable(RT, 2000, 5000, HOG).runnable(RT, 5000, 6000, MID)
        causes = self.causes(trace.runnable(RT, 6000, 9000, Task(902, "hog", 90, 902, KNOWN)))
        self.expect_times(causes, ("preempted", 6000), ("running", 3000), ("preempted", 1000))
        self.expect(causes[0], thread="hog", namesakes=True)

    def test_a_thread_that_keeps_its_cpu_has_a_priority(self) -> None:
        self.expect(self.explain(one_step().kernel(INTERRUPT, RT, 2000, 2010, detail=HARD)),
                    priority=80)

    def test_a_median_of_chosen_calls_is_not_the_functions(self) -> None:
        for option in "--min-duration 5us", "--when step:arg1>0":
            self.expect(self.explain(inversion_trace().selection(option)), others_filtered=True)
            self.assertIn("; the median of the calls that were kept is 12.000 us", self.text)

    def test_a_healthy_call_has_only_run(self) -> None:
        trace = one_step().syscall(RT, 0, 900, "nanosleep").runnable(LOW, 2000, 9000, HOG)
        self.expect_times(self.causes(trace), ("running", 10000))

    def test_a_wait_for_the_reader_is_the_tracers(self) -> None:
        trace = one_step(wait(2 * MS, 9 * MS)).syscall(RT, 2010, 8990, "ioctl")
        self.expect_times(self.causes(trace.sleep(RT, 2020, 8980, RECORDER)),
                          ("tracer", 7000), ("running", 3000))

    def test_names_stay_text(self) -> None:
        self.causes(one_step().syscall(RT, 2000, 10000, "read", "/a\n\x1b[2J"))
        self.assertIn("read on /a\\x0a\\x1b[2J", self.text)


class Unknowns(Explained):
    def test_lost_events_are_not_running(self) -> None:
        for flags in 0, FORGOTTEN:
            trace = one_step().syscall(RT, 1000, 2000, "read")
            found = self.explain(trace.kernel(LOST, NOBODY, 8000, 9000, flags=flags))
            self.expect_times(found["causes"], ("unknown", 7000), ("running", 2000),
                              ("syscall", 1000))
            self.assertTrue(found["kernel_events_lost"])
            self.assertEqual(self.json("report")["functions"][0]["switches_complete"], bool(flags))

    def test_a_waker_may_have_been_interrupted(self) -> None:
        trace = one_step(sources=ALL_SOURCES & ~HAS_INTERRUPTS)
        trace.syscall(RT, 2000, 10000, "nanosleep")
        self.assertNotIn("thread", self.causes(trace.sleep(RT, 2000, 10000, LOW))[0])
        self.assertIn("'low' (priority 10) or by an interrupt", self.text)

    def test_samples_leave_the_rest_unknown(self) -> None:
        trace = one_step(sources=ALL_SOURCES & ~HAS_SWITCHES)
        self.expect_times(self.causes(trace.syscall(RT, 2000, 10000, "read", flags=SAMPLED)),
                          ("syscall", 8000), ("unknown", 2000))

    def test_a_waker_did_not_run_before_it_began(self) -> None:
        trace = one_step().futex(RT, 2000, 10000, None, LOW, JOIN).sleep(RT, 2000, 10000, LOW)
        parts = self.causes(trace.runnable(LOW, 8000, 8100, flags=WOKEN))[0]["parts"]
        self.expect(parts[0], kind="unknown", ns=6 * MS)

    def test_without_why(self) -> None:
        trace = Annotated("step", "helper").events(0, thread(7), epoch(0),
                                                   span(1000, 11000, 0, span(2000, 9000, 1)))
        causes = self.causes(trace)
        self.expect_times(causes, ("unknown", 10000))
        self.expect(causes[0]["parts"][0], function="helper", ns=7 * MS)
        self.assertIn("--why", self.text)

    def test_with_off_cpu(self) -> None:
        causes = self.causes(annotated_trace())
        self.expect_times(causes, ("unknown", 4000), ("running", 1500), ("preempted", 100))
        self.expect(causes[0], reason="asleep", function="read_sensor")


def hung_trace(*calls: list[int], released: bool = False) -> Why:
    """'rt' waits for 'low', which has been in a deadlock with 'mid' since before any call."""
    trace = Why("step", tasks=(RT, LOW, MID)).calls(RT, *calls)
    for task, start, symbol, holder, address in ((RT, 5100, "a", LOW, 8), (LOW, 1000, "b", MID, 16),
                                                 (MID, 2000, "a", LOW, 8)):
        trace.futex(task, start, 21000, symbol, holder, address=address, flags=OPEN)
        trace.sleep(task, start, 21000, flags=OPEN)
    if released:
        trace.futex(MID, 1500, 1510, None, lock=WAKE, address=16)
    return trace.alive(20 * MS, RT.tid).mark(21 * MS)


class Hangs(Explained):
    def test_a_deadlock_is_named(self) -> None:
        found = self.explain(hung_trace(begun(5000, 0)))
        self.expect(found, end="open", duration_ns=15 * MS)
        self.expect(found["causes"][0], symbol="a", thread="low", held=True, ongoing=True)
        self.assertEqual([(each["thread"], each["symbol"], each["holder"])
                          for each in found["deadlock"]],
                         [("low", "b", "mid"), ("mid", "a", "low")])
        self.assertIn("deadlock:\n  'low' waits for the lock b, held by 'mid'\n", self.text)

    def test_a_deadlock_is_named_without_its_calls(self) -> None:
        for calls in [], [span(3000, 4000, 0)]:
            self.save(hung_trace(*calls))
            self.assertEqual([each["thread"] for each in self.json("explain")["deadlock"]],
                             ["low", "mid"])
            self.assertIn("deadlock:", self.tool("explain").stdout)

    def test_a_lock_that_has_changed_hands_makes_no_deadlock(self) -> None:
        self.assertNotIn("deadlock", self.explain(hung_trace(begun(5000, 0), released=True)))
        self.assertIn("'low' waits for the lock b, whose holder is unknown", self.text)


class Choices(Explained):
    def test_the_trigger_comes_before_the_slowest(self) -> None:
        self.expect(self.explain(annotated_trace()), function="step", duration_ns=5600 * US)
        self.expect(self.explain(None, "-f", "read_*"), duration_ns=4300 * US)

    def test_options_narrow_the_choice(self) -> None:
        self.expect(self.explain(inversion_trace(), "--thread", "102"), function="reload")
        self.expect(self.explain(None, "-f", "up*"), function="update", duration_ns=280100 * US)
        self.expect(self.explain(None, "--time", "190us+50us"), start_ns=200 * US, other_calls=3)
        window = self.explain(None, "-f", "update")["time"]
        self.expect(self.explain(None, "--time", window), function="update", end="returned")
        self.assertIn("no timed call of thread 7 in the trace matches 'x'",
                      self.tool("explain", "-f", "x", "--thread", "7", status=1).stderr)

    def test_a_window_has_its_part_of_a_call(self) -> None:
        found = self.explain(inversion_trace(), "-f", "step", "--time", "20ms+10ms")
        self.expect(found, end="clipped", duration_ns=10 * MS, differences=[])
        self.expect(found["causes"][0], symbol="cfg_lock", inversion=True)

    def test_a_cut_to_one_thread_keeps_what_the_holder_did(self) -> None:
        self.save(inversion_trace())
        self.tool("cut", "-o", "part", "--thread", str(RT.tid))
        self.assertRegex(self.tool("explain", "-i", "part").stdout,
                         "250.000 ms of that, 'low' was preempted by 'mid'.*inversion")
        self.assertNotIn("reload", self.tool("report", "-i", "part").stdout)

    def test_a_pipe_and_a_cut_give_the_same(self) -> None:
        data = self.save(inversion_trace())
        whole = self.json("explain")
        self.assertEqual(self.json("explain", "-i", "-", input=data), whole)
        self.tool("cut", "-o", "part", "--time", whole["time"])
        self.assertEqual(self.json("explain", "-i", "part")["causes"], whole["causes"])
        self.assertIn("is not a trace",
                      self.tool("explain", "-i", "-", input=b"x" * 99, status=1).stderr)


class OtherViews(Case):
    def test_replay_has_the_events_inside_the_call(self) -> None:
        self.save(inversion_trace())
        lines = [" ".join(line.split()) for line in
                 self.tool("replay", "--thread", "101").stdout.splitlines()]
        first = lines.index("280.030 ms | /* wait for the lock cfg_lock, held by 'low' */")
        self.assertEqual(lines[first - 1], "| update() {")
        self.assertEqual(lines[first + 1:first + 3],
                         ["280.000 ms | /* asleep, woken by 'low' (priority 10) */",
                          "10.000 us | /* woken, and waiting for a CPU */"])

    def test_replay_sums_small_faults(self) -> None:
        trace = one_step(span(9000, 10000, 1))
        for start in range(2000, 8000, 1000):
            trace.fault(RT, start, start + 500)
        self.save(trace)
        for options in (), ("--min-duration", "1ms"):
            self.assertRegex(self.tool("replay", *options).stdout,
                             r"3.000 ms +\|   /\* minor page fault in anonymous memory, 6 times"
                             r" \*/\n.*helper")

    def test_report_splits_waiting(self) -> None:
        trace = one_step(span(1500, 5000, 1)).futex(RT, 2000, 4000, "lock")
        trace.sleep(RT, 2000, 3500, LOW, runs_at=4000).syscall(RT, 6000, 9000, "read")
        trace.sleep(RT, 6000, 7000).fault(RT, 7100, 8000, flags=MAJOR).sleep(RT, 7200, 7900)
        rows = self.rows(trace.runnable(RT, 9000, 9300, HOG).sleep(RT, 9500, 9600))
        self.assertEqual({key: ns // US for key, ns in rows["step"]["waiting_by_cause"].items()},
                         dict(lock_ns=1500, syscall_ns=1000, fault_ns=700, wakeup_ns=500,
                              unknown_ns=100, preempted_ns=300))
        for options in (), ("--threads",), ("--callers", "helper"):
            self.assertIn("(waiting: locks 1.500 ms, after wake-ups 500.000 us)",
                          self.tool("report", *options).stdout)


class ShortCut(Case):
    """Runs of calls go past the general code. With empty notes between them, there is no run."""

    @staticmethod
    def busy(between: list[int], reason: int) -> Why:
        trace, dice = Why("step", "helper", "other", tasks=(RT, LOW)), random.Random(1)
        words = begun(10, 0)
        for at in range(100, 40000, 100):
            leaves = (span(at + i, at + i + dice.randrange(9), 2, between) + between
                      for i in range(10, 90, 10))
            words += span(at, at + 95, 1, *leaves)
            start = at + dice.randrange(95)
            if at % 700 == 0:
                trace.syscall(RT, start, start + 3, "read").sleep(RT, start + 1, start + 2, LOW)
            elif at % 1100 == 0:
                trace.runnable(RT, start, start + 4, HOG)
            elif at % 1300 == 0:
                trace.fault(RT, start, start + 1)
            if at % 9000 == 0:
                trace.events(RT.tid, thread(RT.tid) + epoch(0) if at == 9000 else [], words)
                trace.mark((at - 450) * US)
                words = []
        return trace.events(RT.tid, words).end(reason)

    def test_no_view_can_tell(self) -> None:
        views = (("report", "--json"), ("replay",), ("explain", "--json", "-f", "helper"),
                 ("replay", "--time", "8.55ms+11ms"), ("export", "--format", "chrome"))
        for reason in EXITED, MAX_SIZE:
            shown = []
            for between in [], arguments(2):
                self.save(self.busy(between, reason))
                shown.append([self.tool(*view).stdout for view in views])
            self.assertIn("system call read", shown[0][1])
            self.assertTrue(shown[0] == shown[1])


if __name__ == "__main__":
    main()
