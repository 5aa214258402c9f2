#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""--remote against busybox and dropbear on the emulated ARM board, which has no sledtrace."""
import atexit
import os
import signal
import subprocess

from anywhere import (LOGIN, SCRIPTS, STRIPPED, TOP, Anywhere, Remote, build,
                      copy_tool, main, on_board, start_target)

SETUP = "mv /usr/bin/sledtrace* /work; cp work/* /root; echo up; sleep 100000"

# The board's /run and /var/tmp are missing.
SPOIL = {"noexec": "mount -t tmpfs -o noexec none",
         "full": "mount -t tmpfs -o size=1m none"}


def boot(arch: str) -> None:
    build("arm-linux-gnueabihf-")
    board = subprocess.Popen([SCRIPTS / "board", arch, "--ssh", LOGIN, "--put", STRIPPED, "--",
                              SETUP], stdout=subprocess.PIPE, text=True)
    atexit.register(board.wait)
    atexit.register(board.terminate)
    assert board.stdout.readline() == "up\n"
    with open(LOGIN / "config", "a") as config:
        config.write("RequestTTY force\n")
    os.environ["SLEDTRACE_TOOLS"] = str(SCRIPTS.parent / "build")
    start_target()


class Board(Remote, Anywhere):
    def spoil(self, how: str, folder: str) -> None:
        on_board(f"{SPOIL[how]} {folder}")
        self.addCleanup(on_board, f"umount {folder}")

    def test_a_silent_link_keeps_what_has_arrived(self):
        self.lose_the_link(signal.SIGSTOP, "nothing has come from board for 4 seconds")

    def test_folders_that_cannot_hold_the_tool_are_passed_over(self):
        self.spoil("noexec", "/tmp")
        self.spoil("full", "/dev/shm")
        self.tool("doctor", "--remote", "board")
        on_board("mount -o bind /root /root && mount -o remount,bind,ro /root")
        self.addCleanup(on_board, "umount -l /root")
        self.assertIn("full, read-only, noexec",
                      self.tool("doctor", "--remote", "board", status=1).stderr)
        self.assertEqual(on_board("find /tmp /dev/shm /root -name 'sledtrace*'"), "")

    def test_the_tool_is_found_in_a_build_tree_and_after_make_install(self):
        build_tree, prefix = TOP / "build", TOP / "prefix"
        copy_tool(build_tree / "arm" / "sledtrace", f"{SCRIPTS.parent}/build/arm/sledtrace")
        subprocess.run(["make", "-s", "-C", SCRIPTS.parent, f"O={build_tree}/pc",
                        f"PREFIX={prefix}", "install-boards"], check=True)
        for path in (build_tree / "pc/sledtrace", prefix / "bin/sledtrace"):
            subprocess.run([copy_tool(path), "doctor", "--remote", "board"], check=True,
                           env={**os.environ, "SLEDTRACE_TOOLS": ""}, stdout=subprocess.DEVNULL)

    def test_detach_mends_what_a_killed_recorder_has_left(self):
        recorder = self.start("--attach", "ptrace")
        on_board("kill -9 $(grep -lx sledtrace /proc/[0-9]*/comm | cut -d / -f 3)")
        self.assertIn("sledtrace detach --remote board", self.finish(recorder, 1))
        pid = on_board("cat state").split()[1]
        self.tool("detach", "--remote", "board", "-p", pid)
        self.assertEqual(on_board(f"grep -c memfd /proc/{pid}/maps; true"), "0")
        self.assert_left_alone()


if __name__ == "__main__":
    boot("arm")
    main()
