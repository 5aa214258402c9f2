#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""report --lines, on real compilers' output."""
import os
import pathlib
import re
import shutil
import subprocess

from tracegen import HERE, Case, Trace, call, main, thread

SOURCE = os.path.join(HERE, "ticker.c")
NAMES = ("often", "slowly", "main")
WANTED = {name: (SOURCE, number)
          for number, line in enumerate(pathlib.Path(SOURCE).read_text().splitlines(), 1)
          for name in NAMES if re.match(rf"\w.* {name}\(", line)}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Sources(Case):
    def build(self, *flags, compiler="gcc"):
        self.program = os.path.join(self.folder, "ticker")
        output(compiler, "-O2", "-g", "-fpatchable-function-entry=5", *flags, SOURCE, "-o",
               self.program)

    def trace(self, path=None):
        """One call of each function, as a recording would describe them."""
        notes = output("readelf", "-n", self.program)
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", notes))
        trace = Trace().object(path or self.program, build_id=bytes.fromhex(self.build_id))
        trace.events(0, thread(1))
        for number, name in enumerate(NAMES):
            address, size = re.search(rf": (\w+) +(\d+) FUNC .* {name}\n",
                                      output("readelf", "-sW", self.program)).groups()
            address = int(address, 16) & ~("ARM" in output("readelf", "-h", self.program))
            trace.function(number, name, owner=1, address=address, size=int(size))
            trace.events(0, call(number, number, number))
        self.save(trace)

    def found(self, *options):
        return {row["name"]: (row.get("file"), row.get("line"))
                for row in self.json("report", "--lines", *options)["functions"]}

    def move(self, place):
        place = os.path.join(self.folder, place)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        os.rename(self.program, place)
        self.program = place

    def test_compilers(self):
        for compiler, *flags in (["gcc"], ["gcc", "-gdwarf-4", "-gz", "-flto"], ["clang"],
                                 ["arm-linux-gnueabihf-gcc", "-mthumb"]):
            self.assertTrue(shutil.which(compiler), compiler)
            self.build(*flags, compiler=compiler)
            self.trace()
            self.assertEqual(self.found(), WANTED, compiler)
        self.assertIn(f"often at {SOURCE}:{WANTED['often'][1]}\n",
                      self.tool("report", "--lines").stdout)

    def test_places_in_a_sysroot(self):
        self.build()
        self.trace("/opt/board/ticker")
        for place in ("opt/board/ticker", "ticker", "opt/board/.debug/ticker",
                      "usr/lib/debug/opt/board/ticker",
                      f"usr/lib/debug/.build-id/{self.build_id[:2]}/{self.build_id[2:]}.debug"):
            self.move("root/" + place)
            self.assertEqual(self.found("--sysroot", "root"), WANTED, place)

    def test_a_stripped_file_leads_to_its_debug_file(self):
        self.build()
        self.trace()
        output("objcopy", "--only-keep-debug", self.program, self.program + ".dbg")
        output("objcopy", "--strip-all", f"--add-gnu-debuglink={self.program}.dbg", self.program)
        self.assertEqual(self.found(), WANTED)
        os.remove(self.program + ".dbg")
        self.assertIn("no debug information", self.tool("report", "--lines").stderr)
        self.assertEqual(self.found()["often"], (None, None))

    def test_another_build_is_refused(self):
        for flag in ("-Wl,--build-id", "-Wl,--build-id=none"):
            self.build(flag)
            self.trace()
            self.assertEqual(self.found(), WANTED)
            self.build(flag, "-O0")
            done = self.tool("report", "--lines", status=1)
            self.assertEqual((done.stdout, "another build" in done.stderr), ("", True))

    def test_a_missing_file_is_a_warning(self):
        self.build()
        self.trace()
        os.remove(self.program)
        self.assertIn("--sysroot", self.tool("report", "--lines").stderr)


main()
