#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Whatever a board sends, the PC ends with a message, and writes only its trace."""
import os
import pathlib
import random
import struct
import subprocess

from anywhere import DEBUG_FILES, NAME, PATIENCE, STRIPPED, Case, build, main

TOOL = os.path.abspath(os.environ.get("SANITIZED", "sledtrace-sanitized"))
ROUNDS = 25 * int(os.environ.get("FUZZ_SCALE", 1))
SYMBOLS, TYPES, CODE, HOOKS, BUILD, OUTPUT = range(6)


def query(kind: int, number: int = 0, data: bytes = b"", id_size: int = 0) -> tuple[str, bytes]:
    return "Q", struct.pack("<Q4I", 0, 0, id_size, kind, number) + data


def conversation() -> list[tuple[str, bytes]]:
    code = (STRIPPED / "plugin.so").read_bytes()
    build_id = code[code.index(b"\3\0\0\0GNU\0") + 8:][:20]
    pieces = [code[at:at + 4000] for at in range(0, len(code), 4000)]
    return [("H", b""), ("B", b""), ("E", b"a message\n"),
            query(SYMBOLS, 0, build_id + b"/plugin.so\0plugin.so.debug\0", 20), query(TYPES),
            *(query(CODE, len(piece), piece) for piece in pieces), query(TYPES), query(HOOKS),
            query(BUILD, 8), query(OUTPUT, 1), ("O", b"snapshot"), query(OUTPUT), ("C", b"text"),
            ("O", b"trace"), ("X", b"\0\0")]


def damage(rng: random.Random, frames: list[tuple[str, bytes]]) -> bytes:
    for _ in range(rng.randrange(1, 4)):
        at = rng.randrange(len(frames))
        kind, data = frames[at]
        place = rng.randrange(min(len(data), rng.choice((32, 5000))) + 1)
        frames[at] = rng.choice((
            (kind, data[:place] + rng.randbytes(1) + data[place + 1:]), (kind, data[:place]),
            (kind, data[:place].ljust(4080, b"\xff")), (rng.choice("BMSPNHOECQX"), data),
            rng.choice(frames)))
    return encode(frames)


def encode(frames: list[tuple[str, bytes]]) -> bytes:
    return b"".join(b"@sledtrace@%s%04x%s" % (kind.encode(), len(data), data)
                    for kind, data in frames)


class Fuzz(Case):
    def play(self, stream: bytes, then: str) -> subprocess.CompletedProcess:
        folder = pathlib.Path(self.folder)
        (folder / "stream").write_bytes(stream)
        (folder / "ssh").write_text(f"#!/bin/sh\ncat stream &\n{then}\n")
        (folder / "ssh").chmod(0o755)
        done = subprocess.run(
            [TOOL, "record", "--remote", "board", "-p", NAME, "--args", "control_*", "--sysroot",
             DEBUG_FILES], cwd=folder, capture_output=True, timeout=PATIENCE,
            env={**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"})
        self.assertIn(done.returncode, (0, 1, 2), done.stderr)
        self.assertNotRegex(done.stderr, b"Sanitizer|runtime error")
        self.assertEqual({name for name in os.listdir(folder) if "sledtrace.data" not in name},
                         {"stream", "ssh", "replies"})
        return done

    def test_a_sound_board_gets_symbols_and_types_but_no_dwarf(self):
        self.assertEqual(self.play(encode(conversation()), "cat >replies; exit").returncode, 0)
        replies = pathlib.Path(self.folder, "replies").read_bytes()
        self.assertRegex(replies, rb"(?s)\0control_hidden\0.*\nparameter .* value\n")
        self.assertNotIn(b"GNU C", replies)
        self.assertEqual(pathlib.Path(self.path + ".1").read_bytes(), b"snapshot")

    def test_a_damaged_one(self):
        rng = random.Random(int(os.environ.get("FUZZ_SEED", 1)))
        for _ in range(ROUNDS):
            self.play(damage(rng, conversation()), "exec cat >replies")


build("")
main()
