#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""
Seeded changes to a trace, behind good checksums, read under ASan and UBSan.
FUZZ_SEED and FUZZ_SCALE make it another run, or a longer one.
"""
import json
import os
import pathlib
import pty
import random
import select
import struct
import subprocess

from annotated import ANNOTATIONS, Annotated, annotated_trace, arguments, forgotten, result
from kernelgen import LOW, MID, NOBODY, RT, Why, begun, span
from longtrace import long_trace
from tracegen import (HERE, NO_EXIT, RETURN, TAIL_CALL, Case, busy_trace, enter, family_trace, gap,
                      join_chunks, leave, main, split_chunks, thread, unwound, wait)

SANITIZED = os.path.join(HERE, "sledtrace-sanitized")
ROUNDS = 340 * int(os.environ.get("FUZZ_SCALE", 1))
FIRST = (int(os.environ.get("FUZZ_SEED", 1)) - 1) * ROUNDS
VIEWS = ["replay", "report", "report --json", "report --json --threads --callers *", "info",
         "info --json", "export --format chrome", "export --format folded",
         "export --format flamegraph", "export --format gmon", "replay --min-duration 50ns",
         "replay --last 3 --min-duration 20ns", "report --histogram * --threads --lines",
         "report --json --histogram a*", "report --compare sledtrace.data", "replay --last 2",
         "report --json --compare sledtrace.data", "export --format jsonl",
         "replay --time 400ns+900ns", "report --json --slowest 3 --time 1us+20ms",
         "export --format chrome --time 20.2ms+1ms", "export --format perfetto -o timeline",
         "cut -o part --time 750ns+1us",
         "cut -o part --thread 1", "explain", "explain --json --time 400ns+900ns"]
BUNDLE, PACKED_EVENTS, INDEX, LOCATOR = 13, 14, 22, 23
HEAP, HEAP_PLACE, HEAP_STACK, HEAP_PERIOD = range(56, 60)


def mutate(rng, chunks):
    index = rng.randrange(len(chunks))
    kind, stream, payload = chunks[index]
    at = rng.randrange(len(payload) // 4 + 1) * 4
    word = struct.pack("<I", rng.choice([rng.getrandbits(rng.randint(1, 32)), 0, 0xffffffff]))
    chunks[index:index + 1] = rng.choice([
        [(kind, stream, payload[:at] + word + payload[at + 4:])],
        [(kind, stream, payload[:at] + word + payload[at + 4:])],
        [(kind, stream, payload[:at] + word + payload[at:])],
        [(kind, stream, payload[:rng.randrange(len(payload) + 1)])],
        [(rng.choice([*range(15), 24, 64, *ANNOTATIONS]), rng.randrange(3), payload)],
        [chunks[index], rng.choice(chunks)],
        [],
    ])


def raw_frame(data: bytes) -> bytes:
    """A zstd frame that holds its data as they are, so that changes reach what lies behind it."""
    return struct.pack("<IBI", 0xfd2fb528, 0xa0, len(data)) + (len(data) << 3 | 1).to_bytes(
        3, "little") + data


def packed_nonsense(rng: random.Random) -> tuple[int, int, bytes]:
    def some(count: int) -> bytes:
        return bytes(rng.choice([0, 0, 0, 1, 2, 0x40, 0xc1, 0xd0, 0xf0, 0xfe, 0xff])
                     for _ in range(rng.randrange(count)))

    if rng.random() < 0.3:
        head = struct.pack("<3I", rng.randrange(15), rng.choice([0, 8, 30, 0xffffffff]), 0)
        return BUNDLE, 0, raw_frame(head + some(40))
    planes = some(12), some(8), some(12)
    sizes = struct.pack("<3I", *map(len, planes))
    return PACKED_EVENTS, 0, sizes + b"".join(map(raw_frame, planes))


def nonsense(rng):
    """Well-formed events in an order that no program would give."""
    trace = Annotated("a", "b", "a").function(3, "p", "uprobe")
    for function in range(3):
        trace.signature(function, *((rng.randrange(10) | rng.choice([0, 0x100]),
                                     rng.randrange(10), "x")
                                    for _ in range(rng.randint(1, 19))))
    switching = rng.random() < 0.7
    trace.events(0, thread(0)).events(1, thread(1))
    for step in range(300):
        time, ring = 10 * step + rng.randrange(12), rng.randrange(2)
        function = rng.randrange(4)
        if rng.random() < 0.3:
            trace.probe(time, rng.choice([function, RETURN]), rng.randrange(4), ring)
        elif switching and rng.random() < 0.2:
            trace.switches((time, max(0, time + rng.randrange(-2, 40)), ring, rng.randrange(2)))
        elif rng.random() < 0.03:
            trace.stall(time, time + rng.randrange(30), ring).alive(time + 500, 0, 1)
        elif rng.random() < 0.05:
            trace.mark(time)
        else:
            trace.events(ring, rng.choices([
                enter(time, function, rng.choice([0, 0, TAIL_CALL, NO_EXIT])), leave(time),
                unwound(time), gap(step, rng.randrange(3)), wait(time, time + 5),
                thread(rng.randrange(2)), forgotten(), result(function, rng.getrandbits(64)),
                arguments(function, *(rng.getrandbits(rng.choice([4, 9, 20, 64]))
                                      for _ in range(rng.randrange(60))))],
                [20, 10, 2, 1, 1, 1, 1, 5, 5])[0])
    return trace


def tangle(rng: random.Random) -> Why:
    """The kernel's events, crossing each other, of threads that all wake each other."""
    tasks = RT, LOW, MID
    trace = Why("a", "b", tasks=tasks, sources=rng.choice([0x7f, 0x7f, rng.randrange(0x80)]))
    trace.calls(RT, span(10, 20, 0), begun(30, 0), span(40, 70, 1))
    trace.calls(LOW, span(5, 90, 1, span(6, 50, 0)))
    for _ in range(60):
        task, other = rng.choice(tasks), rng.choice([*tasks, NOBODY])
        start, flags = rng.randrange(100), rng.choice([0, 0, 1 << rng.randrange(7)])
        end, kind = start + rng.randrange(40), rng.randrange(12)
        if kind > 8:
            trace.futex(task, start, end, rng.choice(["x", "", None]), other, rng.randrange(1, 8),
                        result=-rng.randrange(2), flags=flags)
        else:
            trace.kernel(kind, rng.choice([task, task, NOBODY]), start, end, other.pack(),
                         flags=flags, detail=rng.choice([0, 0, 0, rng.randrange(9)]))
    return trace.alive(100000, RT.tid).mark(200000)


def heap_chunks() -> list[tuple[int, int, bytes]]:
    """Two stacks, of which one has all its blocks freed and leaves its ID to a third."""
    def chunk(kind: int, head: bytes, tail: bytes) -> tuple[int, int, bytes]:
        return kind, 0, head + struct.pack("<I", len(tail)) + tail

    def stack(number: int, *places: int) -> tuple[int, int, bytes]:
        return chunk(HEAP_STACK, struct.pack("<3I", 1, number, number & 1),
                     struct.pack(f"<{len(places)}I", *places))

    def period(index: int, *changes: tuple[int, int, int, int]) -> tuple[int, int, bytes]:
        head = struct.pack("<2I8Q", 1, index, 500 * index, 500 * index + 500, 90, 3, 99, 7, 4, 1)
        return chunk(HEAP_PERIOD, head, b"".join(struct.pack("<2I2q", *c) for c in changes))

    return [chunk(HEAP, struct.pack("<2I", 1, 100), b"app1"),
            chunk(HEAP_PLACE, struct.pack("<2IQ", 1, 0, 0x1004), b"grow"),
            chunk(HEAP_PLACE, struct.pack("<2IQ", 2, 0, 0x2004), b""),
            stack(1, 1, 2, 1 << 31), stack(2, 2, 0), period(0, (1, 0, 60, 2), (2, 0, 30, 1)),
            period(1, (2, 0, -30, -1)), stack(2, 1), period(2, (2, 2, 30, 1))]


class Fuzz(Case):
    def survive(self, seed, view):
        done = subprocess.run([SANITIZED, *view.split()], cwd=self.folder, capture_output=True,
                              timeout=60)
        foreign = [line for line in done.stderr.splitlines() if not line.startswith(b"sledtrace: ")]
        self.assertEqual((done.returncode in (0, 1), foreign), (True, []), f"seed {seed}: {view}")
        if "jsonl" in view:
            return [json.loads(line) for line in done.stdout.splitlines()]
        if done.stdout and ("json" in view or "chrome" in view):
            return json.loads(done.stdout)
        return None

    def test_random_keys_in_the_browser(self) -> None:
        variables = os.environ | {"TERM": "vt100"}
        for seed in range(FIRST, FIRST + ROUNDS // 20):
            rng, (ours, theirs) = random.Random(seed), pty.openpty()
            self.save(nonsense(rng))
            os.write(ours, "".join(rng.choices([*"jjjkGghhl\r\r*-cefotvsS<>1234nN?", "/a\r"],
                                               k=200)).encode() + b"q")
            with subprocess.Popen([SANITIZED, "tui"], cwd=self.folder, stdin=theirs, stdout=theirs,
                                  stderr=subprocess.PIPE, env=variables) as tui:
                while tui.poll() is None:
                    if select.select([ours], [], [], 0.01)[0]:
                        os.read(ours, 1 << 16)
                foreign = [line for line in tui.stderr if not line.startswith(b"sledtrace: ")]
            self.assertEqual((tui.returncode in (0, 1), foreign), (True, []), f"seed {seed}")
            os.close(ours)
            os.close(theirs)

    def test_changed_chunks(self):
        originals = [split_chunks(self.save(trace))
                     for trace in (busy_trace(), family_trace(), annotated_trace())]
        for seed in range(FIRST, FIRST + ROUNDS):
            rng, chunks = random.Random(seed), list(originals[seed % 3])
            for _ in range(rng.randint(1, 3)):
                mutate(rng, chunks)
            self.save(join_chunks(chunks))
            self.survive(seed, VIEWS[seed % len(VIEWS)])

    def test_changed_chunks_of_version_1(self) -> None:
        samples = sorted(pathlib.Path(HERE, "samples").glob("*.trace"))
        for seed in range(FIRST, FIRST + ROUNDS // 8):
            rng = random.Random(seed)
            chunks = split_chunks(rng.choice(samples).read_bytes())
            for _ in range(rng.randint(1, 9)):
                mutate(rng, chunks)
            self.save(join_chunks(chunks, version=1))
            self.survive(seed, "info")

    def test_changed_bytes(self):
        """These fail the checksums, and so try the code that cuts the file into chunks."""
        original = self.save(busy_trace())
        for seed in range(FIRST, FIRST + ROUNDS // 4):
            rng = random.Random(seed)
            at = rng.randrange(rng.choice([64, len(original)]))
            self.save(original[:at] + rng.randbytes(rng.randrange(5)) +
                      original[at + rng.choice([0, 1, 4, len(original)]):])
            self.survive(seed, VIEWS[seed % len(VIEWS)])

    def test_compressed_chunks(self) -> None:
        original = split_chunks(self.save(busy_trace()))
        for seed in range(FIRST, FIRST + ROUNDS // 4):
            self.save(join_chunks([*original[:-1], packed_nonsense(random.Random(seed))]))
            self.survive(seed, "info")

    def test_changed_heaps(self) -> None:
        views = ["report --leaks", "report --leaks --json", "export --format flamegraph --leaks",
                 "report --leaks --json --time 400ns+900ns", "cut -o part --time 750ns+1us"]
        *calls, end = split_chunks(self.save(busy_trace()))
        self.save(join_chunks([*calls, *heap_chunks(), end]))
        self.expect(self.survive(0, views[1]), bytes=90, blocks=3)
        for seed in range(FIRST, FIRST + ROUNDS // 4):
            rng, chunks = random.Random(seed), heap_chunks()
            for _ in range(rng.randint(1, 3)):
                mutate(rng, chunks)
            self.save(join_chunks([*calls, *chunks, end]))
            self.survive(seed, views[seed % len(views)])

    def test_a_changed_index(self) -> None:
        data = self.save(long_trace(1))
        chunks = split_chunks(data)
        self.assertEqual([chunk[0] for chunk in chunks[-3::2]], [INDEX, LOCATOR])
        # Summing the other chunks again would take most of the time.
        blanks, tail = [(0, 0, b"")] * (len(chunks) - 3), chunks[-3:]
        skipped = len(join_chunks(blanks))
        body = data[:skipped - len(join_chunks(blanks + tail))]
        for seed in range(FIRST, FIRST + ROUNDS // 8):
            rng, index = random.Random(seed), bytearray(tail[0][2])
            for _ in range(rng.randint(1, 20)):
                index[rng.randrange(len(index))] = rng.choice([0, 1, 2, 4, rng.randrange(256)])
            self.save(body + join_chunks([*blanks, (INDEX, 0, bytes(index)), *tail[1:]])[skipped:])
            self.survive(seed, f"{rng.choice(['replay', 'cut -o part'])} --time 3ms+5us")

    def test_kernel_events_in_any_order(self) -> None:
        views = ["explain", "replay", "replay --min-duration 5us", "report",
                 "explain --time 45us+9us"]
        for seed in range(FIRST, FIRST + ROUNDS // 10):
            self.save(tangle(random.Random(seed)))
            self.survive(seed, views[seed % len(views)])
            found = self.survive(seed, "explain --json -f a")
            self.assertEqual(sum(cause["ns"] for cause in found["causes"]), found["duration_ns"])

    def test_events_in_any_order(self):
        for seed in range(FIRST, FIRST + ROUNDS // 4):
            self.save(nonsense(random.Random(seed)))
            self.survive(seed, VIEWS[seed % len(VIEWS)])
            report = self.survive(seed, "report --json")
            self.assertEqual(sum(row["calls"] for row in report["functions"]), report["calls"])
            for row in report["functions"]:
                self.assertLessEqual(row.get("waiting_ns", 0), row["total_ns"], f"seed {seed}")
                self.assertLessEqual(row.get("self_waiting_ns", 0), row["self_ns"], f"seed {seed}")


main()
