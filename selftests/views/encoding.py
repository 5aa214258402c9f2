#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Events of both versions, composed from the manual's description alone."""
import struct

import tracegen
from tracegen import Case, Trace, join_chunks, main, split_chunks

EVENTS = 5
LONG_ID = 0x123456
LATE = 7 << 32


def fields(layout: str, *values: int) -> list[int]:
    return [half for (half,) in struct.iter_unpack("<H", struct.pack("<" + layout, *values))]


def note(kind: int, halves: list[int]) -> list[int]:
    return [0xf000 | kind, len(halves), *halves]


def sync(time: int, *calls: tuple[int, int], tid: int = 9) -> list[int]:
    return note(4, fields("IIQQII" + "IQ" * len(calls), tid, 0, time, 0, len(calls), len(calls),
                          *sum(calls, ())))


class Encoding(Case):
    def store(self, *pieces: list[int], layout: str = "H", version: int = 2) -> None:
        *head, end = split_chunks(self.save(Trace("a", "b").function(LONG_ID, "far")))
        events = [(EVENTS, 0, struct.pack(f"<{len(piece)}{layout}", *piece)) for piece in pieces]
        self.save(join_chunks([*head, *events, end], version))

    def totals(self) -> dict[str, tuple[int, int]]:
        return {row["name"]: (row["calls"], row["total_ns"])
                for row in self.json("report")["functions"]}

    def test_times_are_exact_across_every_kind_of_epoch(self):
        self.store(sync(0x3ff0) + [0x4000 | 0x3fff, 0, 0xc001, 0, 0x4000, 1],
                   [0xc003, 0xffff, 0x3fff] + note(1, fields("Q", LATE)) + [5])
        self.assertEqual(self.totals(),
                         {"a": (1, LATE + 5 - 0x3fff), "b": (1, 0xffffffff - 0x4000)})

    def test_long_entries(self):
        self.store(sync(0) + [0xd012, 0x4001, 0x3456, 0xd100, 0x4002, 1, 8])
        self.assertEqual(self.totals(), {"far": (1, 7), "b": (1, 0)})

    def test_a_stream_may_start_at_any_sync_note(self):
        first = sync(0) + [0x4001, 0, 0x4002, 1]
        second = sync(LATE, (0, 1), (1, 2)) + [10, 20]
        for pieces in (first, second), (second,):
            self.store(*pieces)
            self.assertEqual(self.totals(), {"a": (1, LATE + 19), "b": (1, LATE + 8)})

    def test_padding_and_unknown_notes_are_skipped(self):
        self.store(sync(0) + [0x4001, 0] + note(5, [0] * 9) + note(0xfff, [0x4000] * 2048) + [3])
        self.assertEqual(self.totals(), {"a": (1, 2)})

    def test_nonsense_is_damage(self):
        for tail in [0x4002], [0xf009], [0xf004, 0], sync(0)[:-2] + [1, 0], [0x4002, 2]:
            with self.subTest(tail):
                self.store(sync(0) + [0x4001, 0, 2] + tail)
                self.expect(self.json("report", status=1), end="damaged", calls=1)

    def test_version_1_may_split_a_record_anywhere(self):
        words = [*tracegen.thread(9), *tracegen.epoch(LATE), *tracegen.note(40, *range(50)),
                 *tracegen.call(1, 1 << 29, 0, tracegen.call(5, 70000, LONG_ID))]
        self.store(*([word] for word in words), layout="I", version=1)
        self.assertEqual(self.totals(), {"a": (1, (1 << 29) - 1), "far": (1, 69995)})


main()
