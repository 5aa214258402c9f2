#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Every view names a coarse counter, and marks the times that are too short for it."""
import json

from tracegen import Case, Trace, call, main, thread

REMARK = "the test ticks every 1.000 us, so times under 10.000 us a call are estimates"


def ticking_every(picoseconds: int) -> Trace:
    """The 20 calls of tiny() add up to more than the one of solid()."""
    trace = Trace("tiny", "solid", hz=1000000)
    trace.lines.insert(0, f"resolution {picoseconds}\n")
    calls = (call(10 * i, 10 * i + 9, 0) for i in range(20))
    return trace.events(0, thread(1), *calls, call(300, 310, 1))


class Coarse(Case):
    def test_every_view_names_it(self) -> None:
        self.save(ticking_every(1000000))
        exports = (("export", "--format", name)
                   for name in ("chrome", "folded", "flamegraph", "jsonl"))
        for view in (("report",), ("replay",), ("info",), *exports):
            result = self.tool(*view)
            self.assertIn(REMARK, result.stdout + result.stderr, view)
        self.assertEqual(json.loads(self.tool("report", "--json").stdout)["coarse_clock"],
                         {"clock": "test", "tick_ns": 1000, "estimates_below_ns": 10000})

    def test_short_times_are_marked_and_so_are_their_sums(self) -> None:
        self.assertEqual(self.tree(ticking_every(1000000))[-2:],
                         ["~9.000 us|tiny();", "10.000 us|solid();"])
        rows = self.tool("report").stdout.replace(" us", "").splitlines()[1:3]
        self.assertEqual([row.split() for row in rows], [
            ["20", *["~180.000"] * 2, *["~9.000"] * 4, "tiny"], ["1", *["10.000"] * 6, "solid"]])
        graph = self.tool("export", "--format", "flamegraph").stdout
        self.assertIn("tiny: ~180.000 us", graph)
        self.assertIn("solid: 10.000 us", graph)

    def test_a_fine_counter_gets_neither(self) -> None:
        self.save(ticking_every(16000))
        self.assertNotIn("~", self.tool("report").stdout + self.tool("replay").stdout)


main()
