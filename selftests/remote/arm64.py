#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""--remote with 32-bit programs on the emulated arm64 board."""
import os
import pathlib
import subprocess

from anywhere import NAME, SCRIPTS, SYSROOT, Remote, copy_tool, main, on_board
from board import boot

CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "sledtrace").expanduser()


class Arm64(Remote):
    def record_both_ways(self) -> None:
        options = "-f", "control_step", "--sysroot", str(SYSROOT)
        self.record(*options, "--args", "control_step@speed", "--", f"./{NAME}", "5")
        self.assertEqual(self.calls(), {"control_step": 5})
        self.assertIn("speed=4", self.tool("replay").stdout)
        self.record(*options, "-p", NAME, "-d", "1")
        self.assertGreater(self.calls()["control_step"], 0)
        self.assert_left_alone()

    def test_a_64_bit_tool_fetches_the_32_bit_one(self):
        self.record_both_ways()

    def test_a_32_bit_user_space_needs_only_the_32_bit_tool(self):
        with open(CACHE / "arm/root/bin/busybox", "rb") as busybox:
            subprocess.run(["ssh", "-T", "board", "cat >busybox; chmod +x busybox"], stdin=busybox,
                           check=True)
        on_board("ln -sf /root/busybox /bin/sh")
        self.addCleanup(on_board, "ln -sf /bin/busybox /bin/sh")
        tools = os.environ["SLEDTRACE_TOOLS"]
        self.addCleanup(os.environ.update, SLEDTRACE_TOOLS=tools)
        copy_tool(pathlib.Path(self.folder, "arm/sledtrace"), f"{tools}/arm/sledtrace")
        os.environ["SLEDTRACE_TOOLS"] = self.folder
        self.record_both_ways()


if not (SCRIPTS.parent / "build/arm/sledtrace").exists():
    subprocess.run([SCRIPTS / "board", "arm", "--", "true"], check=True)
boot("arm64")
main()
