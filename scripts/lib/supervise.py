# SPDX-License-Identifier: GPL-2.0
"""Runs QEMU for scripts/board, unpacks what scripts/guest/relay.c sends, and ends the board.

QEMU writes to plain files, which are followed here: its UARTs drop bytes when a pipe is full.
"""
import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Iterator, Optional

MAGIC = b"\xf5\x1e\xd7"
HEADER_SIZE = 6
CONSOLE = "console"
BOOT_SECONDS = 300
TIMED_OUT = 124
FAILED = 125


class BoardError(Exception):
    def __init__(self, message: str, status: int = FAILED) -> None:
        super().__init__(message)
        self.status = status


class Line:
    """A growing file of frames, with console text between them."""

    def __init__(self, path: Path) -> None:
        path.touch()
        self.file = path.open("rb")
        self.pending = b""

    def read(self) -> Iterator[tuple[str, bytes]]:
        data = self.pending + self.file.read()
        at = 0
        while at < len(data):
            start = data.find(MAGIC[:1], at)
            if start != at or not MAGIC.startswith(data[at:at + len(MAGIC)]):
                end = len(data) if start < 0 else max(start, at + 1)
                yield CONSOLE, data[at:end]
            else:
                end = at + HEADER_SIZE + int.from_bytes(data[at + 4:at + 6], "little")
                if end > len(data):
                    break
                yield chr(data[at + 3]), data[at + HEADER_SIZE:end]
            at = end
        self.pending = data[at:]


class Board:
    def __init__(self, folder: Path, shell: bool, singlestep: bool) -> None:
        self.folder = folder
        self.shell = shell
        self.singlestep = singlestep
        os.mkfifo(folder / "monitor.in")
        (folder / "monitor.out").touch()
        self.lines = [Line(folder / "console"), Line(folder / "link")]
        self.archive = (folder / "out.tar").open("wb", buffering=0)
        self.console = bytearray()
        self.searched = 0
        self.booted = False
        self.fault = ""
        self.status: Optional[int] = None

    def receive(self, channel: str, data: bytes) -> None:
        if channel == CONSOLE:
            self.console += data
        if channel in ("o", "e") or (channel == CONSOLE and self.shell):
            stream = sys.stderr if channel == "e" else sys.stdout
            stream.buffer.write(data)
            stream.buffer.flush()
        elif channel == "t":
            self.archive.write(data)
        elif channel == "b":
            self.booted = True
            # Booting one instruction at a time would take minutes.
            if self.singlestep:
                (self.folder / "monitor.in").write_text("singlestep on\n")
        elif channel == "f":
            self.fault = data.decode().strip()
        elif channel == "s":
            self.status = int(data)

    def poll(self) -> None:
        for line in self.lines:
            for channel, data in line.read():
                self.receive(channel, data)

    def panicked(self) -> bool:
        start, self.searched = max(self.searched - 80, 0), len(self.console)
        return not self.shell and self.console.find(b"Kernel panic - ", start) >= 0

    def wait(self, qemu: "subprocess.Popen[bytes]", timeout: int) -> int:
        started = time.monotonic()
        while True:
            ended = qemu.poll() is not None
            self.poll()
            elapsed = time.monotonic() - started
            if self.status is not None:
                return self.status
            if self.panicked():
                time.sleep(0.5)  # for the backtrace
                self.poll()
                raise BoardError("the kernel panicked")
            if ended:
                raise BoardError("the board stopped before the command had ended")
            if not self.booted and elapsed > BOOT_SECONDS:
                raise BoardError(f"the board did not boot in {BOOT_SECONDS} s")
            if timeout and not self.shell and elapsed > timeout:
                raise BoardError(f"gave up after {timeout} s; --timeout allows more", TIMED_OUT)
            time.sleep(0.02)

    def run(self, command: list[str], timeout: int) -> int:
        console = "stdio,signal=off,logfile" if self.shell else "file,path"
        command = ["setpriv", "--pdeathsig", "KILL", *command, "-serial", "chardev:console",
                   "-chardev", f"{console}={self.folder}/console,id=console",
                   "-monitor", f"pipe:{self.folder}/monitor"]
        messages = self.folder / "messages"
        with messages.open("wb") as errors:
            qemu = subprocess.Popen(command, stdin=None if self.shell else subprocess.DEVNULL,
                                    stdout=subprocess.DEVNULL, stderr=errors)
        try:
            return self.wait(qemu, timeout)
        except BoardError:
            tail = self.console.decode(errors="replace").splitlines()[-80:]
            for text in tail + messages.read_text().splitlines():
                print(text, file=sys.stderr)
            raise
        finally:
            qemu.terminate()
            qemu.wait()

    def copy_out(self, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        if subprocess.run(["tar", "-xmf", self.folder / "out.tar", "--no-same-owner",
                           "--no-overwrite-dir", "-C", destination]).returncode:
            raise BoardError(f"cannot copy out/ to {destination}")


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path, help="a scratch folder, removed at the end")
    parser.add_argument("--timeout", type=int, default=0)
    parser.add_argument("--get", type=Path)
    parser.add_argument("--log", type=Path)
    parser.add_argument("--shell", action="store_true")
    parser.add_argument("--singlestep", action="store_true")
    split = sys.argv.index("--")
    options = parser.parse_args(sys.argv[1:split])

    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    board = Board(options.folder, options.shell, options.singlestep)
    try:
        status = board.run(sys.argv[split + 1:], options.timeout)
        if options.get:
            board.copy_out(options.get)
        if board.fault:
            raise BoardError(board.fault)
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (BoardError, OSError) as error:
        print(f"board: {error}", file=sys.stderr)
        return error.status if isinstance(error, BoardError) else FAILED
    finally:
        shutil.rmtree(options.folder)
        if options.log:
            options.log.write_bytes(board.console.replace(b"\r", b""))


if __name__ == "__main__":
    sys.exit(main())
