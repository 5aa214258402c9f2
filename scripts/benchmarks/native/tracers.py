# SPDX-License-Identifier: GPL-2.0
"""Runs loop.c under each tracer, and checks that every call reached the file."""
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CPUS = sorted(os.sched_getaffinity(0))
TARGET_CPU, TRACER_CPU = CPUS[0], CPUS[-1]
TOOL = os.environ["SLEDTRACE"]
TRACE = Path("trace")

Process = subprocess.Popen[str]


class Unmeasured(Exception):
    """There is no honest figure, for the reason given."""


@dataclass
class Job:
    program: str
    rounds: int                     # of the loop, in each thread
    calls_per_round: int = 1
    cpus: tuple[int, ...] = (TARGET_CPU,)

    @property
    def calls(self) -> int:
        return self.rounds * self.calls_per_round * len(self.cpus)

    @property
    def command(self) -> list[str]:
        return [f"./{self.program}", str(self.rounds), *map(str, self.cpus)]


@dataclass
class Cost:
    """Of one call, in the slowest thread."""
    elapsed_ns: float
    cpu_ns: float
    bytes: float


def pinned(cpu: int, *command: str) -> list[str]:
    return ["taskset", "-c", str(cpu), *command]


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def start(command: list[str], **environment: str) -> Process:
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                               env=os.environ | environment)
    if not process.stdout or process.stdout.readline() != "ready\n":
        raise Unmeasured(f"'{' '.join(command)}' did not start")
    return process


def attach(target: Process, *options: str) -> Process:
    recorder = subprocess.Popen(
        pinned(TRACER_CPU, TOOL, "record", "-p", str(target.pid), "-o", str(TRACE), *options),
        stderr=subprocess.PIPE, text=True)
    said = ""
    for line in recorder.stderr or ():
        if line.startswith("sledtrace: tracing") and "skipped" not in line:
            return recorder
        if not line.startswith("sledtrace: hooked"):
            said += line
            recorder.terminate()
    target.kill()
    raise Unmeasured(said.partition("\n")[0])


def clear_trace() -> None:
    shutil.rmtree(TRACE, ignore_errors=True)
    TRACE.unlink(missing_ok=True)


def trace_size() -> int:
    files = TRACE.iterdir() if TRACE.is_dir() else [TRACE]
    return sum(file.stat().st_size for file in files if file.exists())


def finish(job: Job, *processes: Process) -> Cost:
    """Lets the first of the processes run the loop, and waits for all."""
    lines = processes[0].communicate("\n")[0].splitlines()
    for process in processes[1:]:
        process.communicate()
    if any(process.returncode for process in processes):
        raise Unmeasured("the program or its tracer failed")
    elapsed, cpu = (max(int(line.split()[column]) for line in lines) for column in (0, 1))
    calls = job.rounds * job.calls_per_round
    return Cost(elapsed / calls, cpu / calls, trace_size() / job.calls)


def require_calls(job: Job, recorded: int) -> None:
    if recorded != job.calls:
        raise Unmeasured(f"{recorded} of {job.calls} calls reached the file")


def alone(job: Job) -> Cost:
    return finish(job, start(job.command))


def sledtrace(job: Job, *options: str) -> Cost:
    target = start(job.command)
    cost = finish(job, target, attach(target, *options))
    report = json.loads(output_of(TOOL, "report", "--json", "-i", str(TRACE)))
    if report["lost"]:
        raise Unmeasured(f"it counted {report['lost']} of {job.calls} calls as lost")
    require_calls(job, sum(function["returned"] for function in report["functions"]))
    return cost


def moved(job: Job) -> Cost:
    return sledtrace(job, "--method", "patch", "-f", "callee")


def uprobes(job: Job) -> Cost:
    return sledtrace(job, "--method", "uprobe", "-f", "callee")


def uftrace(job: Job) -> Cost:
    cost = finish(job, start(pinned(TRACER_CPU, "uftrace", "record", "--no-libcall", "--no-event",
                                    "-d", str(TRACE), *job.command)))
    # Its events are 16 bytes each, in one file for each thread.
    require_calls(job, sum(file.stat().st_size for file in TRACE.glob("[0-9]*.dat")) // 32)
    return cost


def xray(job: Job, options: str, **environment: str) -> Cost:
    TRACE.mkdir()
    options += f" xray_logfile_base={TRACE}/"
    return finish(job, start(job.command, XRAY_OPTIONS=options, **environment))


def xray_basic(job: Job) -> Cost:
    cost = xray(job, "patch_premain=true xray_mode=xray-basic",
                XRAY_BASIC_OPTIONS="func_duration_threshold_us=0")
    # Its events are 32 bytes each.
    require_calls(job, trace_size() // 64)
    return cost


def xray_flight_recorder(job: Job) -> Cost:
    """It cannot stream, so it gets memory for every event, and writes them after the loop."""
    buffers = job.calls * 17 // 2**20 + 4
    cost = xray(job, "", FLIGHT_RECORDER=f"func_duration_threshold_us=0:buffer_size={2**20}:"
                f"buffer_max={buffers}")
    # Its events are 8 bytes each, among a few other records.
    require_calls(job, min(trace_size() // 16, job.calls))
    return cost
