#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Perfetto really opens the largest timelines that export lets pass, and those that it suggests."""
import os
import pathlib
import re

from perfetto import Case, main, viewer


def peak_memory(pid: int) -> int:
    """Of the largest process beneath @pid, in MiB."""
    process = pathlib.Path(f"/proc/{pid}")
    children = [child for listed in process.glob("task/*/children")
                for child in listed.read_text().split()]
    own = re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())
    return max([int(own[1]) >> 10 if own else 0, *map(peak_memory, map(int, children))])


class Capacity(Case):
    def record(self, calls: int, *options: str) -> None:
        if isinstance(viewer(), str):
            self.skipTest(viewer())
        self.tool("record", "-f", "inner", "-f", "outer", *options, "--", os.path.abspath("busy"),
                  str(calls))

    def export(self, *options: str) -> str:
        return self.tool("export", "--format", "perfetto", "-o", "out", *options).stderr

    def load(self, *options: str) -> int:
        self.assertNotIn("too large", self.export(*options))
        viewer().load(f"{self.folder}/out")
        calls = viewer().sql("select count(*) from slice where name in ('inner', 'outer')")[0][0]
        print(f"# {calls} calls, {os.path.getsize(f'{self.folder}/out') / calls:.1f} bytes each; "
              f"the browser's peak is {peak_memory(viewer().process.pid)} MiB")
        return calls

    def test_the_most_calls(self):
        self.record(4990000)
        self.assertEqual(self.load(), self.json("report")["calls"])

    def test_the_most_values(self):
        self.record(1990000, "--args", "inner@unsigned=unsigned")
        self.assertEqual(self.load(), self.json("report")["calls"])

    def test_what_is_suggested(self):
        self.record(6000000)
        suggestions = re.findall(r"with (--\S+) (\S+)", self.export())
        self.assertEqual([option for option, _ in suggestions], ["--time", "--min-duration"])
        for suggestion in suggestions:
            self.assertGreaterEqual(self.load(*suggestion), 6000)


main()
