#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Perfetto's format, decoded here by its .proto files. The browser suite has Perfetto itself."""
import collections
import json
import pathlib
import zlib
from collections.abc import Iterator

from annotated import MS, annotated_trace, valued_trace
from kernelgen import LOW, RT, inversion_trace
from longtrace import long_trace
from tracegen import (NO_EXIT, Case, Trace, busy_trace, call, enter, epoch, family_trace, main,
                      thread)

Slice = collections.namedtuple("Slice", "pid tid start end name")


def decode(data: bytes) -> dict[int, list]:
    fields, at = collections.defaultdict(list), 0

    def varint() -> int:
        nonlocal at
        number = shift = 0
        while True:
            number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
            if data[at - 1] < 128:
                return number

    while at < len(data):
        field, kind = divmod(varint(), 8)
        value = 8 if kind == 1 else varint()
        if kind:
            value, at = data[at:at + value], at + value
        fields[field].append(value)
    assert at == len(data)
    return fields


def packets_of(data: bytes) -> Iterator[dict[int, list]]:
    for packet in map(decode, decode(data)[1]):
        yield from packets_of(zlib.decompress(packet[50][0])) if packet[50] else [packet]


def slices_of(data: bytes) -> list[Slice]:
    """Those of the tracks of threads."""
    threads, defaults, clocks, names, events = {}, {}, {}, {}, []
    for packet in packets_of(data):
        sequence = packet[10][0]
        for track in map(decode, packet[60]):
            for owner in map(decode, track[4]):
                threads[track[1][0]] = owner[1][0], owner[2][0]
            if track[2] and track[2][0].startswith(b"calls from depth"):
                threads[track[1][0]] = threads[track[5][0]]
        for default in map(decode, packet[59]):
            defaults[sequence], clocks[sequence] = decode(default[11][0])[11][0], 0
        for name in (decode(entry) for part in packet[12] for entry in decode(part)[2]):
            names[sequence, name[1][0]] = name[2][0]
        for event in map(decode, packet[11]):
            time = packet[8][0]
            if sequence in clocks and not packet[58]:
                time = clocks[sequence] = clocks[sequence] + time
            name = names[sequence, event[10][0]] if event[10] else (event[23] or [b""])[0]
            events.append((time, (event[11] or [defaults.get(sequence)])[0], event[9][0], name))
    stacks, found = collections.defaultdict(list), []
    for time, track, kind, name in sorted(events, key=lambda event: event[0]):
        if kind != 2:
            stacks[track].append((time, name))
        if kind != 1:
            start, name = stacks[track].pop()
            if track in threads:
                found.append(Slice(*threads[track], start, time, name.decode()))
    assert not any(stacks.values())
    return sorted(found)


class Perfetto(Case):
    def export(self, *options: str) -> bytes:
        self.tool("export", "--format", "perfetto", "-o", "out", *options)
        return pathlib.Path(self.folder, "out").read_bytes()

    def chrome(self, *options: str) -> list[Slice]:
        stacks, found = collections.defaultdict(list), []
        for event in json.loads(self.tool("export", "--format", "chrome", *options).stdout)[
                "traceEvents"]:
            time, owner = round(event.get("ts", 0) * 1000), (event["pid"], event.get("tid"))
            if event["ph"] in "Bi":
                stacks[owner].append(time)
            if event["ph"] in "Ei":
                found.append(Slice(*owner, stacks[owner].pop(), time, event["name"]))
        return sorted(each for each in found if each.tid < 10000000)

    def test_it_has_what_the_json_has(self):
        for trace, *options in ((busy_trace(),), (family_trace(),), (annotated_trace(),),
                                (inversion_trace(),), (long_trace(1, 3, switches=True),),
                                (long_trace(2, 3, switches=True), "--time", "250us+100us")):
            self.save(trace)
            slices = slices_of(self.export(*options))
            self.assertGreater(len(slices), 4)
            self.assertEqual(slices, self.chrome(*options))

    def test_a_call_takes_at_most_32_bytes(self):
        names = [f"function_{number}" for number in range(300)]
        for pace, make in ((50, lambda at, f: call(at, at + 20, f)),
                           (40 * MS // 1000, lambda at, f: call(at, at + 20000, f)),
                           (50, lambda at, f: enter(at, f, NO_EXIT))):
            trace = Trace(*names)
            for tid in (1, 2):
                trace.events(tid, thread(tid), epoch(0),
                             *(make(pace * i, i % 300) for i in range(5000)))
            self.save(trace)
            self.assertLessEqual(len(self.export()), 32 * 10000)

    def test_so_does_one_with_values(self):
        self.save(valued_trace(3000))
        data = self.export()
        self.assertLessEqual(len(data), 32 * 3000)
        self.assertEqual(slices_of(data), self.chrome())

    def test_min_duration_keeps_long_calls_and_open_ones(self):
        self.save(annotated_trace())
        self.assertEqual([each.name for each in slices_of(self.export("--min-duration", "4ms"))], [
            "earlier calls were not kept", "main", "[blocked]", "step", "read_sensor", "[blocked]",
            "step", "read_sensor"])
        self.assertIn("only for --format perfetto and chrome", self.tool(
            "export", "--format", "folded", "--min-duration", "1", status=2).stderr)

    def test_json_has_the_kernels_events_and_an_arrow_for_a_wake_up(self):
        self.save(inversion_trace())
        events = json.loads(self.tool("export", "--format", "chrome").stdout)["traceEvents"]
        self.assertEqual([(event["ph"], event["tid"], event["ts"]) for event in events
                          if event["ph"] in "sf"], [("s", LOW.tid, 281520), ("f", RT.tid, 281520)])
        spans = {event["name"]: event["dur"] for event in events if event["ph"] == "X"}
        self.assertEqual([length for name, length in spans.items() if "cfg_lock" in name], [280030])


main()
