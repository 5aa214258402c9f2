#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The writer: old files, links, pipes, the size limit and a full disk."""
import os
import pathlib
import resource
import signal
import subprocess
import time

from tracegen import (MKTRACE, NO_EXIT, TAIL_CALL, Case, Trace, busy_trace, call, enter, leave,
                      main, thread, unwound)


def long_trace():
    trace = Trace("a").events(0, thread(1))
    return trace.events(0, *[call(1, 1, 0)] * 2000, repeats=20)


def committed_trace(limit: int) -> Trace:
    """Some megabytes, which a thread writes. It says so when the last has been handed over."""
    trace = Trace("a").add("commit", limit).events(0, thread(1))
    return trace.events(0, *[call(1, 1, 0)] * 2000, repeats=500).add("say", "taken").end()


def all_threads_sleep(pid: int) -> bool:
    files = pathlib.Path(f"/proc/{pid}").glob("task/*/stat")
    return all(") S " in file.read_text() for file in files)


def small_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))


class Writer(Case):
    def files(self):
        return {path.name: path.read_bytes() for path in pathlib.Path(self.folder).iterdir()}

    def test_the_old_file_is_kept(self):
        self.save(b"old")
        pathlib.Path(self.folder, "sledtrace.data.old").write_bytes(b"older")
        data = self.save(busy_trace())
        self.assertEqual(self.files(), {"sledtrace.data": data, "sledtrace.data.old": b"old"})

    def test_discarding_leaves_what_was_there(self):
        for before in ({}, {"sledtrace.data": b"old"},
                       {"sledtrace.data": b"old", "sledtrace.data.old": b"older"}):
            for name, data in before.items():
                pathlib.Path(self.folder, name).write_bytes(data)
            subprocess.run([MKTRACE, self.path], input=b"mark 1\n", check=True)
            self.assertEqual(self.files(), before)

    def test_a_link_stays_a_link(self):
        pathlib.Path(self.folder, "real").write_bytes(b"old")
        os.symlink("real", self.path)
        data = self.save(busy_trace())
        self.assertEqual(self.files(), {"sledtrace.data": data, "real": data, "real.old": b"old"})

    def test_standard_output(self):
        self.assertEqual(long_trace().write("-").stdout, self.save(long_trace()))

    def test_a_piece_larger_than_a_chunk(self):
        self.save(Trace("a").events(0, thread(1), *[call(1, 1, 0)] * 200000))
        self.expect(self.json("report"), calls=200000, complete=True)

    def test_the_size_limit_is_filled_and_never_passed(self):
        for limit in [*range(1000, 1030), 12345, 65536, 200000]:
            trace = long_trace().probe(1, 0, 0).end(losses=[(0, 0, 5), (1, 0, 6), (2, 0, 7)])
            self.assertEqual(trace.write(self.path, limit).returncode, 3)
            self.assertIn(limit - os.path.getsize(self.path), range(32))
            self.expect(self.json("report"), end="max_size", complete=True, lost=18)

    def test_the_size_limit_among_small_records(self):
        for limit in range(76, len(self.save(busy_trace())), 7):
            self.assertEqual(busy_trace().write(self.path, limit).returncode, 3)
            self.assertLessEqual(os.path.getsize(self.path), limit)
            self.expect(self.json("report"), end="max_size", lost=17)

    def test_compression_keeps_every_record(self) -> None:
        trace = Trace("a").function(0x4000, "b").function(0x12345, "c").events(0, thread(1))
        for first in range(0, 6000000, 3000):
            trace.events(0, *(call(first + 600 * i, first + 600 * i + first % 599, function,
                                   enter(first + 600 * i, function, flags) + ending)
                              for i, (function, flags, ending) in enumerate([
                                  (0, NO_EXIT, []), (0x4000, TAIL_CALL, leave(first + 600)),
                                  (0x12345, 0, unwound(first + 1200))])))
        plain = len(self.save(trace)), self.tool("export", "--format", "jsonl").stdout
        trace.write(self.path, 0, "compress")
        self.assertLess(os.path.getsize(self.path), plain[0] // 5)
        self.assertEqual(self.tool("export", "--format", "jsonl").stdout, plain[1])

    def test_compression_keeps_to_the_size_limit(self) -> None:
        trace = Trace("a").events(0, thread(1))
        for first in range(0, 400000000, 1000000):
            trace.events(0, *(call(first + i * i * 81, first + i * i * 90, 0) for i in range(9)))
        for limit in 1000, 1500, 2345:
            self.assertEqual(trace.write(self.path, limit, "compress").returncode, 3)
            self.assertIn(limit - os.path.getsize(self.path), range(200))
            self.expect(self.json("report"), end="max_size", complete=True)

    def test_a_full_disk_is_one_error_and_the_rest_reads(self):
        done = long_trace().mark(5).write(self.path, preexec_fn=small_disk)
        self.assertEqual((done.returncode, done.stderr.count(b"cannot write the trace")), (1, 1))
        self.expect(self.json("report"), calls=16000, end="cut_off")

    def test_a_full_disk_tells_how_much_the_backlog_had(self):
        done = committed_trace(8 << 20).write(self.path, preexec_fn=small_disk)
        self.assertEqual((done.returncode, done.stderr.count(b"cannot write the trace")), (1, 1))
        self.assertRegex(done.stderr, rb"[1-9]\d* KiB of events were recorded but not written")
        self.expect(self.json("report"), end="cut_off")

    def said_before_any_read(self, limit: int) -> str:
        script, said = pathlib.Path(self.folder, "script"), pathlib.Path(self.folder, "said")
        script.write_text("".join(committed_trace(limit).lines))
        with script.open() as source, said.open("w") as errors, subprocess.Popen(
                [MKTRACE, "-"], stdin=source, stdout=subprocess.PIPE, stderr=errors) as writer:
            while not all(all_threads_sleep(writer.pid) for _ in range(10)):
                time.sleep(0.01)
            early = said.read_text()
            self.save(writer.communicate()[0])
        self.expect(self.json("report"), calls=1000000, complete=True)
        return early

    def test_a_stalled_pipe_holds_nobody_up(self):
        self.assertEqual(self.said_before_any_read(8 << 20), "taken")

    def test_the_backlog_keeps_to_its_limit(self):
        self.assertEqual(self.said_before_any_read(1 << 20), "")

    def test_no_such_folder(self):
        done = busy_trace().write(os.path.join(self.folder, "none", "x"))
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot create", done.stderr)


main()
