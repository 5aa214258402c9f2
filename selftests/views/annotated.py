# SPDX-License-Identifier: GPL-2.0
"""Traces with signatures, selections, switches and flight chunks, made from the manual alone."""
import struct

from tracegen import (KILLED, Trace, call, enter, epoch, halves, join_chunks, note, split_chunks,
                      thread)

ANNOTATIONS = SIGNATURE, SELECTION, SWITCHES, FLIGHT, STALL, ALIVE = *range(32, 36), 40, 41
VOID, SIGNED, UNSIGNED, POINTER, FLOAT, BOOL, UNREAD = range(7)
BLOCKED, PREEMPTED, AFTER_LOSS = 0, 1, 2
MARK, PLACEHOLDER = 7, 0xfeed << 48
US, MS = 1000, 1000000


def string(text):
    data = text.encode() if isinstance(text, str) else text
    return struct.pack("<I", len(data)) + data + bytes(-len(data) % 4)


def arguments(function, *values):
    return note(8, function, *(half for value in values for half in halves(value % 2**64)))


def result(function, value):
    return note(9, function, *halves(value % 2**64))


def forgotten():
    return note(10)


def double(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


class Annotated(Trace):
    """The writer puts a mark where each of these chunks belongs, which is then replaced."""

    def __init__(self, *names, **options):
        super().__init__(*names, **options)
        self.extras = {}

    def chunk(self, kind, payload):
        reading = PLACEHOLDER + len(self.extras)
        self.extras[MARK, 0, struct.pack("<Q", reading)] = kind, 0, payload
        return self.mark(reading)

    def signature(self, function, *values):
        """Each value is (kind, size, name), and the result is first."""
        parts = (struct.pack("<2I", kind, size) + string(name) + string("type")
                 for kind, size, name in values)
        return self.chunk(SIGNATURE, struct.pack("<2I", function, len(values)) + b"".join(parts))

    def selection(self, *options):
        return self.chunk(SELECTION, b"".join(map(string, options)))

    def switches(self, *switches):
        """Each is (left, returned, tid, flags)."""
        parts = (struct.pack("<2Q2I", *switch) for switch in switches)
        return self.chunk(SWITCHES, struct.pack("<I", 24) + b"".join(parts))

    def flight(self, cause, function=0, tid=0, duration=0, limit=0, complete=0, calls=0,
               tracer=None):
        flags, more = (0, b"") if tracer is None else (2, struct.pack("<Q", tracer))
        return self.chunk(FLIGHT, struct.pack("<4I4Q", cause, function, tid, flags, duration, limit,
                                              complete, calls) + more)

    def stall(self, start, end, tid=0, process=0):
        return self.chunk(STALL, struct.pack("<2Q2I", start, end, tid, process))

    def alive(self, time, *tids, process=0):
        words = process, len(tids), *tids
        return self.chunk(ALIVE, struct.pack(f"<Q{len(words)}I", time, *words))

    def write(self, path, *limit, **options):
        done = super().write(path, *limit, **options)
        with open(path, "r+b") as file:
            chunks = split_chunks(file.read())
            file.seek(0)
            file.write(join_chunks([self.extras.get(chunk, chunk) for chunk in chunks]))
            file.truncate()
        return done


def annotated_trace():
    """A flight recording of a control loop, whose second step is slow."""
    trace = Annotated("main", "step", "read_sensor", "filter", "actuate").name(7, "control")
    trace.signature(2, (SIGNED, 4, ""), (UNSIGNED, 1, "channel"), (POINTER, 4, "into"))
    trace.signature(4, (VOID, 0, ""), (FLOAT, 8, "level")).selection("--depth 3").switches()
    trace.flight(1, 1, 7, 5600 * US, 2 * MS, complete=10 * MS, calls=90000)

    def step(start, reading, filters):
        end = start + 10 * US + reading
        inside = [call(end + i * 400 * US, end + (i + 1) * 400 * US, 3) for i in range(filters)]
        done = end + filters * 400 * US
        return call(start, done + 90 * US, 1, arguments(2, 3, 0xbeef00),
                    call(start + 10 * US, end, 2, result(2, -110 if filters > 1 else 4)), *inside,
                    arguments(4, double(0.25)), call(done, done + 50 * US, 4))

    trace.events(0, thread(7), epoch(0), enter(MS, 0), forgotten(), step(10 * MS, 100 * US, 1),
                 step(20 * MS, 4300 * US, 3), enter(30 * MS, 1), arguments(2, 4, 0),
                 enter(30 * MS + 5 * US, 2))
    trace.switches((20100 * US, 24100 * US, 7, BLOCKED), (11 * MS, 19900 * US, 7, BLOCKED),
                   (24400 * US, 24500 * US, 7, PREEMPTED))
    return trace.mark(31 * MS).end(KILLED, 11, 32 * MS)


def valued_trace(count: int) -> Trace:
    """Call N has the arguments N and an address, and returns -N."""
    def step(n: int) -> list[int]:
        start, end = 1000 * n + n % 37, 1000 * n + 300 + n % 91
        return arguments(0, n, 0x55d0c0de0000 + 48 * n) + call(start, end, 0, [], result(0, -n))

    trace = Annotated("step")
    trace.signature(0, (SIGNED, 4, ""), (SIGNED, 4, "number"), (POINTER, 8, "into"))
    return trace.events(0, thread(1), *map(step, range(count)))
