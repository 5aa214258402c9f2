#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""top under a pseudo-terminal, recordings through pipes, and progress."""
import fcntl
import json
import os
import pathlib
import re
import signal
import struct
import subprocess
import termios

from console import PATIENCE, Console, children, eventually, state
from tracegen import HERE, SLEDTRACE, Case, Trace, call, main, thread

QUICKLY = ("--interval", "100ms")


class Live(Case):
    def build(self):
        self.program = os.path.join(self.folder, "ticker")
        subprocess.run(["gcc", "-O2", "-fpatchable-function-entry=5",
                        os.path.join(HERE, "ticker.c"), "-o", self.program], check=True)

    def start_target(self):
        self.build()
        self.target = subprocess.Popen([self.program], stdout=subprocess.PIPE)
        self.addCleanup(self.target.communicate)
        self.addCleanup(self.target.kill)
        self.target.stdout.readline()
        self.original = self.code()
        return "-p", str(self.target.pid)

    def code(self):
        maps = pathlib.Path(f"/proc/{self.target.pid}/maps").read_text()
        start, end = (int(x, 16) for x in re.search(r"(\w+)-(\w+) r-xp.*ticker", maps).groups())
        with open(f"/proc/{self.target.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), end - start, start)

    def is_untraced(self):
        return self.code() == self.original

    def top(self, *options):
        console = Console(self, "top", *self.start_target(), *QUICKLY, *options)
        console.frame(r"s   ?often")
        self.assertFalse(self.is_untraced() or console.is_restored())
        return console

    def test_top_fits_a_vt100(self):
        console = self.top()
        frame = console.frame("a_name_that")
        self.assertEqual(max(map(len, frame)), 79)
        self.assertRegex(frame[1], r"\d+ calls recorded, at least 0 lost")
        self.assertEqual(set(re.findall(rb"\x1b.[0-9;?]*.", console.text)) - {b"\x1b[H"},
                         {b"\x1b[K", b"\x1b[J"})
        fcntl.ioctl(console.ours, termios.TIOCSWINSZ, struct.pack("4H", 7, 50, 0, 0))
        self.assertEqual(len(console.frame(r"\A(.{0,49}\n){5}.{49}\Z")), 6)

    def test_top_sorts_by_keys(self):
        console = self.top("-x", "a_name*")
        console.frame(r"\[self\].*\n.* slowly\n.* often\Z")
        console.type(b"ca")
        console.frame(r"\Aall (?s:.*)\[calls\].*\n.* often\n.* slowly\Z")

    def test_each_way_out_restores_the_terminal_and_the_target(self):
        for way in (b"q", b"\x03", signal.SIGTERM, signal.SIGHUP):
            console = self.top()
            console.type(way) if isinstance(way, bytes) else os.kill(console.pid(), way)
            self.assertEqual((console.status(), console.is_restored(), self.is_untraced()),
                             (0, True, True), console.text)
            self.assertRegex(console.frames()[-1][1], r"\d+ calls recorded, 0 lost")

    def test_a_suspended_top_traces_nothing(self):
        console = self.top()
        for _ in range(2):
            console.type(b"\x1a")
            eventually(lambda: (console.read(), state(console.pid()))[1] == "T")
            self.assertTrue(console.is_restored() and self.is_untraced())
            os.kill(console.pid(), signal.SIGCONT)
            console.frame(r"(?s)\Alatest.*often")
            self.assertFalse(console.is_restored() or self.is_untraced())

    def test_a_killed_top_leaves_no_hooks(self):
        os.kill(self.top().pid(), signal.SIGKILL)
        eventually(self.is_untraced)

    def test_top_ends_with_its_target(self):
        console = self.top()
        self.target.kill()
        self.assertEqual((console.status(), console.is_restored()), (0, True))
        self.assertIn("the target ended", console.frames()[-1][2])

    def test_top_shows_losses(self):
        console = self.top("--", "--no-wait", "--buffer", "64K")
        (recorder,) = children(console.pid())

        def switches():
            status = pathlib.Path(f"/proc/{self.target.pid}/status").read_text()
            return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])

        os.kill(recorder, signal.SIGSTOP)
        try:
            # Each round sleeps once, and writes at least 72 bytes.
            enough = switches() + 1200
            eventually(lambda: switches() > enough)
        finally:
            os.kill(recorder, signal.SIGCONT)
        console.frame(r"at least [1-9]\d* lost")

    def test_top_passes_on_a_refusal(self):
        console = Console(self, "top", *self.start_target(), "-f", "nothing")
        self.assertEqual((console.status(), console.is_restored()), (1, True))
        self.assertRegex(console.text, rb"\Asledtrace: [^\x1b]*'nothing'[^\x1b]*\Z")

    def test_top_refuses_options_that_would_starve_it(self):
        target = self.start_target()
        for option in ("-ofile", "--output=file", "--flight=1M", "--dry-run"):
            top = subprocess.run([SLEDTRACE, "top", *target, "--", option], capture_output=True)
            self.assertEqual(top.returncode, 2)
            self.assertIn(b"does not suit a live view", top.stderr)

    def test_a_newline_in_a_name_forges_no_message(self):
        self.build()
        subprocess.run(["objcopy", "--strip-debug", "--redefine-sym", "often=often\ntracing",
                        self.program], check=True)
        record = subprocess.run([SLEDTRACE, "record", "--args", "often*", "-o", os.devnull, "--",
                                 self.program, "once"], capture_output=True)
        self.assertIn(b"no values for 'often\\x0atracing' in ", record.stderr)

    def test_top_prints_plain_frames_into_a_pipe_until_it_closes(self):
        with subprocess.Popen([SLEDTRACE, "top", *self.start_target(), *QUICKLY],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as top:
            text = b""
            while text.count(b"serial_console\n") < 2 and top.poll() is None:
                text += top.stdout.readline()
            top.stdout.close()
            self.assertEqual(top.wait(PATIENCE), 0)
        self.assertNotIn(b"\x1b", text)
        self.assertTrue(self.is_untraced())

    def test_a_recording_through_a_pipe(self):
        self.build()
        with subprocess.Popen([SLEDTRACE, "record", "-o", "-", "--", self.program, "briefly"],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder:
            tree = self.tool("replay", "-i", "-", stdin=recorder.stdout).stdout
        self.assertEqual((recorder.returncode, tree.count("often();")), (0, 50))

    def test_jsonl_follows_a_running_program(self):
        with subprocess.Popen([SLEDTRACE, "record", *self.start_target(), "-o", "-"],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as recorder, \
             subprocess.Popen([SLEDTRACE, "export", "--format", "jsonl", "-i", "-"],
                              stdin=recorder.stdout, stdout=subprocess.PIPE) as export:
            lines = map(json.loads, export.stdout)
            slow = next(line for line in lines if line.get("name") == "slowly")
            recorder.terminate()
            last = list(lines)[-1]
        self.assertGreaterEqual(slow["duration_ns"], 1900000)
        self.expect(last, event="summary", end="interrupted", complete=True)

    def view_of(self, pipe):
        """Returns once it has caught SIGINT, which a test runner may have had ignored."""
        view = subprocess.Popen([SLEDTRACE, "report", "-i", "-"], stdin=pipe,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(view.communicate)
        self.addCleanup(view.kill)
        status = pathlib.Path(f"/proc/{view.pid}/status")
        eventually(lambda: int(re.search(r"SigCgt:\s(\w+)", status.read_text())[1], 16) & 2)
        return view

    def test_ctrl_c_ends_a_pipeline_with_its_view(self):
        with subprocess.Popen([SLEDTRACE, "record", *self.start_target(), "-o", "-"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
            view = self.view_of(recorder.stdout)
            self.assertIn(b"tracing", recorder.stderr.readline())
            view.send_signal(signal.SIGINT)
            recorder.send_signal(signal.SIGINT)
            self.assertIn(b"# the recording was interrupted", view.stdout.read())
        self.assertEqual((recorder.returncode, view.wait(), self.is_untraced()), (0, 0, True))

    def test_a_second_ctrl_c_ends_the_view(self):
        view = self.view_of(subprocess.PIPE)
        view.send_signal(signal.SIGINT)
        self.assertIn(b"Ctrl-C again", view.stderr.readline())
        view.send_signal(signal.SIGINT)
        self.assertEqual(view.wait(PATIENCE), -signal.SIGINT)

    def test_a_closed_pipe_ends_a_recording(self):
        with subprocess.Popen([SLEDTRACE, "record", *self.start_target(), "-o", "-"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
            recorder.stdout.read(5000)
            self.assertFalse(self.is_untraced())
            recorder.stdout.close()
            messages = recorder.stderr.read()
        self.assertEqual((recorder.returncode, self.is_untraced()), (0, True), messages)

    def test_a_closed_pipe_ends_a_flight_recording(self):
        command = [SLEDTRACE, "record", *self.start_target(), "--flight", "64K", "-o", "-"]
        recorder = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(recorder.kill)
        self.assertIn(b"tracing", recorder.stderr.readline())
        recorder.stdout.close()
        messages = recorder.communicate(timeout=PATIENCE)[1]
        self.assertEqual((recorder.returncode, self.is_untraced()), (0, True), messages)
        self.assertEqual(messages.count(b"nothing reads"), 1)

    def test_a_pipe_that_is_closed_from_the_start(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for what, status in ((self.start_target(), 0), (("--", self.program, "briefly"), 1)):
            done = subprocess.run([SLEDTRACE, "record", "-o", "-", *what], stdout=writer,
                                  stderr=subprocess.PIPE, timeout=PATIENCE)
            self.assertEqual((done.returncode, self.is_untraced()), (status, True), done.stderr)

    def test_progress_only_on_a_terminal(self):
        self.save(Trace("a").events(0, thread(1)).events(0, call(1, 1, 0) * 1000, repeats=800))
        console = Console(self, "info", "-i", self.path)
        self.assertEqual(console.status(), 0)
        self.assertRegex(console.text, rb"\A(sledtrace: read \d+%\x1b\[K\r)+\x1b\[Kcommand")
        console = Console(self, "report", "-i", self.path, term="dumb")
        self.assertEqual((console.status(), console.text.count(b"\x1b")), (0, 0))
        self.assertEqual(self.tool("info").stderr, "")

    def test_a_running_count_only_where_it_does_no_harm(self):
        target = self.start_target()
        for term, foreground, shown in (("vt100", True, True), ("dumb", True, False),
                                        ("vt100", False, False)):
            console = Console(self, "record", *target, "-o", self.path, "-d", "0.3", term=term,
                              foreground=foreground)
            self.assertEqual((console.status(), b"\x1b[K" in console.text), (0, shown), term)

    def test_a_terminal_is_no_trace(self):
        console = Console(self, "replay", "-i", "-")
        self.assertEqual((console.status(), b"is a terminal" in console.text), (1, True))


main()
