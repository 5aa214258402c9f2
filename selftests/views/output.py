#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Names, colours, sorting and mistakes on the command line."""
import json
import os
import select
import subprocess
import xml.etree.ElementTree as xml
from concurrent.futures import ThreadPoolExecutor

from tracegen import (SLEDTRACE, Case, Trace, busy_trace, call, enter, join_chunks, leave, main,
                      split_chunks, thread)

NASTY = b'<b a="1">&\\;\n\x1b[31m\xff\xc3\xa9\xef\xbf\xbf'


def each_once(trace, count):
    return trace.events(0, thread(1), *(call(100 * i, 101 * i + 1, i) for i in range(count)))


class Output(Case):
    def test_names_stay_text(self):
        self.save(each_once(Trace(NASTY, path=NASTY), 1).name(1, NASTY))
        shown = '<b a="1">&\\;\\x0a\\x1b[31m\\xff\u00e9\uffff'
        for view in ("replay", "report", "info"):
            self.assertIn(shown, self.tool(view).stdout)
        self.expect(self.json("report")["functions"][0], name=shown, object=shown)
        self.expect(self.json("info")["threads"][0], name=shown)
        timeline = json.loads(self.tool("export", "--format", "chrome").stdout)
        self.expect(timeline["traceEvents"][0], name=shown)
        self.assertEqual(self.tool("export", "--format", "folded").stdout,
                         shown.replace(";", "\\x3b") + " 1\n")
        picture = xml.fromstring(self.tool("export", "--format", "flamegraph").stdout)
        self.assertIn(shown.replace("\uffff", "\\xef\\xbf\\xbf"), list(picture.itertext()))

    def test_functions_of_one_name_stay_apart(self):
        trace = each_once(Trace("init", "init", "_Z3addi", "_Z3addd", "_Z4oncev"), 5)
        self.assertEqual([line.split("|")[1] for line in self.tree(trace)],
                         ["init [app+0x1000];", "init [app+0x1010];", "add(int);", "add(double);",
                          "once();"])
        self.assertEqual([(row["name"], row["address"], row["total_ns"])
                          for row in self.json("report")["functions"][3:]],
                         [("init", "0x1010", 2), ("init", "0x1000", 1)])

    def test_the_last_thread_name_wins(self):
        self.save(each_once(Trace("a").name(1, "first"), 1).name(1, "second").name(2, "idle"))
        self.assertEqual([t["name"] for t in self.json("info")["threads"]], ["second"])

    def test_sorting(self):
        self.save(Trace("a", "b", "c").events(
            0, thread(1), call(0, 100, 2, call(1, 9, 1), call(9, 11, 1), call(20, 95, 0))))
        for key, order in dict(total="cab", self="acb", calls="bac", name="abc", max="cab").items():
            rows = self.json("report", "--sort", key)["functions"]
            self.assertEqual("".join(row["name"] for row in rows), order)

    def test_info(self):
        self.save(busy_trace())
        info = self.json("info")
        self.expect(info, command="app --run", machine="arm", attach="module", transport="perf",
                    resolution_ps=16000, overhead_ps=95500, stall_ns=250000, lost=17, waits=1,
                    duration_ns=6950 * 16, end="target_killed", end_status=11)
        self.expect(info["objects"][0], build_id="01ab00ff", functions=5)

    def test_every_view_shows_waits_and_losses(self):
        self.save(busy_trace())
        for view in ("replay", "report"):
            self.assertIn("17 lost, 1 wait", self.tool(view).stdout)
        for name in ("chrome", "flamegraph", "folded", "gmon"):
            done = self.tool("export", "--format", name, "-o", "x")
            self.assertIn("17 lost, 1 wait", done.stderr)

    def test_colour_only_on_a_terminal(self):
        self.save(busy_trace())
        self.assertIn(b"\x1b[", self.report_on_a_terminal())
        self.assertNotIn(b"\x1b[", self.report_on_a_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.tool("report", env={**os.environ, "TERM": "xterm"}).stdout)

    def test_help_for_one_command(self):
        self.assertEqual(self.tool("help", "info").stdout, self.tool("info", "--help").stdout)

    def test_mistakes(self):
        data = self.save(busy_trace())
        for words, *args in (("with -i", "replay", "file"), ("not one of", "report", "-s", "x"),
                             ("--format", "export"), ("not one of", "export", "--format", "x"),
                             ("'--json' takes no value", "info", "--json=1"),
                             ("unknown option '-z'", "info", "--json", "-zi"),
                             ("unknown command 'x'", "help", "x"),
                             ("trace itself", "export", "--format", "chrome", "-o", self.path)):
            self.assertIn(words, self.tool(*args, status=2).stderr)
        self.assertEqual(os.path.getsize(self.path), len(data))
        done = self.tool("export", "--format", "chrome", "-o", "/dev/full", status=1)
        self.assertIn("No space left", done.stderr)

    def test_a_long_replay_is_printed_as_it_is_read(self) -> None:
        trace = Trace("a", "b").events(0, thread(1), call(1, 1, 1)).events(1, thread(2))
        trace.events(1, call(1, 1, 0) * 1000, repeats=300).events(0, call(2, 2, 1))
        data = self.save(trace)
        with self.start_replay() as replay, ThreadPoolExecutor() as pool:
            written = pool.submit(replay.stdin.write, data[:-100])
            lines = [replay.stdout.readline(), replay.stdout.readline()]
            rest = pool.submit(replay.stdout.readlines)
            written.result()
            replay.stdin.write(data[-100:])
            replay.stdin.close()
            lines += rest.result()
        self.assertEqual(lines[:2], [b"# thread 2\n", b"   0.000 us | a();\n"])
        self.assertEqual(lines[300001:300006], [
            b"# thread 2: 300000 calls\n", b"\n", b"# thread 1: 2 calls\n",
            b"   0.000 us | b();\n", b"   0.000 us | b();\n"])

    def test_a_live_replay_takes_its_threads_in_turn(self) -> None:
        trace = Trace("a", "b").events(0, thread(1), enter(1, 0), call(2, 3, 1))
        trace.events(1, thread(2), call(4, 5, 1))
        for time in range(10, 1000):
            trace.mark(time)
        chunks = split_chunks(self.save(trace.events(0, leave(2000))))
        data, sent = join_chunks(chunks), 0
        with self.start_replay() as replay:
            for count in range(7, len(chunks) - 2):
                sent += os.write(replay.stdin.fileno(), data[sent:len(join_chunks(chunks[:count]))])
                if select.select([replay.stdout], [], [], 0.1)[0]:
                    break
            lines = replay.communicate(data[sent:])[0].decode().splitlines()
        self.assertEqual([line.split("|")[-1].strip() for line in lines if line][:10], [
            "# thread 1", "a() {", "b();", "# thread 2", "b();", "# thread 2: 1 call",
            "# thread 1, continued", "} /* a */", "# thread 1: 2 calls",
            "# 3 calls recorded, 0 lost, 0 waits for the reader"])

    def start_replay(self) -> subprocess.Popen:
        return subprocess.Popen([SLEDTRACE, "replay", "-i", "-"], stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE)

    def test_replay_with_no_room_to_spool(self):
        self.save(Trace("a").events(0, thread(1)).events(0, call(1, 1, 0) * 1000, repeats=100))
        done = self.tool("replay", status=1, env={**os.environ, "TMPDIR": self.path})
        self.assertEqual((done.stdout, done.stderr.count("set TMPDIR")), ("", 1))


main()
