# SPDX-License-Identifier: GPL-2.0
"""Each tracer writes the argument and the result of every call, with their times, to a file."""
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import tracers
from tracers import TOOL, TRACE, TRACER_CPU, Cost, Job, Process, Unmeasured

TEXT = "sensors/kitchen/temperature"


def function_of(job: Job) -> str:
    return "take_integer" if job.program == "integer" else "take_text"


def require_values(job: Job, text: str) -> None:
    wanted = "take_integer" if job.program == "integer" else TEXT
    tracers.require_calls(job, text.count(wanted))


def sledtrace(job: Job) -> Cost:
    cost = tracers.sledtrace(job, "-f", function_of(job), "--args", function_of(job))
    last = tracers.output_of(TOOL, "replay", "--last", "1", "-i", str(TRACE))
    if ("(x=1) = 4" if job.program == "integer" else TEXT) not in last:
        raise Unmeasured("its last call lacks the value")
    return cost


def ltrace(job: Job) -> Cost:
    Path("prototypes.conf").write_text("int take_integer(int);\nint take_text(string);\n")
    command = "ltrace", "-f", "-L", "-T", "-F", "prototypes.conf", "-x", function_of(job)
    cost = tracers.finish(job, tracers.start(
        tracers.pinned(TRACER_CPU, *command, "-o", str(TRACE), *job.command)))
    require_values(job, TRACE.read_text())
    return cost


def run_bpftrace(job: Job, target: Process, script: str) -> Cost:
    script += 'interval:ms:100 { if (!@ready) { @ready = 1; system("echo ready >&2"); } }'
    # It needs tracefs, which a machine need not have mounted.
    mounted = 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null; exec "$@"'
    tracer = subprocess.Popen(
        tracers.pinned(TRACER_CPU, "unshare", "-m", "sh", "-c", mounted, "sh",
                       "bpftrace", "--unsafe", "-o", str(TRACE), "-e", script),
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
        env=os.environ | {"BPFTRACE_PERF_RB_PAGES": "2048"})
    try:
        if "ready\n" not in (tracer.stderr or ()):
            target.kill()
            raise Unmeasured("bpftrace did not start; it needs root")
        cost = tracers.finish(job, target)
        # It does not take the last events from its buffers when it is interrupted.
        time.sleep(1)
    finally:
        # It can miss a signal, and would then go on for good.
        while tracer.poll() is None:
            tracer.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                tracer.communicate(timeout=2)
    return cost


def bpftrace(job: Job) -> Cost:
    target = tracers.start(job.command)
    place = f"./{job.program}:{function_of(job)} /pid == {target.pid}/"
    form, value = ("%d", "arg0") if job.program == "integer" else ("%s", "str(arg0)")
    script = (f'uprobe:{place} {{ printf("%llu {function_of(job)} {form}\\n", nsecs, {value}); }} '
              f'uretprobe:{place} {{ printf("%llu %d\\n", nsecs, retval); }} ')
    cost = run_bpftrace(job, target, script)
    require_values(job, TRACE.read_text())
    return cost
