# SPDX-License-Identifier: GPL-2.0
"""Each tracer is given a condition that fails for every call but the last."""
import json
from collections.abc import Callable

import arguments
import tracers
from tracers import TOOL, TRACE, Cost, Job, Unmeasured


def require_one(kept: int) -> None:
    if kept != 1:
        raise Unmeasured(f"it kept {kept} calls, and not the one")


def sledtrace(condition: str) -> Callable[[Job], Cost]:
    def measure(job: Job) -> Cost:
        target = tracers.start(job.command)
        options = "-f", "take_integer", "--when", f"take_integer:{condition}"
        cost = tracers.finish(job, target, tracers.attach(target, *options))
        report = json.loads(tracers.output_of(TOOL, "report", "--json", "-i", str(TRACE)))
        require_one(report["calls"] + report["lost"])
        return cost
    return measure


def bpftrace(probe: str, condition: str) -> Callable[[Job], Cost]:
    def measure(job: Job) -> Cost:
        target = tracers.start(job.command)
        script = (f'{probe}:./{job.program}:take_integer /pid == {target.pid} && {condition}/ '
                  '{ printf("%llu take_integer\\n", nsecs); } ')
        cost = arguments.run_bpftrace(job, target, script)
        require_one(TRACE.read_text().count("take_integer"))
        return cost
    return measure
