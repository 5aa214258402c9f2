#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The file: its layout, its growth, old samples, and files that are cut, damaged or foreign."""
import glob
import json
import os
import struct

from tracegen import HERE, Case, Trace, busy_trace, call, join_chunks, main, split_chunks, thread

VIEWS = (["replay"], ["report"], ["info"],
         *(["export", "--format", name] for name in ("folded", "chrome", "flamegraph")))
EVENTS, PROBES, END = 5, 6, 8


def three_chunks():
    trace = Trace("a").events(0, thread(1), call(0, 10, 0))
    return trace.events(0, call(20, 40, 0)).events(0, call(50, 80, 0))


def grown(kind, payload):
    """The same chunk from a later writer, with eight more bytes in each record."""
    def widen(array, size):
        return b"".join(array[i:i + size] + b"new data" for i in range(0, len(array), size))

    if kind == PROBES:
        return struct.pack("<I", 32) + widen(payload[4:], 24)
    if kind == END:
        return payload[:24] + struct.pack("<I", 24) + payload[28:32] + widen(payload[32:], 16)
    return payload if kind == EVENTS else payload + b"new data"


def without_percentiles(report):
    """As the report was when the first samples were made."""
    return "".join(line if line[0] in "#\n" else line[:58] + line[82:]
                   for line in report.splitlines(True) if not line.startswith("# '?'"))


class Format(Case):
    def refused(self, words):
        for view in VIEWS:
            done = self.tool(*view, status=1)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_samples_still_read_the_same(self):
        expected = glob.glob(os.path.join(HERE, "samples", "*.txt"))
        self.assertTrue(expected)
        for path in expected:
            sample, view, _ = path.rsplit(".", 2)
            with self.subTest(path), open(path, encoding="utf-8") as file:
                wanted, found = file.read(), self.tool(view, "-i", sample + ".trace").stdout
                if view == "report" and "p50" not in wanted:
                    found = without_percentiles(found)
                self.assertEqual(found, wanted)

    def test_samples_have_the_same_figures_to_the_nanosecond(self):
        samples = glob.glob(os.path.join(HERE, "samples", "*.trace"))
        self.assertTrue(samples)
        for path in samples:
            with self.subTest(path), open(path[:-5] + "report.json", encoding="utf-8") as file:
                wanted, found = json.load(file), self.json("report", "-i", path)
                for old, new in zip(wanted.pop("functions"), found["functions"], strict=True):
                    self.expect(new, **old)
                self.expect(found, **wanted)

    def test_the_index_of_a_sample_is_still_followed(self) -> None:
        with open(os.path.join(HERE, "samples", "arm-board-v2-indexed.data"), "rb") as file:
            data = bytearray(file.read())
        self.save(bytes(data))
        self.expect(self.json("report"), calls=250000, complete=True)
        data[len(data) // 4] ^= 1
        self.save(bytes(data))
        self.tool("report", status=1)
        self.expect(self.json("report", "--time", "30ms+1ms")["functions"][0], calls=9458,
                    clipped=2, total_ns=445024)

    def test_the_writer_follows_the_manual(self):
        data = self.save(busy_trace().events(5, thread(9), *[call(1, 1, 0)] * 1001).end())
        self.assertEqual(join_chunks(split_chunks(data)), data)

    def test_unknown_chunks_and_longer_records(self):
        chunks = split_chunks(self.save(busy_trace()))
        before = [self.tool(*view).stdout for view in VIEWS]
        self.save(join_chunks([chunk for kind, stream, payload in chunks for chunk in
                               ((1000, 3, b"12345"), (kind, stream, grown(kind, payload)))]))
        self.assertEqual([self.tool(*view).stdout for view in VIEWS], before)

    def test_a_pipe(self):
        data = self.save(busy_trace())
        for view in VIEWS:
            piped = self.tool(*view, "-i", "-", input=data)
            self.assertEqual(piped.stdout, self.tool(*view).stdout)

    def test_cut_at_every_byte(self):
        data = self.save(three_chunks())
        chunks = split_chunks(data)
        ends = [len(join_chunks(chunks[:i + 1])) for i, c in enumerate(chunks) if c[0] == EVENTS]
        for size in range(16, len(data)):
            self.save(data[:size])
            self.expect(self.json("report"), calls=sum(end <= size for end in ends), complete=False)
        self.assertIn("cut off", self.tool("replay").stderr)

    def test_every_damaged_byte_is_noticed(self):
        data = self.save(three_chunks())
        for offset in range(16, len(data)):
            self.save(data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) + data[offset + 1:])
            report = self.json("report", status=1)
            self.assertEqual(report["end"], "damaged")
            self.assertIn([(f["calls"], f["total_ns"]) for f in report["functions"]],
                          ([], [(1, 10)], [(2, 30)], [(3, 60)]))

    def test_a_missing_chunk_is_noticed(self):
        data = self.save(three_chunks())
        start, end = (len(join_chunks(split_chunks(data)[:count])) for count in (4, 5))
        self.save(data[:start] + data[end:])
        self.assertIn(f"damaged after byte {start}", self.tool("report", status=1).stderr)

    def test_a_second_trace_is_refused(self):
        data = self.save(busy_trace())
        self.save(data + data)
        for view in VIEWS:
            for done in (self.tool(*view, status=1),
                         self.tool(*view, "-i", "-", input=data + data, status=1)):
                self.assertIn(f"second trace after byte {len(data)}", done.stderr)
                self.assertIn(f"tail -c +{len(data) + 1}", done.stderr)

    def test_other_bytes_after_the_end_are_mentioned(self):
        self.save(self.save(busy_trace()) + bytes(512))
        self.assertIn("what follows the end of the trace", self.tool("report").stderr)

    def test_no_file(self):
        self.refused("cannot open 'sledtrace.data'")

    def test_a_folder(self):
        os.mkdir(self.path)
        self.refused("Is a directory")

    def test_an_empty_file(self):
        self.save(b"")
        self.refused("is empty")

    def test_not_a_trace(self):
        self.save(b"\x7fELF" + bytes(100))
        self.refused("is not a trace")

    def test_a_newer_version(self):
        self.save(join_chunks([], version=3))
        self.refused("use a newer sledtrace")

    def test_a_damaged_version(self):
        self.save(join_chunks([]).replace(b"\x02", b"\x03"))
        self.refused("is damaged")


main()
