# SPDX-License-Identifier: GPL-2.0
"""Runs a command on a pseudo-terminal, and keeps its screen in a terminal emulator."""
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from typing import Any

import pyte

UP, DOWN, RIGHT, LEFT = "\033OA", "\033OB", "\033OC", "\033OD"
ENTER, BACK = "\r", "\x7f"
PATIENCE = 60

# pyte knows all of the Linux console's sequences, but not xterm's for scrolling and repeating.
USUAL = {"TERM": "linux", "LC_ALL": "C.UTF-8", "NO_COLOR": "", "DEBUGINFOD_URLS": ""}


class Terminal:
    def __init__(self, command: list[str], size: tuple[int, int] = (80, 24),
                 variables: dict[str, str] | None = None, **options: Any):
        self.master, self.slave = pty.openpty()
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.resize(*size)
        self.modes = termios.tcgetattr(self.slave)
        inherited = {name: value for name, value in os.environ.items()
                     if name not in ("LINES", "COLUMNS")}
        self.process = subprocess.Popen(
            command, env=inherited | USUAL | (variables or {}), start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
            **({"stdin": self.slave, "stdout": self.slave, "stderr": subprocess.PIPE} | options))

    def resize(self, columns: int, rows: int) -> None:
        """A serial line has the size 0 by 0."""
        self.screen.resize(rows or 24, columns or 80)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    @property
    def lines(self) -> list[str]:
        return ["".join(self.screen.buffer[y][x].data for x in range(self.screen.columns)).rstrip()
                for y in range(self.screen.lines)]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def selected(self) -> str:
        """The reversed line between the bars at the top and the bottom."""
        return "".join(line for y, line in enumerate(self.lines[1:-1], 1)
                       if self.screen.buffer[y][0].reverse)

    def read(self, seconds: float) -> bool:
        if not select.select([self.master], [], [], seconds)[0]:
            return False
        data = os.read(self.master, 1 << 16)
        self.received += data
        self.stream.feed(data)
        return True

    def until(self, holds: Callable[[], object]) -> "Terminal":
        """A frame is whole once the cursor is back in the last line."""
        deadline = time.monotonic() + PATIENCE
        while self.read(0) or self.screen.cursor.y != self.screen.lines - 1 or not holds():
            if time.monotonic() > deadline or self.process.poll() is not None:
                errors = self.process.stderr if self.process.poll() is not None else None
                raise AssertionError(f"the screen stays at:\n{self.text}\n"
                                     f"{errors.read().decode() if errors else ''}")
            self.read(0.02)
        return self

    def type(self, keys: str) -> "Terminal":
        os.write(self.master, keys.encode())
        return self

    def shows(self, *texts: str) -> "Terminal":
        """Waits for all of these, and for the end of any reading."""
        return self.until(lambda: "reading" not in self.lines[0] and
                          all(text in self.text for text in texts))

    def selects(self, text: str) -> "Terminal":
        return self.until(lambda: text in self.selected)

    def wait(self) -> tuple[int, str]:
        """Returns the exit status and the messages."""
        deadline = time.monotonic() + PATIENCE
        while self.read(0.005) or self.process.poll() is None:
            if time.monotonic() > deadline:
                raise AssertionError(f"it does not end:\n{self.text}")
        return self.process.wait(), self.process.communicate()[1].decode()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)
