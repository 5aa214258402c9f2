#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""--time, cut and --slowest. The index, compression and cutting must never change an answer."""
import json
import os
import pathlib
import random
import struct

from annotated import annotated_trace
from longtrace import long_trace
from tracegen import (HERE, RETURN, Case, Trace, call, enter, family_trace, gap, leave, main,
                      split_chunks, thread, wait)

VIEWS = (["replay"], ["report", "--json", "--threads"], ["info", "--json"],
         ["report", "--slowest", "5"], ["replay", "--min-duration", "5us"],
         *(["export", "--format", name] for name in ("jsonl", "chrome", "folded")))
LOCATOR = 23


def window(start: int, length: int) -> list[str]:
    return ["--time", f"{start}ns+{length}ns"]


def nested() -> Trace:
    return Trace("main", "step", "leaf").events(0, thread(1), call(
        100, 9000, 0, call(1000, 3000, 1, call(1500, 2500, 2)), call(4000, 4500, 2),
        call(5000, 8000, 1, call(6000, 7000, 2)))).end(time=10000)


class Windows(Case):
    def calls(self, *options: str) -> list[dict]:
        lines = self.tool("export", "--format", "jsonl", *options).stdout.splitlines()
        return [call for call in map(json.loads, lines) if "name" in call]

    def lines(self, *options: str) -> list[str]:
        return [line.strip() for line in self.tool("replay", *options).stdout.splitlines()
                if "|" in line]

    def test_calls_at_the_edges_are_marked(self) -> None:
        self.save(nested())
        self.assertEqual(self.lines("--time", "2us+3.5us"), [
            "| main() { /* began earlier */",
            "|   step() { /* began earlier */",
            ">0.500 us |     leaf(); /* began earlier */",
            ">1.000 us |   } /* step */ /* began earlier */",
            "0.500 us |   leaf();",
            ">0.500 us |   step(); /* ends later */",
            ">3.500 us | } /* main */ /* began earlier, ends later */"])
        report = self.json("report", "--time", "2us+3.5us")
        self.expect(report, calls=5, window={"start_ns": 2000, "length_ns": 3500})
        self.expect(report["functions"][0], name="main", total_ns=3500, self_ns=1500, clipped=1,
                    returned=0, total_exact=False)
        self.expect(report["functions"][2], name="leaf", calls=2, total_ns=1000, max_ns=500)
        self.expect(self.calls("--time", "2us+3.5us")[0], start_ns=1500, duration_ns=None,
                    end="clipped", at_least_ns=500, began_earlier=True)

    def test_a_gap_and_a_wait_count_where_they_overlap(self) -> None:
        self.save(Trace("a").events(0, thread(1), enter(100, 0), gap(5), call(1000, 1100, 0),
                                    wait(2000, 3000), leave(4000)).end(time=5000))
        self.expect(self.json("report", *window(500, 10)), lost=5, waits=0)
        self.expect(self.json("report", *window(1050, 100)), lost=0, gaps=0, waits=0)
        self.expect(self.json("report", *window(2900, 500)), lost=0, waits=1, wait_ns=100)
        self.expect(self.json("report", *window(1900, 300)), waits=1, wait_ns=200)

    def test_mistakes(self) -> None:
        self.save(nested())
        for text in "1", "1+", "+1", "1+0", "-1+1", "1+1+1", "1x+1":
            done = self.tool("replay", "--time", text, status=2)
            self.assertIn("a start and a length", done.stderr)
        self.assertIn("lasts 10.000 us", self.tool("report", "--time", "1+1", status=1).stderr)
        self.tool("cut", "-o", "part", "--time", "1+1", status=1)
        self.assertIn("thread 9", self.tool("cut", "-o", "part", "--thread", "9", status=1).stderr)
        self.assertEqual(os.listdir(self.folder), ["sledtrace.data"])
        self.assertIn("-o", self.tool("cut", status=2).stderr)
        self.assertIn("the trace itself", self.tool("cut", "-o", self.path, status=2).stderr)
        self.tool("report", "--slowest", "3", "--threads", status=2)
        self.tool("report", "-f", "main", status=2)
        self.save(Trace("a").events(0, thread(1), enter(1, 0), gap(5)).end(time=9))
        self.assertIn("starts after", self.tool("report", "--time", "1+1", status=1).stderr)

    def check_against_the_whole(self, whole: list[dict], start: int, length: int) -> None:
        def key(call: dict) -> tuple:
            return call["tid"], call["start_ns"], call["depth"], call["name"]

        found = {key(call): call for call in self.calls(*window(start, length))}
        # The window ends where a jump may or may not have left some calls.
        unsure = {call["tid"] for call in whole if "at_most_ns" in call and
                  call["at_least_ns"] <= start + length - call["start_ns"] < call["at_most_ns"]}
        for known in whole:
            if known["duration_ns"] is None:
                continue
            first, last = known["start_ns"], known["start_ns"] + known["duration_ns"]
            if start <= first and last <= start + length:
                self.assertEqual(found[key(known)], known)
            elif first <= start + length and last >= start:
                shown = found[key(known)]
                self.assertEqual(("began_earlier" in shown, "ends_later" in shown),
                                 (first < start, last > start + length))
                (self.assertLessEqual if known["tid"] in unsure else self.assertEqual)(
                    shown["at_least_ns"], min(last, start + length) - max(first, start))
        self.assertLessEqual(found.keys(), {key(call) for call in whole})

    def check_every_way(self, trace: Trace) -> None:
        data, rng = self.save(trace), random.Random(1)
        self.assertEqual(split_chunks(data)[-1][0], LOCATOR)
        trace.write(os.path.join(self.folder, "packed"), 0, "compress")
        whole = self.calls()
        spans = [(0, 30000), (7990000, 900000),
                 *((rng.randrange(8000000), rng.choice([1, 5000, 300000])) for _ in range(6))]
        for number, (start, length) in enumerate(spans):
            time = window(start, length)
            self.check_against_the_whole(whole, start, length)
            self.tool("cut", "-o", "part", *time)
            for view in VIEWS[number % 2::2]:
                with self.subTest(view=view, time=time):
                    wanted = self.tool(*view, *time, "-i", "-", input=data).stdout
                    self.assertEqual(self.tool(*view, *time).stdout, wanted)
                    self.assertEqual(self.tool(*view, *time, "-i", "packed").stdout, wanted)
                    self.assertEqual(self.tool(*view, "-i", "part").stdout, wanted)

    def test_every_way_gives_one_answer(self) -> None:
        self.check_every_way(long_trace(1))

    def test_and_so_it_does_with_switches(self) -> None:
        self.check_every_way(long_trace(2, switches=True))

    def test_and_with_uprobes(self) -> None:
        self.check_every_way(long_trace(3, probes=True))

    def test_the_short_cut_for_plain_calls_changes_nothing(self) -> None:
        """Once switches are announced, every event goes through the general code."""
        self.save(long_trace(6, periods=10))
        calls, rows = self.calls(), self.json("report")["functions"]
        trace = long_trace(6, periods=10)
        trace.lines.insert(1, trace.switches().lines.pop())
        self.save(trace)
        for plain, general in zip(rows, self.json("report")["functions"], strict=True):
            self.expect(general, **plain)
        for plain, general in zip(*(sorted(some, key=lambda call: call["tid"])
                                    for some in (calls, self.calls())), strict=True):
            self.expect(general, **plain)

    def test_the_index_spares_the_rest_of_the_file(self) -> None:
        trace = Trace("main", "a").events(0, thread(1), enter(1, 0))
        for first in range(10, 400000, 10000):
            trace.events(0, *(call(time, time + 1, 1) for time in range(first, first + 10000, 2)))
        for how in (0,), (0, "compress"):
            trace.write(self.path, *how)
            data = bytearray(pathlib.Path(self.path).read_bytes())
            data[len(data) // 3] ^= 1
            self.save(bytes(data))
            self.tool("report", status=1)
            self.expect(self.json("report", *window(390000, 99)), calls=51, complete=True)

    def test_and_so_it_does_with_uprobes_back_to_the_oldest_open_call(self) -> None:
        for has_sleds in False, True:
            trace = Trace("a").function(9, "inflate", "uprobe")
            if has_sleds:
                trace.events(0, thread(1))
            for first in range(0, 400000, 10000):
                if first == 300000:
                    trace.probe(first, 9, 0x9000)
                for time in range(first + 10, first + 10000, 50):
                    trace.probe(time, 9, 0x7000).probe(time + 9, RETURN, 0x7000)
                    if has_sleds and time == first + 10:
                        trace.events(0, *(call(at + 2, at + 4, 0)
                                          for at in range(time, first + 10000, 50)))
                trace.mark(first + 10000)
            data = bytearray(self.save(trace.probe(400005, RETURN, 0x9000).end(time=400010)))
            wanted = self.tool("replay", *window(390015, 99), "-i", "-", input=data).stdout
            self.assertIn("began earlier, ends later", wanted)
            data[len(data) // 3] ^= 1
            self.save(bytes(data))
            self.tool("report", status=1)
            self.assertEqual(self.tool("replay", *window(390015, 99)).stdout, wanted)
            self.tool("cut", "-o", "part", *window(390015, 99))
            self.assertEqual(self.tool("replay", "-i", "part").stdout, wanted)

    def test_a_file_that_is_cut_off_gives_the_same_calls(self) -> None:
        data = self.save(long_trace(1))
        wanted = [call for call in self.calls(*window(1000000, 50000)) if call["tid"] != 4]
        for size in len(data) // 2, len(data) - 10:
            self.save(data[:size])
            self.assertEqual([call for call in self.calls(*window(1000000, 50000))
                              if call["tid"] != 4], wanted)
        self.save(data[:len(data) // 2])
        self.tool("cut", "-o", "part", *window(1000000, 50000))
        self.expect(self.json("report", "-i", "part"), complete=True, uncounted=True, end="error")

    def test_format_1_and_flight_recordings(self) -> None:
        self.save(annotated_trace())
        for path in self.path, *pathlib.Path(HERE, "samples").glob("*.trace"):
            length = self.json("info", "-i", path)["duration_ns"]
            for time in [], window(length // 3, length // 3), window(length * 2 // 3, length):
                self.tool("cut", "-i", path, "-o", "part", *time)
                for view in VIEWS:
                    self.assertEqual(self.tool(*view, "-i", "part").stdout,
                                     self.tool(*view, "-i", path, *time).stdout)

    def test_a_cut_is_small_and_can_be_cut_again(self) -> None:
        data = self.save(long_trace(1))
        self.tool("cut", "-o", "part", *window(4000000, 20000))
        self.assertLess(os.path.getsize(f"{self.folder}/part"), len(data) // 100)
        self.tool("cut", "-i", "part", "-o", "less", *window(4010000, 50000))
        self.assertEqual(self.calls("-i", "less"), self.calls(*window(4010000, 10000)))
        self.assertIn("was cut to", self.tool("info", "-i", "part", *window(5, 5), status=1).stderr)

    def test_a_thread_is_cut_out(self) -> None:
        self.save(long_trace(2, switches=True))
        whole, threads = self.calls(), self.json("info")["threads"]
        self.assertGreater(len(threads), 5)
        for one in threads:
            self.tool("cut", "--thread", str(one["tid"]), "-o", "part")
            self.assertEqual(self.calls("-i", "part"), [c for c in whole if c["tid"] == one["tid"]])
            self.expect(self.json("info", "-i", "part"), threads=[one], lost=one["lost"])

    def test_a_process_is_cut_out(self) -> None:
        self.save(family_trace())
        for pid in 11, 12, 13:
            self.tool("cut", "-p", str(pid), "-o", "part")
            self.assertEqual(self.calls("-i", "part"), [c for c in self.calls() if c["pid"] == pid])

    def test_unknown_chunks_are_carried_along(self) -> None:
        def elements(*spans: tuple[int, int, int]) -> bytes:
            return struct.pack("<I", 20) + b"".join(struct.pack("<2QI", *span) for span in spans)

        trace = Trace("a").events(0, thread(1), call(10, 900, 0)).mark(1000)
        trace.add("chunk", 1000, b"new")
        trace.add("chunk", 127, elements((10, 20, 1), (90, 110, 1), (150, 160, 2), (170, 170, 0),
                                         (201, 300, 1)))
        self.save(trace.mark(1001).end(time=1001))
        self.tool("cut", "-o", "part", "--thread", "1", *window(100, 100))
        chunks = split_chunks(pathlib.Path(self.folder, "part").read_bytes())
        self.assertIn((1000, 0, b"new"), chunks)
        self.assertIn((127, 0, elements((90, 110, 1), (170, 170, 0))), chunks)

    def test_the_slowest_calls_are_those_of_a_full_list(self) -> None:
        self.save(long_trace(4, periods=5))
        timed = [call for call in self.calls() if call.get("end") != "entry_only"]
        for glob, names in ("*", None), ("*ter", {"filter"}):
            lengths = sorted((call.get("at_least_ns", call["duration_ns"]) for call in timed
                              if not names or call["name"] in names), reverse=True)
            slowest = self.json("report", "--slowest", "300", "-f", glob)["slowest"]
            self.assertEqual([call["duration_ns"] for call in slowest], lengths[:300])

    def test_a_slow_call_fits_its_own_window(self) -> None:
        for hz in 2596123457, 62500000, 19200000:
            self.save(long_trace(5, periods=2, hz=hz))
            slowest = self.json("report", "--slowest", "900", "-f", "actuate")["slowest"]
            table = self.tool("report", "--slowest", "900", "-f", "actuate").stdout
            for slow in [call for call in slowest if call["end"] == "returned"][::20]:
                self.assertIn(f" {slow['time']} ", table)
                self.assertIn((slow["tid"], slow["start_ns"], slow["duration_ns"]),
                              [(call["tid"], call["start_ns"], call["duration_ns"])
                               for call in self.calls("--time", slow["time"])])


main()
