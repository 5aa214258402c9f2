#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Real captures from ../shared/etm, compared with OpenCSD by the script that comes with them."""
import os
import re
import subprocess

from common import CAPTURES, SLEDTRACE, Case, main, needs_captures, needs_opencsd


@needs_captures
@needs_opencsd
class Captures(Case):
    def compare(self, name, image_matches=True):
        snapshot = os.path.join(CAPTURES, name)
        done = subprocess.run([CAPTURES + "/compare", SLEDTRACE, snapshot], capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, 0, done.stdout)
        totals = self.summary(snapshot)
        self.assertIn(f" {totals['instructions']} instructions agree", done.stdout)
        self.assertEqual("mismatch" not in totals, image_matches)
        self.assertNotIn("damage", totals)

    def test_tc2(self):
        self.compare("TC2")

    def test_tc2_timestamps(self):
        snapshot = os.path.join(CAPTURES, "TC2")
        theirs = re.findall(r"ID:(\w+); \w+TIMESTAMP\( \[ TS=(\w+)",
                            self.opencsd(snapshot, "-decode_only"))
        ours = re.findall(r"0x(\w+) # timestamp (\d+)",
                          self.decode("--instructions", snapshot).stdout)
        self.same(sorted((i, int(time)) for i, time in ours),
                  sorted((i, int(time, 16)) for i, time in theirs))

    def test_tc2_ptm_rstk_t32(self):
        self.compare("tc2-ptm-rstk-t32")

    def test_trace_cov_a15(self):
        self.compare("trace_cov_a15")

    def test_juno_r1_1(self):
        """Its dump is of another kernel build: OpenCSD too finds BL instructions not taken."""
        self.compare("juno_r1_1", image_matches=False)

    def test_juno_uname_002(self):
        self.compare("juno-uname-002")

    def test_a57_single_step(self):
        self.compare("a57_single_step")

    def test_juno_cc1(self):
        self.compare("juno-cc1")


main()
