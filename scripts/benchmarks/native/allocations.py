# SPDX-License-Identifier: GPL-2.0
"""Each tracer sees every malloc() and free(), and takes the stack of each malloc()."""
import json
import re
import subprocess

import arguments
import tracers
from tracers import TOOL, TRACE, TRACER_CPU, Cost, Job, Unmeasured

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def require_allocations(job: Job, recorded: int) -> None:
    """The program's own start and end make a few more."""
    if not job.calls <= recorded <= job.calls + 100:
        raise Unmeasured(f"it saw {recorded} of {job.calls} allocations")


def sledtrace(job: Job) -> Cost:
    target = tracers.start(job.command)
    cost = tracers.finish(job, target, tracers.attach(target, "--heap"))
    report = json.loads(tracers.output_of(TOOL, "report", "--leaks", "--json", "-i", str(TRACE)))
    if report["estimate"]:
        raise Unmeasured(report["estimate_reason"])
    require_allocations(job, report["heaps"][0]["allocations"])
    return cost


def heaptrack(job: Job) -> Cost:
    """Its script prints a few lines before the program's first, and its counts after the last."""
    TRACE.mkdir()
    tracer = subprocess.Popen(
        tracers.pinned(TRACER_CPU, "heaptrack", "-o", f"{TRACE}/heap", *job.command),
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    said = tracer.communicate("\n")[0]
    times = re.search(r"^(\d+) (\d+)$", said, re.MULTILINE)
    count = re.search(r"^\s*allocations:\s*(\d+)", said, re.MULTILINE)
    if not times or not count:
        raise Unmeasured("heaptrack did not run")
    require_allocations(job, int(count[1]))
    return Cost(int(times[1]) / job.calls, int(times[2]) / job.calls,
                tracers.trace_size() / job.calls)


def ltrace(job: Job) -> Cost:
    """It takes no stacks."""
    command = "ltrace", "-f", "-e", "malloc+free@MAIN", "-o", str(TRACE), *job.command
    cost = tracers.finish(job, tracers.start(tracers.pinned(TRACER_CPU, *command)))
    require_allocations(job, TRACE.read_text().count("malloc("))
    return cost


def bpftrace(job: Job) -> Cost:
    """It keeps the live blocks in maps. Its stacks need frame pointers, and so are short here."""
    target = tracers.start(job.command)
    own = f"/pid == {target.pid}/"
    cost = arguments.run_bpftrace(
        job, target,
        f"uprobe:{LIBC}:malloc {own} {{ @size[tid] = arg0; }} "
        f"uretprobe:{LIBC}:malloc {own} "
        "{ @bytes[retval] = @size[tid]; @stack[retval] = ustack; @allocations = count(); } "
        f"uprobe:{LIBC}:free {own} {{ delete(@bytes[arg0]); delete(@stack[arg0]); }} ")
    count = re.search(r"@allocations: (\d+)", TRACE.read_text())
    require_allocations(job, int(count[1]) if count else 0)
    return cost
