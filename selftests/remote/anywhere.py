# SPDX-License-Identifier: GPL-2.0
"""What --remote must do with any board. 'ssh board' reaches that, and its programs are stripped."""
import json
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile

sys.path.append("../views")
from console import PATIENCE, Console, children, eventually  # noqa: E402,F401
from tracegen import SLEDTRACE, Case, main  # noqa: E402,F401

SCRATCH = tempfile.TemporaryDirectory()
TOP = pathlib.Path(SCRATCH.name)
LOGIN, SYSROOT, DEBUG_FILES, STRIPPED = (TOP / name for name in ("login", "full", "debug", "work"))
SCRIPTS = pathlib.Path(os.environ["SLEDTRACE_SOURCE"], "scripts")
os.environ["PATH"] = f"{LOGIN}:{os.environ['PATH']}:/usr/sbin"
os.environ.pop("DEBUGINFOD_URLS", None)

# Nothing else on a shared machine has this name.
NAME = f"motord{os.getpid()}"


def build(prefix: str) -> None:
    for folder in (SYSROOT, DEBUG_FILES, STRIPPED):
        folder.mkdir()
    for name, *flags in ((NAME, "motord.c", "-Wl,--build-id=none"),
                         ("plugin.so", "plugin.c", "-shared", "-fPIC")):
        full, debug = SYSROOT / name, DEBUG_FILES / f"{name}.debug"
        for tool, *words in (("gcc", "-O1", "-g", *flags, "-o", full),
                             ("objcopy", "--only-keep-debug", full, debug),
                             ("objcopy", "-S", f"--add-gnu-debuglink={debug}", full,
                              STRIPPED / name)):
            subprocess.run([prefix + str(tool), *words], check=True)


def on_board(command: str) -> str:
    """Its last line, since a login script may print too."""
    done = subprocess.run(["ssh", "-T", "board", command], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=PATIENCE)
    assert done.returncode == 0, done
    return done.stdout.split("\n")[-2] if "\n" in done.stdout else ""


class Remote(Case):
    """The board's home folder has the stripped files, and NAME is running there."""

    def record(self, *words: str, status: int = 0) -> subprocess.CompletedProcess:
        return self.tool("record", "--remote", "board", *words, status=status, timeout=PATIENCE)

    def start(self, *words: str) -> subprocess.Popen:
        """A recording of NAME, once its hooks are live."""
        recorder = subprocess.Popen(
            [SLEDTRACE, "record", "--remote", "board", "-p", NAME, "-f", "control_*", "--sysroot",
             str(SYSROOT), *words], cwd=self.folder, stderr=subprocess.PIPE, text=True,
            start_new_session=True)
        self.addCleanup(recorder.communicate)
        self.addCleanup(recorder.kill)
        self.read_until(recorder, "tracing 1 function")
        self.await_state("hooked")
        return recorder

    def read_until(self, recorder: subprocess.Popen, text: str) -> None:
        lines = []
        while text not in "".join(lines):
            lines.append(recorder.stderr.readline())
            self.assertTrue(lines[-1], lines)

    def finish(self, recorder: subprocess.Popen, status: int) -> str:
        messages = recorder.stderr.read()
        self.assertEqual(recorder.wait(), status, messages)
        return messages

    def calls(self, *options: str) -> dict[str, int]:
        return {row["name"]: row["calls"] for row in self.json("report", *options)["functions"]}

    def await_state(self, state: str) -> None:
        on_board(f"until grep -q {state} state; do sleep 0.05; done")

    def await_calls(self) -> None:
        eventually(lambda: os.path.exists(self.path) and b"control_step" in subprocess.run(
            [SLEDTRACE, "replay", "-i", self.path], capture_output=True).stdout)

    def assert_left_alone(self) -> None:
        self.await_state("intact")
        on_board("kill -0 $(cut -d ' ' -f 2 state)")
        self.assertEqual(on_board('echo "${TMPDIR:-/tmp}"/sledtrace.*')[-1], "*")

    def lose_the_link(self, number: int, message: str) -> None:
        recorder = self.start("--remote-timeout", "4" if number == signal.SIGSTOP else "60")
        self.await_calls()
        os.kill(children(recorder.pid)[0], number)
        if number == signal.SIGSTOP:
            # So that it is the board that notices.
            recorder.send_signal(signal.SIGSTOP)
            self.await_state("intact")
            recorder.send_signal(signal.SIGCONT)
        self.assertRegex(self.finish(recorder, 1), f"(?s){message}.*sledtrace.data has what")
        self.assertGreater(self.calls()["control_step"], 0)
        self.assert_left_alone()


class Anywhere:
    def test_ctrl_c_ends_with_a_whole_compressed_trace(self):
        recorder = self.start()
        self.await_calls()
        os.killpg(recorder.pid, signal.SIGINT)
        self.assertEqual(self.finish(recorder, 0), "sledtrace: wrote sledtrace.data\n")
        self.expect(self.json("report"), complete=True, lost=0)
        self.assertEqual(os.stat(self.path).st_mode & 0o777, 0o600)
        self.assert_left_alone()

    def test_a_dropped_link_keeps_what_has_arrived(self):
        self.lose_the_link(signal.SIGKILL, "the link to board has dropped")

    def test_a_command_gets_its_words_as_text_and_its_names_from_the_pc(self):
        words = "a b", "$(touch pwned)", "';touch pwned;'", "", "x\ny\\", "-o", "*"
        done = self.record("-f", "control_*", "-x", "`touch pwned`", "--sysroot", str(SYSROOT),
                           "--allow-later", "--", f"./{NAME}", "20000", *words)
        self.assertEqual(done.stdout, "".join(f"<{word}>" for word in words))
        self.assertEqual(self.calls(), {"control_step": 20000, "control_hidden": 2})
        self.assertLess(os.path.getsize(self.path), 5 * 20000)
        on_board("test ! -e pwned")

    def test_types_come_from_the_pc(self):
        for sysroot in (SYSROOT, DEBUG_FILES):
            self.record("-f", "control_step", "--args", "control_step@request->topic,speed",
                        "--sysroot", str(sysroot), "--", f"./{NAME}", "2")
            lines = map(json.loads, self.tool("export", "--format", "jsonl").stdout.splitlines())
            self.assertEqual([line["args"] for line in lines if "name" in line],
                             [{"request->topic": "wheel", "speed": speed} for speed in (0, 1)])

    def test_conditions_get_their_types_from_the_pc_too(self):
        for option, calls in (("--when", 1), ("--trigger", 8)):
            self.record("-f", "control_step", option, "control_*:speed==7 && request->length>0",
                        "--sysroot", str(SYSROOT), "--", f"./{NAME}", "10")
            self.assertEqual(self.calls(), {"control_step": calls})

    def test_the_kernels_events_and_the_heap(self):
        self.record("--why", "--heap", "-f", "control_step", "--sysroot", str(SYSROOT), "--",
                    f"./{NAME}", "3")
        self.assertEqual(self.calls()["control_step"], 3)
        self.assertIn([1234, "keep_memory"], [[leak["bytes"], leak["stack"][0]]
                                              for leak in self.json("report", "--leaks")["leaks"]])
        self.assertIn("system call", self.tool("export", "--format", "chrome").stdout)

    def test_doctor(self):
        self.assertRegex(self.tool("doctor", "--remote", "board").stdout,
                         r"(?s)\Amodule.*record will use: attach")

    def test_top_lets_ssh_ask_about_the_host_key(self):
        known = LOGIN / "known_hosts"
        self.addCleanup(known.write_text, known.read_text())
        known.write_text("")
        top = Console(self, "top", "--remote", "board", "-p", NAME, "-f", "control_*", "--sysroot",
                      str(SYSROOT), "--interval", "100ms")
        eventually(lambda: b"(yes/no" in top.read())
        top.type(b"yes\n")
        top.frame("control_step")
        top.type(b"q")
        self.assertEqual(top.status(), 0)
        self.assertTrue(top.is_restored())
        self.assert_left_alone()


def start_target() -> None:
    on_board(f"./{NAME} loop >/dev/null 2>&1 & until [ -e state ]; do sleep 0.05; done")


def copy_tool(path: pathlib.Path, source: str = SLEDTRACE) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(shutil.which(source), path)
