# SPDX-License-Identifier: GPL-2.0
"""The measuring half of 'scripts/bench --native'. Runs in the folder of the built programs."""
import json
import os
import pty
import resource
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import allocations
import arguments
import conditions
import tracers
from tracers import TARGET_CPU, TOOL, TRACE, TRACER_CPU, Cost, Job, Process, Unmeasured

REPEATS = int(os.environ.get("REPEATS", "5"))
CALLS = 5_000_000
FUNCTIONS = 10_000
SCALES = [int(scale) for scale in os.environ.get("SCALES", "1 10").split()]

Tracer = Callable[[Job], Cost]


def spread(values: Sequence[float], unit: str) -> str:
    limits = f"({min(values):.1f}-{max(values):.1f})"
    return f"{statistics.median(values):8.1f} {unit} {limits:<15}"


def row(label: str, *columns: str) -> None:
    print(f"  {label:<32}", *columns, flush=True)


def compare(cases: dict[str, tuple[Tracer, Job]]) -> None:
    """The cases take turns, so that a slow minute falls on all of them."""
    costs: dict[str, list[Cost]] = {label: [] for label in cases}
    problems: dict[str, Unmeasured] = {}
    for _ in range(REPEATS):
        for label, (tracer, job) in cases.items():
            tracers.clear_trace()
            try:
                costs[label].append(tracer(job))
            except Unmeasured as problem:
                problems[label] = problem

    floor = statistics.median(cost.elapsed_ns for cost in costs["floor"])
    for label, runs in costs.items():
        if label in problems:
            row(label, f"not measured: {problems[label]}")
            continue
        elapsed = [cost.elapsed_ns for cost in runs]
        row(label, spread(elapsed, "ns"), f"{statistics.median(elapsed) / floor:6.2f} x floor",
            f"{statistics.median(cost.cpu_ns for cost in runs):8.1f} ns on CPU",
            f"{max(cost.bytes for cost in runs):6.1f} bytes")


def calls(scale: int) -> None:
    count = CALLS * scale
    print(f"One call, of {count:,} (XRay: {count // 10:,}; uprobes: {count // 200:,})")
    compare({
        "untraced": (tracers.alone, Job("plain", count)),
        "floor": (tracers.alone, Job("floor", count)),
        "sledtrace": (tracers.sledtrace, Job("nops", count)),
        "sledtrace, nested calls": (tracers.sledtrace, Job("tree", count // 10, 10)),
        "sledtrace, half tail calls": (tracers.sledtrace, Job("tail", count // 2, 2)),
        "sledtrace, moved instructions": (tracers.moved, Job("plain", count)),
        "sledtrace, XRay sleds": (tracers.sledtrace, Job("xray", count)),
        "sledtrace, -pg": (tracers.sledtrace, Job("pg", count)),
        "uftrace": (tracers.uftrace, Job("pg", count)),
        "XRay basic": (tracers.xray_basic, Job("xray", count // 10)),
        "XRay flight recorder": (tracers.xray_flight_recorder,
                                 Job("flight-recorder", count // 10)),
        "uprobe and uretprobe": (tracers.uprobes, Job("plain", count // 200)),
    })


def threads(scale: int) -> None:
    count, cpus = CALLS * scale, tuple(tracers.CPUS[:2])
    print(f"One call, of {count:,} in each of two threads")
    compare({
        "floor": (tracers.alone, Job("floor", count, cpus=cpus)),
        "sledtrace": (tracers.sledtrace, Job("nops", count, cpus=cpus)),
        "uftrace": (tracers.uftrace, Job("pg", count, cpus=cpus)),
    })


def values(scale: int) -> None:
    count = CALLS * scale // 5
    print(f"One call with its values, of {count:,} (bpftrace: {count // 100:,}; "
          f"ltrace: {count // 500:,})")
    compare({
        "floor": (tracers.alone, Job("floor", count)),
        "an integer, sledtrace": (arguments.sledtrace, Job("integer", count)),
        "an integer, bpftrace": (arguments.bpftrace, Job("integer", count // 100)),
        "an integer, ltrace": (arguments.ltrace, Job("integer", count // 500)),
        "a literal, sledtrace": (arguments.sledtrace, Job("literal", count)),
        "a string, sledtrace": (arguments.sledtrace, Job("heap-text", count)),
        "a string, bpftrace": (arguments.bpftrace, Job("heap-text", count // 100)),
        "a string, ltrace": (arguments.ltrace, Job("heap-text", count // 500)),
    })


def heap(scale: int) -> None:
    count = CALLS * scale // 20
    print(f"One allocation and its free, of {count:,} (bpftrace: {count // 50:,}; "
          f"ltrace: {count // 500:,})")
    compare({
        "untraced": (tracers.alone, Job("allocate", count)),
        "floor": (tracers.alone, Job("floor", count)),
        "sledtrace": (allocations.sledtrace, Job("allocate", count)),
        "heaptrack": (allocations.heaptrack, Job("allocate", count)),
        "bpftrace": (allocations.bpftrace, Job("allocate", count // 50)),
        "ltrace": (allocations.ltrace, Job("allocate", count // 500)),
    })


def when(scale: int) -> None:
    count = CALLS * scale // 5
    many, few = Job("integer", count), Job("integer", count // 100)
    print(f"One call whose condition fails, of {count:,} (bpftrace: {few.calls:,}; "
          f"ltrace, which has no conditions: {count // 500:,})")
    compare({
        "floor": (tracers.alone, Job("floor", count)),
        "on an argument, sledtrace": (conditions.sledtrace("x==1"), many),
        "on an argument, bpftrace": (conditions.bpftrace("uprobe", "arg0 == 1"), few),
        "on the result, sledtrace": (conditions.sledtrace("ret==4"), many),
        "on the result, bpftrace": (conditions.bpftrace("uretprobe", "retval == 4"), few),
        "every call, ltrace": (arguments.ltrace, Job("integer", count // 500)),
    })


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def time_report(label: str, *command: str, repeats: int = REPEATS) -> float:
    """GNU time starts it, since a child of ours would count our memory as its own."""
    times, cpu_times, peaks = [], [], []
    for _ in range(repeats):
        began, used = time.monotonic(), children_cpu_ms()
        done = subprocess.run(tracers.pinned(TARGET_CPU, "time", "-f", "%M", *command), check=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        times.append((time.monotonic() - began) * 1000)
        cpu_times.append(children_cpu_ms() - used)
        peaks.append(int(done.stderr.split()[-1]))
    row(label, spread(times, "ms"), f"{statistics.median(cpu_times):8.1f} ms on CPU",
        f"{max(peaks) / 1024:6.1f} MiB at most")
    return statistics.median(cpu_times)


def report(scale: int) -> None:
    print(f"A report on {2 * CALLS * scale:,} events")
    tracers.clear_trace()
    tracers.sledtrace(Job("tree", CALLS * scale // 10, 10))
    ours = time_report("sledtrace", TOOL, "report", "-i", str(TRACE))
    tracers.clear_trace()
    tracers.uftrace(Job("tree-pg", CALLS * scale // 10, 10))
    theirs = time_report("uftrace", "uftrace", "report", "--no-pager", "-d", str(TRACE))
    row("ratio", f"{theirs / ours:8.1f}")


def time_first_screen(label: str, *command: str) -> None:
    time_report(label, "sh", "-c", '"$@" | head -n 24', "sh", *command)


def browse(texts: Sequence[bytes], *command: str) -> list[tuple[float, float, float]]:
    """The milliseconds, those on a CPU, and the peak MiB, as each of the texts comes on screen."""
    ours, theirs = pty.openpty()
    began, figures, shown = time.monotonic(), [], b""
    browser = subprocess.Popen(tracers.pinned(TARGET_CPU, *command), stdin=theirs, stdout=theirs,
                               stderr=theirs, env=os.environ | {"TERM": "vt100"})
    os.close(theirs)
    try:
        for text in texts:
            while text not in shown:
                shown += os.read(ours, 1 << 16)
            status = Path(f"/proc/{browser.pid}/status").read_text()
            cpu_clock = ~browser.pid << 3 | 2       # as clock_getcpuclockid() makes it
            figures.append(((time.monotonic() - began) * 1000, time.clock_gettime(cpu_clock) * 1000,
                            int(status.split("VmHWM:")[1].split()[0]) / 1024))
    except OSError as error:
        raise Unmeasured(f"'{' '.join(command)}' ended early: {shown[-200:]!r}") from error
    finally:
        browser.kill()
        browser.wait()
        os.close(ours)
    return figures


def time_browser(stages: dict[str, bytes], *command: str, repeats: int = REPEATS) -> None:
    runs = [browse(list(stages.values()), *command) for _ in range(repeats)]
    for label, figures in zip(stages, zip(*runs)):
        times, cpu_times, peaks = zip(*figures)
        row(label, spread(times, "ms"), f"{statistics.median(cpu_times):8.1f} ms on CPU",
            f"{max(peaks):6.1f} MiB at most")


def window(scale: int) -> None:
    """Each tool shows the millisecond in the middle of its own trace."""
    job = Job("tree", 2 * CALLS * scale // 10, 10)
    print(f"A millisecond out of {job.calls:,} calls")
    tracers.clear_trace()
    tracers.sledtrace(job)
    replay = TOOL, "replay", "-i", str(TRACE)
    info = json.loads(tracers.output_of(TOOL, "info", "--json", "-i", str(TRACE)))
    time_report("sledtrace, the window", *replay, "--time", f"{info['duration_ns'] // 2}ns+1ms")
    time_first_screen("sledtrace, replay's first screen", *replay)
    time_browser({"sledtrace, tui's first screen": b"callee",
                  "sledtrace, tui has all": b"recorded"}, TOOL, "tui", "-i", str(TRACE))
    time_report("sledtrace, a report on all", TOOL, "report", "-i", str(TRACE))

    tracers.clear_trace()
    middle = int(tracers.uftrace(Job("tree-pg", job.rounds, 10)).elapsed_ns * job.calls / 2e6)
    theirs = "uftrace", "replay", "--no-pager", "-d", str(TRACE)
    time_report("uftrace, the window", *theirs, "--time-range",
                f"{middle / 1000:.3f}s~{(middle + 1) / 1000:.3f}s", repeats=1)
    time_first_screen("uftrace, replay's first screen", *theirs)
    time_browser({"uftrace, tui's first screen": b"TOTAL TIME"}, "uftrace", "tui", "-d", str(TRACE),
                 repeats=1)


def export(scale: int) -> None:
    print(f"An export of {2 * CALLS * scale:,} events")
    tracers.clear_trace()
    tracers.sledtrace(Job("tree", CALLS * scale // 10, 10))
    for name in ("perfetto", "chrome", "flamegraph", "folded", "gmon"):
        time_report(name, TOOL, "export", "--format", name, "-i", str(TRACE), "-o", os.devnull)


def longest_pause_ms(target: Process) -> float:
    target.send_signal(signal.SIGUSR1)
    return int(target.stdout.readline() if target.stdout else "") / 1e6


def attach_once(program: str) -> dict[str, float]:
    target = tracers.start(tracers.pinned(TARGET_CPU, program))
    try:
        longest_pause_ms(target)
        time.sleep(0.1)
        figures = {"longest pause, left alone": longest_pause_ms(target)}
        began = time.monotonic()
        recorder = tracers.attach(target)
        figures["until every hook is live"] = (time.monotonic() - began) * 1000
        figures["longest pause, attaching"] = longest_pause_ms(target)
        recorder.terminate()
        recorder.communicate()
        return figures | {"longest pause, detaching": longest_pause_ms(target)}
    finally:
        target.kill()
        target.communicate()


def attach(scale: int) -> None:
    print(f"An attach to {FUNCTIONS * scale:,} functions")
    tracers.clear_trace()
    runs = [attach_once(f"./watch-{FUNCTIONS * scale}") for _ in range(REPEATS)]
    for label in runs[0]:
        row(label, spread([run[label] for run in runs], "ms"))


def main() -> None:
    parts = {part.__name__: part
             for part in (calls, threads, report, window, export, attach, values, heap, when)}
    if TARGET_CPU == TRACER_CPU:
        sys.exit("bench: this needs two CPUs, one for the program and one for its tracer")
    print(f"The median and the range of {REPEATS} runs. Load average: {os.getloadavg()[0]:.1f}")
    try:
        for name in sys.argv[1:] or parts:
            for scale in SCALES:
                print()
                parts[name](scale)
    except Unmeasured as problem:
        sys.exit(f"bench: {problem}")
    finally:
        tracers.clear_trace()


main()
