#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""export --format gmon, as read by the real gprof of each architecture."""
import os
import re
import shutil
import subprocess

from tracegen import HERE, NO_EXIT, TAIL_CALL, Case, Trace, call, enter, epoch, leave, main, thread

MAIN, MIDDLE, LEAF, OTHER = range(4)
SECOND = 1000
ARM = "arm-linux-gnueabihf-"
CACHE = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")


class Gmon(Case):
    def output(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def build(self, prefix, bits, *flags):
        """A trace that knows the functions of a real file, with a millisecond clock."""
        if not shutil.which(prefix + "gcc") or not shutil.which(prefix + "gprof"):
            self.skipTest(f"no {os.path.basename(prefix)}gcc and gprof")
        self.gprof = prefix + "gprof"
        self.output(prefix + "gcc", *flags, os.path.join(HERE, "profiled.c"), "-o", "file")
        header = self.output(prefix + "readelf", "-hsW", "file")
        entry = int(re.search(r"Entry point address: +(\w+)", header)[1], 16)
        trace = Trace(hz=SECOND, bits=bits, entry=entry).object("/lib/libx.so", entry=entry)
        owner = int("-shared" in flags)
        for number, name in enumerate(("main", "middle", "leaf")):
            address, size = re.search(rf"(\w+) +(\d+) FUNC.* {name}\n", header).groups()
            trace.function(number, name, owner=owner, address=int(address, 16) & ~1, size=int(size))
        return trace.function(OTHER, "other", owner=1 - owner).events(0, thread(1))

    def profile(self, trace, *options):
        """{function: (self seconds, calls)} and {(caller, callee): calls}."""
        self.save(trace)
        self.tool("export", "--format", "gmon", "-o", "gmon.out", *options)
        flat = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(\d+) .* (\w+)$",
                          self.output(self.gprof, "-bp", "file"), re.M)
        arcs = {}
        for entry in self.output(self.gprof, "-bq", "file").split("-----\n"):
            own = re.search(r"^\[\d+\].* (\w+) \[\d+\]$", entry, re.M)
            callers = entry[:own.start()] if own else ""
            for count, caller in re.findall(r"(\d+)/\d+ +(\w+)", callers):
                arcs[caller, own[1]] = int(count)
        return {name: (float(time), int(calls)) for time, calls, name in flat}, arcs

    def check(self, prefix, bits, *flags, outside="_start"):
        trace = self.build(prefix, bits, *flags).events(
            0, call(0, 9000, MAIN, call(100, 2100, MIDDLE, call(200, 450, LEAF)),
                    call(3000, 4000, OTHER, call(3100, 3200, LEAF))), call(9500, 9510, LEAF))
        shared = "-shared" in flags
        flat, arcs = self.profile(trace, *(["--object", "libx.so"] if shared else []))
        self.assertEqual(flat, {"main": (6, 1), "middle": (1.75, 1), "leaf": (0.36, 3)})
        self.assertEqual(arcs, {(outside, "main"): 1, (outside, "leaf"): 1, ("main", "leaf"): 1,
                                ("main", "middle"): 1, ("middle", "leaf"): 1})

    def test_entry_only_calls_are_warned_of(self):
        self.save(self.build("", 64).events(0, call(0, 9000, MAIN, enter(100, LEAF, NO_EXIT))))
        self.assertIn("entry-only", self.tool("export", "--format", "gmon", "-o", "g").stderr)

    def test_host_pie(self):
        self.check("", 64, "-fPIE", "-pie")

    def test_host_library(self):
        self.check("", 64, "-fPIC", "-shared", outside="frame_dummy")

    def test_host_library_that_starts_with_a_traced_function(self):
        self.check("", 64, "-fPIC", "-shared", "-O2", "-fno-inline", outside="_init")

    def test_thumb_library_that_starts_with_a_traced_function(self):
        self.check(ARM, 32, "-fPIC", "-shared", "-O2", "-fno-inline", outside="_init")

    def test_thumb_pie(self):
        self.check(ARM, 32, "-mthumb", "-fPIE", "-pie")

    def test_thumb_library(self):
        self.check(ARM, 32, "-mthumb", "-fPIC", "-shared", outside="frame_dummy")

    def test_arm_static(self):
        self.check(ARM, 32, "-marm", "-static")

    def test_arm64(self):
        self.check("aarch64-linux-gnu-", 64)

    def test_nios2(self):
        self.check(CACHE + "/sledtrace/nios2/toolchain/bin/nios2-linux-gnu-", 32)

    def test_a_month_does_not_overflow(self):
        month = 30 * 86400 * SECOND
        trace = self.build("", 64).events(0, enter(0, MAIN), call(0, 250, LEAF), epoch(month),
                                          leave(month))
        self.assertEqual(self.profile(trace)[0],
                         {"main": (month / SECOND - 0.25, 1), "leaf": (0.25, 1)})

    def test_a_tail_call_counts_as_mcount_would(self):
        trace = self.build("", 64).events(0, call(0, 90, MAIN, call(
            10, 50, MIDDLE, enter(20, LEAF, TAIL_CALL), leave(50))))
        self.assertEqual(self.profile(trace)[1],
                         {("_start", "main"): 1, ("main", "middle"): 1, ("main", "leaf"): 1})

    def test_no_such_object(self):
        self.save(Trace("a").events(0, thread(1), call(0, 1, 0)))
        done = self.tool("export", "--format", "gmon", "-o", "x", "--object", "libq.so", status=1)
        self.assertIn("no calls in 'libq.so'", done.stderr)
        self.assertEqual(os.listdir(self.folder), ["sledtrace.data"])


main()
