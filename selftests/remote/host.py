#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""--remote with this machine as the board, through a dropbear that has a home of its own."""
import atexit
import os
import pathlib
import platform
import signal
import socket
import subprocess
import sys

from anywhere import (LOGIN, NAME, SCRIPTS, SLEDTRACE, STRIPPED, SYSROOT, TOP, Anywhere, Remote,
                      build, copy_tool, eventually, main, start_target)

BIN = STRIPPED / "bin"

# It talks before the command and all through it, and ends with no newline.
NOISY_SHELL = f"""#!/bin/sh
export TMPDIR={STRIPPED} PATH={BIN}:/usr/bin:/bin
case $2 in *--agent*)
    printf 'Welcome\\r\\n@sledtrace@ '
    while [ -e /proc/$$ ] && printf 'You have mail.' && sleep 0.05; do :; done 2>/dev/null &
esac
exec sh "$@"
"""


def start_dropbear() -> None:
    """It finds the keys through /etc/passwd, so it gets another in a private namespace."""
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        print("TAP version 13\n1..1\nok 1 host.py # SKIP a private dropbear needs root")
        sys.exit(4)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    subprocess.run(["bash", "-c", '. "$0/common.sh"; . "$0/ssh.sh"; make_login "$@"',
                    SCRIPTS / "lib", LOGIN, STRIPPED, str(port)], check=True)
    (TOP / "shell").write_text(NOISY_SHELL)
    (TOP / "shell").chmod(0o755)
    (TOP / "passwd").write_text(f"root:x:0:0::{STRIPPED}:{TOP}/shell\n")
    (TOP / "shells").write_text(f"{TOP}/shell\n")
    server = subprocess.Popen(
        ["unshare", "-m", "sh", "-c", "mount --bind passwd /etc/passwd && "
         "mount --bind shells /etc/shells && "
         f"exec dropbear -FEs -P pid -r {STRIPPED}/.ssh/host_key -p 127.0.0.1:{port}"],
        cwd=TOP, stderr=subprocess.DEVNULL)
    atexit.register(server.terminate)
    eventually((TOP / "pid").exists)


def end_target() -> None:
    os.kill(int((STRIPPED / "state").read_text().split()[1]), signal.SIGKILL)


def await_steps(state: pathlib.Path) -> pathlib.Path:
    """Until the motord that keeps this file has made a few more. Returns its folder in /proc."""
    eventually(state.exists)
    process = pathlib.Path("/proc", state.read_text().split()[1])

    def writes() -> int:
        return int((process / "io").read_text().split("syscw:")[1].split()[0])

    before = writes()
    eventually(lambda: writes() > before + 5)
    return process


class Host(Remote, Anywhere):
    def with_ssh(self, script: str) -> dict[str, str]:
        stand_in = pathlib.Path(self.folder, "ssh")
        stand_in.write_text(f"#!/bin/sh\n{script}\n")
        stand_in.chmod(0o755)
        return {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"}

    def test_mistakes_are_refused_before_the_login(self):
        environment = self.with_ssh("touch logged-in")
        for words, message in (("record --remote -oProxyCommand=x -p 1", "is not a host"),
                               ("top --remote=-x -p 1", "is not a host"),
                               ("doctor --remote=", "is not a host"),
                               ("record --remote board", "-p"),
                               ("record --remote-timeout 9 -p 1", "only for --remote"),
                               ("record --remote board --remote-timeout 1 -p 1", "at least 3")):
            self.assertIn(message, self.tool(*words.split(), status=2, env=environment).stderr)
        for option in ("-o", "--hooks"):
            self.assertIn("no/file", self.tool("record", "--remote", "board", "-p", "1", option,
                                               "no/file", status=1, env=environment).stderr)
        self.assertEqual(os.listdir(self.folder), ["ssh"])

    def test_a_changed_host_key_is_refused(self):
        known = LOGIN / "known_hosts"
        self.addCleanup(known.write_text, known.read_text())
        known.write_text("board " + (LOGIN / "key.pub").read_text())
        with open(LOGIN / "config", "a") as config:
            config.write("Match exec \"test -e strict\"\nStrictHostKeyChecking yes\n")
        pathlib.Path(self.folder, "strict").touch()
        self.assertRegex(self.tool("doctor", "--remote", "board", status=1).stderr,
                         "(?s)Host key verification failed.*ssh could not log in to board")

    def test_no_ssh(self):
        self.assertIn("install an ssh client", self.tool("doctor", "--remote", "board", status=1,
                                                         env={"PATH": "/none"}).stderr)

    def test_a_refusal_keeps_the_old_trace(self):
        self.save(b"old")
        self.assertIn("control_step",
                      self.record("-p", NAME, "-f", "control_step", status=1).stderr)
        self.assertEqual((os.listdir(self.folder), os.path.getsize(self.path)),
                         (["sledtrace.data"], 3))

    def test_a_sysroot_that_lacks_the_program_is_named(self):
        self.assertIn(f". has no symbols for the board's {STRIPPED / NAME};",
                      self.record("-p", NAME, "-f", "control_*", "--sysroot", ".", status=1).stderr)

    def test_a_debug_file_of_another_build_is_refused(self):
        copy_tool(pathlib.Path(self.folder, f"{NAME}.debug"), "./" + os.path.relpath(SLEDTRACE))
        self.assertIn("another build", self.record("-p", NAME, "-f", "control_*", "--sysroot", ".",
                                                   status=1).stderr)

    def test_a_hook_list_is_read_on_the_pc(self):
        hooks = pathlib.Path(self.folder, "my.hooks")
        hooks.write_text(self.tool("list", "--hooks", "-f", "control_*", SYSROOT / NAME).stdout)
        self.assertIn("control_step",
                      self.record("--hooks", "my.hooks", "--dry-run", "-p", NAME).stdout)
        hooks.write_text(self.tool("list", "--hooks", SYSROOT / "plugin.so").stdout)
        self.assertIn("my.hooks is for another build",
                      self.record("--hooks", "my.hooks", "-p", NAME, status=1).stderr)

    def test_snapshots_of_a_flight_recording_are_files_on_the_pc(self):
        recorder = self.start("--flight", "1M", "--off-cpu")
        await_steps(STRIPPED / "state")
        recorder.send_signal(signal.SIGUSR1)
        self.read_until(recorder, "wrote sledtrace.data.1, and recording goes on")
        os.killpg(recorder.pid, signal.SIGTERM)
        self.finish(recorder, 0)
        for name in ("sledtrace.data", "sledtrace.data.1"):
            self.expect(self.json("report", "-i", name), complete=True)
            self.assertGreater(self.calls("-i", name)["control_step"], 0)

    def test_a_closed_pipe_ends_the_recording(self):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", '"$0" "$@" | head -c 8', SLEDTRACE, "record",
             "--remote", "board", "-p", NAME, "-f", "control_*", "--sysroot", SYSROOT, "-o", "-"],
            capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (0, b"SLEDTRC\n"))
        self.assert_left_alone()

    def test_a_killed_client_leaves_no_hooks(self):
        self.start().kill()
        self.assert_left_alone()

    def test_a_command_that_prints_outlives_the_recording(self):
        state = STRIPPED / "other" / "state"
        state.parent.mkdir()
        self.record("-f", "control_*", "--sysroot", str(SYSROOT), "-d", "100ms", "--follow",
                    "--allow-later", "--", "sh", "-c", f"cd other && exec ../{NAME} loop")
        process = await_steps(state)
        self.addCleanup(os.kill, int(process.name), signal.SIGKILL)
        self.assertEqual(sorted(os.listdir(process / "fd")), ["0", "1", "2"])
        self.assertNotIn(b"SLEDTRACE_PC", (process / "environ").read_bytes())

    def test_the_boards_own_tool_is_used_only_if_it_is_of_this_version(self):
        none = {**os.environ, "SLEDTRACE_TOOLS": self.folder}
        own = pathlib.Path(copy_tool(BIN / "sledtrace"))
        self.addCleanup(own.unlink)
        self.tool("doctor", "--remote", "board", env=none)
        own.write_bytes(own.read_bytes().replace(b"-link-", b"-LINK-"))
        self.assertRegex(self.tool("doctor", "--remote", "board", env=none, status=1).stderr,
                         f"there is no {self.folder}/.*/sledtrace\n.*make ARCH=")
        self.tool("doctor", "--remote", "board")
        folder = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())
        copy_tool(pathlib.Path(self.folder, folder, "sledtrace"), str(own))
        self.assertIn("another version",
                      self.tool("doctor", "--remote", "board", env=none, status=1).stderr)

    def test_an_unknown_architecture_is_named(self):
        self.assertIn("big-endian mips, is not supported", self.tool(
            "doctor", "--remote", "board", status=1,
            env=self.with_ssh(r"printf '@sledtrace@M000e\177ELF\1\2\1\2\10 mips'")).stderr)


build("")
start_dropbear()
start_target()
atexit.register(end_target)
main()
