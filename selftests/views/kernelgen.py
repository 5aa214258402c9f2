# SPDX-License-Identifier: GPL-2.0
"""Traces with the kernel's events, as 'record --why' writes them. Times are in microseconds."""
import struct

from annotated import US, Annotated, string
from tracegen import call, enter, epoch, thread

SOURCES, EVENTS = 42, 72
BLOCKED, RUNNABLE, SYSCALL, FAULT, INTERRUPT, PRIORITY, RUN, LOST = range(8)
OPEN, EARLIER, SAMPLED, WOKEN, MAJOR, FORGOTTEN, OURS = (1 << bit for bit in range(7))
HARD, SOFT, TIMER = 1, 2, 3
WAKE, WAIT, MUTEX, PI_MUTEX, RWLOCK, JOIN = range(1, 7)
KNOWN, TRACED, TRACER = 1, 2, 4
ALL_SOURCES, HAS_SWITCHES, HAS_INTERRUPTS = 0x7f, 0x01, 0x40
SYSCALLS = "read", "futex", "nanosleep", "ioctl", "exit"
PID, NORMAL = 100, 120


class Task:
    def __init__(self, tid: int, name: str, priority: int = 0, pid: int = PID,
                 flags: int = KNOWN | TRACED) -> None:
        self.tid, self.name, self.pid, self.flags = tid, name, pid, flags
        self.priority = 99 - priority if priority else NORMAL

    def pack(self) -> bytes:
        return struct.pack("<2IhH16s4x", self.pid, self.tid, self.priority, self.flags,
                           self.name.encode())


NOBODY = Task(0, "", pid=0, flags=0)
IDLE = Task(0, "swapper/0", pid=0, flags=KNOWN)


def element(kind: int, task: Task, start: int, end: int, body: bytes = b"", text: str | None = None,
            flags: int = 0, detail: int = 0, cpu: int = 0, number: int = 0, fd: int = -1) -> bytes:
    data = body + (b"" if text is None else text.encode() + b"\0")
    data += bytes(-len(data) % 8)
    return struct.pack("<2Q2I4BhHIi", start * US, end * US, task.tid, task.pid, kind, flags, detail,
                       5 + len(data) // 8, task.priority, cpu, number, fd) + data


class Why(Annotated):
    def __init__(self, *names: str, tasks: tuple[Task, ...] = (),
                 sources: int = ALL_SOURCES) -> None:
        super().__init__(*names)
        self.chunk(SOURCES, struct.pack("<I", sources) + string("bpf") + string("") +
                   string(" ".join(SYSCALLS)))
        for task in tasks:
            self.name(task.tid, task.name)

    def kernel(self, *fields, **more) -> "Why":
        data = element(*fields, **more)
        return self.chunk(EVENTS, struct.pack("<I", len(data)) + data)

    def calls(self, task: Task, *parts: list[int]) -> "Why":
        return self.events(task.tid, thread(task.tid), epoch(0), *parts)

    def syscall(self, task: Task, start: int, end: int, name: str, file: str | None = None,
                result: int = 0, **more) -> "Why":
        return self.kernel(SYSCALL, task, start, end, struct.pack("<Qq", 0, result), file,
                           number=SYSCALLS.index(name), **more)

    def futex(self, task: Task, start: int, end: int, symbol: str | None, holder: Task = NOBODY,
              lock: int = MUTEX, address: int = 0x8000, offset: int = 0, result: int = 0,
              **more) -> "Why":
        body = struct.pack("<Qq", address, result)
        if lock != WAKE:
            body += struct.pack("<Q4I", 0, holder.tid, offset, 0, 0)
        return self.kernel(SYSCALL, task, start, end, body, symbol, detail=lock,
                           number=SYSCALLS.index("futex"), **more)

    def sleep(self, task: Task, start: int, end: int, waker: Task = NOBODY,
              interrupt: str | None = None, runs_at: int = 0, **more) -> "Why":
        self.kernel(BLOCKED, task, start, end, waker.pack(), interrupt,
                    detail=HARD if interrupt else 0, **more)
        return self.runnable(task, end, runs_at, flags=WOKEN) if runs_at else self

    def runnable(self, task: Task, start: int, end: int, by: Task | None = None, **more) -> "Why":
        self.kernel(RUNNABLE, task, start, end, (by or NOBODY).pack(), **more)
        return self.run(by, start, end, cpu=more.get("cpu", 0)) if by else self

    def run(self, task: Task, start: int, end: int, cpu: int = 0) -> "Why":
        return self.kernel(RUN, NOBODY, start, end, task.pack(), cpu=cpu)

    def fault(self, task: Task, start: int, end: int, mapping: str = "", **more) -> "Why":
        return self.kernel(FAULT, task, start, end, bytes(8), mapping, **more)


def span(start: int, end: int, function: int, *inside: list[int]) -> list[int]:
    return call(start * US, end * US, function, *inside)


def begun(start: int, function: int) -> list[int]:
    return enter(start * US, function)


RT, LOW, MID = Task(101, "rt", 80), Task(102, "low", 10), Task(103, "mid", 40)


def inversion_trace() -> Why:
    """The last of four steps waits for a lock whose holder is preempted."""
    trace = Why("step", "reload", "update", tasks=(RT, LOW, MID))
    trace.calls(RT, *(span(at, at + 12, 0, span(at + 1, at + 2, 2)) for at in (100, 200, 300)),
                span(1000, 282000, 0, span(1500, 281600, 2)))
    trace.calls(LOW, span(900, 281700, 1))
    trace.futex(RT, 1510, 281540, "cfg_lock", LOW).sleep(RT, 1520, 281520, LOW, runs_at=281530)
    trace.runnable(LOW, 11520, 261520, MID).futex(LOW, 281510, 281525, None, lock=WAKE)
    return trace.mark(300000 * US)
