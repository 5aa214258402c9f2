#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Traces of several processes."""
import json

from tracegen import Case, busy_trace, family_trace, join_chunks, main, split_chunks


class Processes(Case):
    def setUp(self):
        super().setUp()
        self.data = self.save(family_trace())

    def test_a_function_is_summed_over_processes(self):
        self.expect(self.rows(self.data)["work"], calls=4, total_ns=100)
        self.expect(self.json("report"), lost=4, uncounted=True, untraced_processes=1)
        self.assertIn("missed in 1 process that ran untraced", self.tool("report").stdout)

    def test_threads_belong_to_processes(self):
        """The ID of the vfork child is later that of a thread."""
        rows = self.json("report", "--threads")["functions"]
        self.assertEqual([(row["process"], row["pid"], row["tid"], row["total_ns"])
                          for row in rows if row["name"] == "work"],
                         [(2, 11, 11, 10), (2, 11, 13, 40), (3, 12, 11, 20), (4, 13, 13, 30)])

    def test_headings(self):
        for view in (["replay"], ["report", "--threads"]):
            self.assertIn("# process 12 (app), thread 11 (boxed): 1 call, 4 lost\n",
                          self.tool(*view).stdout)

    def test_info(self):
        keys = "pid", "parent", "origin", "state", "calls", "end", "end_status"
        self.assertEqual([tuple(map(row.get, keys)) for row in self.json("info")["processes"]],
                         [(10, 0, "first", "nothing_to_hook", 0, "exited", 3),
                          (11, 10, "exec", "traced", 3, "unknown", 0),
                          (12, 11, "fork", "traced", 1, "killed", 9),
                          (13, 11, "vfork", "traced", 1, "exec", 0),
                          (13, 11, "exec", "untraced", 0, "unknown", 0)])
        self.assertIn("/bin/su: not traced: it is set-user-ID", self.tool("info").stdout)

    def test_the_timeline(self):
        events = json.loads(self.tool("export", "--format", "chrome").stdout)["traceEvents"]
        self.assertEqual([event["pid"] for event in events if event["ph"] == "B"],
                         [11, 11, 12, 13, 11])
        names = {event["pid"]: event["args"]["name"] for event in events
                 if event["name"] == "process_name"}
        self.assertEqual([names[pid] for pid in (11, 12, 13)], ["/bin/app -x"] * 3)

    def test_counts_are_right_without_the_chunks_about_processes(self):
        self.save(join_chunks([chunk for chunk in split_chunks(self.data) if chunk[0] < 9]))
        self.expect(self.json("report"), calls=5, lost=4, complete=True)

    def test_other_traces_have_no_such_fields(self):
        self.save(busy_trace())
        for view in (["info"], ["report", "--threads"]):
            self.assertNotIn("process", self.tool(*view, "--json").stdout)


main()
