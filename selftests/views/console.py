# SPDX-License-Identifier: GPL-2.0
"""Runs the tool under a pseudo-terminal, and waits for things to happen."""
import contextlib
import os
import pathlib
import pty
import re
import select
import signal
import subprocess
import termios
import time

from tracegen import SLEDTRACE

PATIENCE = 120
FRAME = rb"\x1b\[H((?:(?!\x1b\[H).)*?)\x1b\[J"

# A shell's part: SIGTSTP stops only a process group with a parent elsewhere in its session.
SHELL = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
job = os.fork()
if not job:
    os.setpgid(0, 0)
    if os.environ["FOREGROUND"] == "True":
        os.tcsetpgrp(0, os.getpid())
    signal.signal(signal.SIGTTOU, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def state(pid):
    return pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]


def children(pid):
    return list(map(int, pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


class Console:
    """A command in the foreground of a terminal whose size is 0 by 0, as a serial line's is."""

    def __init__(self, case, *args, term="vt100", foreground=True):
        self.ours, self.theirs = pty.openpty()
        self.modes, self.text = termios.tcgetattr(self.theirs), b""
        self.shell = subprocess.Popen(
            ["python3", "-c", SHELL, SLEDTRACE, *args], stdin=self.theirs, stdout=self.theirs,
            stderr=self.theirs, start_new_session=True,
            env={**os.environ, "TERM": term, "FOREGROUND": str(foreground)})
        case.addCleanup(self.close)

    def close(self):
        with contextlib.suppress(IndexError, OSError):
            if self.shell.poll() is None:
                os.kill(self.pid(), signal.SIGKILL)
        self.shell.wait()
        os.close(self.ours)
        os.close(self.theirs)

    def pid(self):
        return children(self.shell.pid)[0]

    def read(self):
        while select.select([self.ours], [], [], 0)[0]:
            self.text += os.read(self.ours, 65536)
        return self.text

    def frames(self):
        return [frame.decode().replace("\x1b[K", "").splitlines()
                for frame in re.findall(FRAME, self.read(), re.S)]

    def frame(self, pattern):
        """The next one that matches."""
        def matching():
            return [frame for frame in self.frames() if re.search(pattern, "\n".join(frame))]

        self.read()
        self.text = b""
        try:
            eventually(matching)
        except AssertionError as error:
            raise AssertionError(f"no frame has {pattern}: {self.text[-2000:]!r}") from error
        return matching()[0]

    def type(self, keys):
        os.write(self.ours, keys)

    def is_restored(self):
        return termios.tcgetattr(self.theirs) == self.modes

    def status(self):
        eventually(lambda: (self.read(), self.shell.poll())[1] is not None)
        self.read()
        return self.shell.returncode
