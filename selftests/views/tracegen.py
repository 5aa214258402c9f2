# SPDX-License-Identifier: GPL-2.0
"""Makes traces with known contents through the real writer, and runs the views on them."""
import json
import os
import pty
import struct
import subprocess
import sys
import tempfile
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))
SLEDTRACE = os.environ.get("SLEDTRACE", "sledtrace")
MKTRACE = os.environ.get("MKTRACE", os.path.join(HERE, "mktrace"))

NO_EXIT, TAIL_CALL, RETURN = 0x80000000, 0x40000000, 0xffffffff
EXITED, KILLED = 4, 5
GHZ = 1000000000


def enter(time, function, flags=0):
    return [(time << 2 | 1) & 0xffffffff, function | flags]


def leave(time):
    return [(time << 2) & 0xffffffff]


def unwound(time):
    return [(time << 2 | 2) & 0xffffffff]


def call(start, end, function, *inside):
    return enter(start, function) + [word for part in inside for word in part] + leave(end)


def note(kind, *words):
    return [len(words) << 8 | kind << 2 | 3, *words]


def halves(number):
    return number & 0xffffffff, number >> 32


def thread(tid, level=0):
    return note(0, tid, level)


def epoch(reading):
    return note(1, *halves(reading))


def gap(all_lost, exits=0):
    return note(2, *halves(all_lost), exits)


def wait(start, end, *cause):
    return note(3, *halves(start), *halves(end), *cause)


class Trace:
    """A script for mktrace. Functions named here get the IDs 0, 1, 2 and so on."""

    def __init__(self, *names, hz=GHZ, start=0, machine=40, bits=32, path="/bin/app", entry=0):
        self.lines = []
        self.add("info", machine, bits, hz, start, "app --run")
        self.object(path, entry=entry, build_id=b"\x01\xab\x00\xff")
        for number, name in enumerate(names):
            self.function(number, name)

    def add(self, verb, *fields):
        fields = (f.encode() if isinstance(f, str) else f for f in fields)
        words = ("x" + f.hex() if isinstance(f, bytes) else str(f) for f in fields)
        self.lines.append(" ".join([verb, *words]) + "\n")
        return self

    def object(self, path, bias=0x400000, entry=0, build_id=b""):
        return self.add("object", path, bias, entry, build_id)

    def function(self, number, name, method="patchable", owner=0, address=None, size=16):
        address = 0x1000 + 16 * number if address is None else address
        return self.add("function", number, owner, address, size, name, method)

    def name(self, tid, name):
        return self.add("thread", tid, name)

    def process(self, pid, parent, origin, command, fate=0, problem="", own_pid=None):
        return self.add("process", pid, parent, own_pid or pid, origin, fate, command, problem)

    def events(self, stream, *parts, repeats=1):
        words = [word for part in parts for word in part]
        return self.add("events", stream, repeats, struct.pack(f"<{len(words)}I", *words))

    def probe(self, time, function, stack, tid=1):
        return self.add("probe", time, stack, tid, function)

    def mark(self, time):
        return self.add("mark", time)

    def end(self, reason=EXITED, status=0, time=0, elsewhere=0, losses=()):
        return self.add("end", reason, status, time, elsewhere, *sum(losses, ()))

    def write(self, path, *limit, **options):
        if not self.lines[-1].startswith("end"):
            self.end()
        return subprocess.run([MKTRACE, path, *map(str, limit)], capture_output=True,
                              input="".join(self.lines).encode(), **options)


def split_chunks(data):
    """The (type, stream, payload) of each chunk, read as the manual describes."""
    offset, chunks = 16, []
    while offset < len(data):
        kind, size, stream = struct.unpack_from("<3I", data, offset)
        chunks.append((kind, stream, data[offset + 24:offset + 24 + size]))
        offset += 24 + size + -size % 4
    return chunks


def join_chunks(chunks, version=2):
    """A file made from the manual's description alone."""
    parts = [b"SLEDTRC\n", struct.pack("<2I", version, ~version & 0xffffffff)]
    for index, (kind, stream, payload) in enumerate(chunks):
        padded = payload + bytes(-len(payload) % 4)
        first, second = 1, 0
        for (word,) in struct.iter_unpack("<I", padded):
            first += word
            second += first
        check = ~(kind + 0x9e3779b1 * len(payload) + 0x85ebca6b * stream + 0xc2b2ae35 * index)
        fields = (kind, len(payload), stream, check, first, second)
        parts += [struct.pack("<6I", *(field & 0xffffffff for field in fields)), padded]
    return b"".join(parts)


def busy_trace():
    """A little of everything that a trace can hold."""
    trace = Trace("main", "_ZN6Parser4feedEi", "step", "setjmp", "fail", hz=62500000, start=50)
    trace.object("/lib/libz.so.1").function(7, "inflate", "uprobe", owner=1).name(100, "app")
    trace.events(0, thread(100), epoch(0), enter(100, 0),
                 call(200, 900, 1, call(300, 400, 2), wait(410, 600), call(700, 800, 2)),
                 enter(950, 3, NO_EXIT), enter(1000, 1), enter(1100, 4), unwound(1300),
                 leave(1400))
    trace.probe(760, RETURN, 0x7000, 100).probe(720, 7, 0x7000, 100).mark(1500)
    trace.events(1, thread(101), epoch(0), enter(1600, 1), enter(1700, 2), gap(12, 1),
                 leave(5000), enter(5100, 1), enter(5200, 2, TAIL_CALL), leave(5300), leave(5300))
    trace.events(0, enter(6000, 1), call(6100, 6200, 2), enter(6300, 4)).name(101, "worker")
    return trace.end(KILLED, 11, 7000, 3, [(1, 0, 14)])


def family_trace():
    """A shell, a program and its children. Two have the same ID in their own namespaces."""
    first, fork, vfork, execute = range(4)
    trace = Trace("main", "work").process(10, 0, first, "sh run", fate=1)
    trace.process(11, 10, execute, "/bin/app -x").add("stream", 0, 2).add("thread_of", 2, 11, "app")
    trace.events(0, thread(11), enter(100, 0), call(110, 120, 1))
    trace.process(12, 11, fork, "/bin/app -x", own_pid=11).add("stream", 1, 3)
    trace.add("thread_of", 3, 11, "boxed").events(1, thread(11), call(130, 150, 1), gap(4))
    trace.add("exit", 12, KILLED, 9).process(13, 11, vfork, "/bin/app -x")
    trace.process(13, 11, execute, "/bin/su", fate=2, problem="it is set-user-ID")
    trace.add("stream", 2, 2).events(2, thread(13), call(160, 190, 1)).mark(200)
    trace.events(2, thread(13), call(210, 250, 1))
    return trace.add("exit", 10, EXITED, 3).end(EXITED, 3, 300)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name
        self.path = os.path.join(self.folder, "sledtrace.data")

    def save(self, trace):
        """Stores a Trace or a file's bytes where the views look by default; returns the bytes."""
        if isinstance(trace, Trace):
            self.assertEqual(trace.write(self.path).returncode, 0)
        else:
            with open(self.path, "wb") as file:
                file.write(trace)
        with open(self.path, "rb") as file:
            return file.read()

    def tool(self, *args, status=0, **options):
        done = subprocess.run([SLEDTRACE, *args], cwd=self.folder, capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def report_on_a_terminal(self, *options, **variables):
        ours, theirs = pty.openpty()
        subprocess.run([SLEDTRACE, "report", *options], cwd=self.folder, stdout=theirs, check=True,
                       env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables})
        os.write(theirs, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        return text[:-1]

    def json(self, *args, **options):
        return json.loads(self.tool(*args, "--json", **options).stdout)

    def rows(self, trace):
        self.save(trace)
        return {row["name"]: row for row in self.json("report")["functions"]}

    def tree(self, trace):
        """The lines of replay without its headings, as 'duration|call'."""
        self.save(trace)
        lines = (line.split(" | ", 1) for line in self.tool("replay").stdout.splitlines())
        return [f"{line[0].strip()}|{line[1]}" for line in lines if len(line) == 2]

    def expect(self, found, **wanted):
        self.assertEqual({key: found[key] for key in wanted}, wanted)


def main():
    """Runs the calling script's cases, and prints TAP."""
    groups = unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"])
    cases = [case for group in groups for case in group]
    print(f"TAP version 13\n1..{len(cases)}")
    failed = False
    for number, case in enumerate(cases, 1):
        result = unittest.TestResult()
        case.run(result)
        for _, text in result.errors + result.failures:
            print("\n".join("# " + line for line in text.splitlines()))
        name = case.id().split(".test_")[-1].replace("_", " ")
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} {name}{skip}", flush=True)
        failed |= not result.wasSuccessful()
    sys.exit(failed)
