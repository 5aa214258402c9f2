#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The browser, as a user sees it: keys go in through a pseudo-terminal, and screens come out."""
import os
import pathlib
import re
import signal
import subprocess
import termios
from typing import Any

from annotated import SIGNED, Annotated, annotated_trace, arguments, result
from longtrace import long_trace
from terminal import BACK, DOWN, ENTER, LEFT, RIGHT, UP, Terminal
from tracegen import (HERE, SLEDTRACE, Case, Trace, busy_trace, call, enter, family_trace, gap,
                      join_chunks, leave, main, split_chunks, thread)

WIDE = 200, 60
DRAWING = re.compile("[\u2500-\u25ff]")


def words(line: str) -> list[str]:
    return DRAWING.sub(" ", line).split()


def rows(terminal: Terminal) -> list[list[str]]:
    return [words(line) for line in terminal.lines[2:-4] if line]


def steps(count: int, slow: int) -> Trace:
    """Step N takes 1 us and N ns, but for the slow one."""
    trace = Annotated("main", "step", "read_sensor").name(1, "loop")
    trace.signature(1, (SIGNED, 4, ""), (SIGNED, 4, "number"))

    def step(number: int) -> list[int]:
        start, length = 100 + 20000 * number, 15000 if number == slow else 1000 + number
        return arguments(1, number) + call(start, start + length, 1, call(
            start + 100, start + length - 100, 2), result(1, -number))

    return trace.events(0, thread(1), call(0, 20000 * count, 0, *map(step, range(count))))


class Browser(Case):
    def browse(self, *options: str, **how: Any) -> Terminal:
        terminal = Terminal([SLEDTRACE, "tui", *options], cwd=self.folder, **how)
        self.addCleanup(terminal.close)
        return terminal

    def quit(self, terminal: Terminal, status: int = 0) -> str:
        found, messages = terminal.type("q").wait()
        self.assertEqual(found, status, messages)
        self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)
        return messages

    def report(self, *options: str) -> list[list[str]]:
        lines = self.report_on_a_terminal(*options, NO_COLOR="1").decode().splitlines()
        return [line.split() for line in lines[1:] if line and line[0] != "#"]

    def check_against_report(self, *options: str) -> None:
        terminal = self.browse(*options, size=WIDE).type("2").shows("p99", "recorded")
        self.assertEqual(rows(terminal), self.report(*options))
        counts = next(line for line in self.tool("report", *options).stdout.splitlines()
                      if re.match(r"# \d+ calls? recorded", line))
        self.assertIn(counts[2:], terminal.lines[-2])
        self.quit(terminal)

    def test_the_table_is_that_of_report(self) -> None:
        dropped = Trace("a", "b").add("costs", 1, 40000, 60000).add("drop", 1, 900)
        dropped.events(0, thread(1), call(0, 2000, 0, call(100, 200, 1)))
        for trace in busy_trace(), family_trace(), annotated_trace(), dropped:
            self.save(trace)
            self.check_against_report()
        self.save(long_trace(2, periods=8, switches=True, probes=True))
        for options in [], ["--raw"], ["--time", "700us+300us"]:
            self.check_against_report(*options)
        for name in "arm-board-v1", "arm-board-v2-compressed":
            self.check_against_report("-i", f"{HERE}/samples/{name}.trace")

    def test_it_sorts_as_report_does(self) -> None:
        self.save(long_trace(2, periods=2, switches=True))
        terminal = self.browse(size=WIDE).type("2")
        for key in "self", "min", "max", "p50", "p99", "running", "waiting", "name", "calls":
            terminal.type("s").shows("*function" if key == "name" else f"*{key}")
            self.assertEqual(rows(terminal), self.report("-s", key))

    def test_callers_and_callees_are_those_of_report(self) -> None:
        self.save(long_trace(1, periods=2))
        terminal = self.browse(size=WIDE).shows("recorded").type("2/actuate\r\r").shows("called by")
        shown = rows(terminal)
        callees = shown.index(["calls"])
        pairs = [(row[:5], row[7], row[9]) for row in self.report("--callers", "*")]
        self.assertEqual([(row[:5], row[5]) for row in shown[2:callees]],
                         [(cells, caller) for cells, name, caller in pairs if name == "actuate"])
        self.assertEqual([(row[:5], row[5]) for row in shown[callees + 1:]],
                         [(cells, name) for cells, name, caller in pairs if caller == "actuate"])
        terminal.type("/filter\r\r").shows("Callers and callees of filter")

    def test_the_tree_folds_and_is_searched(self) -> None:
        self.save(busy_trace())
        terminal = self.browse().shows("fail", "17 lost")
        self.assertEqual([(row[0], row[3]) for row in rows(terminal)[:6]], [
            ("1", "main"), ("3", "Parser::feed"), ("3", "step"), ("1", "inflate"), ("2", "fail"),
            ("1", "setjmp")])
        self.assertEqual(rows(terminal)[2][1], "4.800us")
        terminal.type(ENTER).until(lambda: "inflate" not in terminal.text)
        terminal.type(RIGHT).shows("inflate").type("-" + RIGHT).shows("setjmp")
        terminal.until(lambda: "inflate" not in terminal.text).type("/INFL\r").selects("inflate")
        terminal.type(LEFT).selects("step").type("n").selects("inflate")
        terminal.type("/absent\r").shows("not found").type("?").shows("explain that call")
        terminal.type("\033").shows("1 Tree").selects("inflate")
        self.quit(terminal)

    def test_every_page_leads_to_the_slow_call(self) -> None:
        self.save(steps(1200, slow=700))
        slowest = self.json("report", "--slowest", "1", "-f", "step")["slowest"][0]["time"]
        terminal = self.browse().shows("recorded")
        for keys in "1g/step\ro", "2g/step\ro", "2g/main\r\r/step\ro":
            terminal.type(keys).shows("A call of step in thread 1 (loop)", slowest, "main")
            self.assertEqual(words(terminal.selected)[0], "15.00us")
            self.assertIn("step(number=700) = -700", terminal.selected)
            terminal.type("3").shows("thread 1 (loop)", "3 Threads")
        terminal.type("2g/step\rc").shows("Calls by duration: step", "number=1199")
        self.assertEqual([row[4] for row in rows(terminal)[:3]],
                         ["step(number=700)", "step(number=1199)", "step(number=1198)"])
        terminal.type("G").selects("200 more").type(ENTER).shows("number 1001 on")
        terminal.selects("number=199)").type("G").selects("number=0)")
        terminal.type(BACK + BACK + "c").shows("number=700").type(ENTER).shows("read_sensor()")
        terminal.type("e").shows("Explanation", "15.000 us").type(BACK + UP + ENTER)
        terminal.shows("A call of main").type("/number=700\r").selects("15.00us")
        self.quit(terminal)

    def test_the_explanation_is_that_of_explain(self) -> None:
        self.save(annotated_trace())
        wanted = self.tool("explain", "-f", "step", "--time", "0+1").stdout
        wanted = wanted.split("\n#")[0].splitlines()
        terminal = self.browse(size=WIDE).shows("recorded").type("/step\re").shows(wanted[0])
        self.assertEqual(terminal.lines[1:len(wanted) + 1], wanted)

    def test_a_large_call_has_sums_and_its_gaps(self) -> None:
        tiny = (call(100 + 20 * i, 110 + 20 * i, 1) for i in range(30000))
        self.save(Trace("main", "tiny", "slow").events(0, thread(1), call(
            0, 900000, 0, *tiny, gap(7), call(700000, 800000, 2))))
        terminal = self.browse().shows("7 lost").type("o").shows("A call of main", "slow()")
        self.assertIn("gap: 7 calls lost", terminal.text)
        self.assertRegex(terminal.text, r"300.0us .*tiny  \[sum of 30000 shorter calls\]")
        terminal.type("/tiny\r\r").shows("A call of tiny")

    def test_a_tree_without_end_is_read_in_parts(self) -> None:
        self.save(Trace("down", "bottom").events(
            0, thread(1), *(enter(time, 0) for time in range(700)), call(700, 800, 1),
            *(leave(900) for _ in range(700))))
        terminal = self.browse().shows("recorded").type("G").selects("other calls")
        terminal.type(ENTER).shows("Tree of down <- down").type("G").selects("bottom")
        self.assertEqual(words(terminal.selected)[:2], ["1", "100ns"])

    def test_a_call_is_found_after_the_clock_has_gone_back(self) -> None:
        self.save(Trace("a", "b").events(0, thread(1), call(5000, 6000, 0), call(1000, 1700, 1)))
        self.browse().shows("recorded").type("/b\ro").shows("A call of b").selects("700ns")

    def test_processes_and_threads(self) -> None:
        self.save(family_trace())
        terminal = self.browse().shows("unknown number missed")
        terminal.type("3").shows("process 12 (app), thread 11")
        terminal.type("/boxed\r").selects("4 lost").type(ENTER).shows("Tree of all in process 12")
        self.assertEqual(rows(terminal), [["1", *["20ns"] * 4, "work"]])
        terminal.type("o").shows("A call of work in process 12").selects("20ns")

    def test_a_vt100_on_a_serial_line_gets_only_ascii(self) -> None:
        self.save(Trace("main", "größe", "step").events(
            0, thread(1), call(0, 900, 0, call(100, 500, 1), call(600, 700, 2))))
        for name in "vt100", "no-such-terminal":
            terminal = self.browse(size=(0, 0), variables={"TERM": name, "LC_ALL": "C"})
            terminal.shows("|-", r"gr\xc3\xb6\xc3\x9fe", "? help").type(DOWN + "\033[B")
            terminal.selects("step").type("\033[6~o").shows("A call of")
            self.quit(terminal)
            self.assertTrue(terminal.received.isascii())

    def test_home_and_end_under_the_name_of_a_vt220(self) -> None:
        self.save(steps(3, slow=1))
        terminal = self.browse(variables={"TERM": "vt220", "LC_ALL": "C"}).shows("recorded")
        terminal.type("\033[4~").selects("read_sensor").type("\033[1~").selects("main")

    def test_long_names_make_way_for_what_tells_rows_apart(self) -> None:
        box = "_ZN3BoxI60" + "T" * 60 + "E"
        trace = Annotated(box + "3getEi", box + "ltEi").signature(0, (SIGNED, 4, ""),
                                                                  (SIGNED, 4, "number"))
        self.save(trace.events(0, thread(1), arguments(0, 41) + call(0, 900, 0, [], result(0, 7)),
                               call(1000, 1100, 1)))
        terminal = self.browse().shows("Box<\u2026>::get", "Box<\u2026>::operator<")
        self.assertIn("T" * 60, terminal.lines[-4])
        terminal.type("c").selects(" \u2026(number=41) = 7")
        terminal.type(ENTER).selects("Box<\u2026>::get(number=41) = 7")
        terminal.type(">").selects("TTTT")

    def test_it_follows_the_size_of_the_terminal(self) -> None:
        self.save(long_trace(2, periods=2, switches=True))
        terminal = self.browse().type("2").shows("recorded", "waiting")
        # The first page has those two words as well, but draws a tree.
        terminal.until(lambda: not DRAWING.search("".join(terminal.lines[2:-5])))
        self.assertNotIn("p99", terminal.lines[1])
        self.assertIn("p99", terminal.lines[-3])
        terminal.resize(132, 40)
        terminal.until(lambda: "p99" in terminal.lines[1] and "? help" in terminal.lines[39])
        for size in (1, 1), (9, 3), (40, 5):
            terminal.resize(*size)
            terminal.type("1G?" + BACK + "o2").until(lambda: True)
        terminal.resize(80, 24)
        terminal.shows("2 Functions", "actuate", "? help")
        self.quit(terminal)

    def test_names_stay_text(self) -> None:
        names = b"\033]0;title\a\033[2Ja\nb\xff%s%n", "wide\u6f22\u5b57", "rtl\u202egpj", "x" * 9000
        trace = Trace(*names).name(1, "\033[31mred")
        self.save(trace.events(0, thread(1), *(call(10 * i, 10 * i + 9 - i, i) for i in range(4))))
        terminal = self.browse().shows(r"\x1b]0;title\x07\x1b[2Ja\x0ab\xff%s%n", "wide\u6f22\u5b57",
                                       r"rtl\xe2\x80\xaegpj", "xxx\u2026")
        terminal.type("o").shows(r"(\x1b[31mred)").type("1Gv").shows("x" * 78)
        terminal.type("1/\u6f22\r").selects("wide")
        self.quit(terminal)
        self.assertEqual((terminal.screen.title, b"\a" in terminal.received), ("", False))

    def test_it_fills_in_as_the_trace_comes(self) -> None:
        chunks = split_chunks(self.save(Trace("main", "early", "late").events(
            0, thread(1), enter(0, 0), call(100, 200, 1)).mark(250).events(
            0, call(300, 900, 2), leave(1000))))
        cut = len(join_chunks(chunks[:[chunk[0] for chunk in chunks].index(7) + 1]))
        data, (theirs, ours) = join_chunks(chunks), os.pipe()
        terminal = self.browse("-i", "-", stdin=theirs)
        os.close(theirs)
        os.write(ours, data[:cut])
        terminal.until(lambda: "early" in terminal.text and "reading" in terminal.lines[0])
        self.assertEqual(words(terminal.selected)[:2], ["1", ">200ns"])
        terminal.type(DOWN).selects("early").type("\003")
        os.write(ours, data[cut:])
        os.close(ours)
        terminal.shows("late", "3 calls recorded").selects("early")
        self.assertEqual(rows(terminal)[0][:2], ["1", "1.000us"])
        terminal.type(UP + "o").shows("A call of late")
        self.quit(terminal)

    def test_it_can_be_left_while_it_reads(self) -> None:
        data = self.save(busy_trace())
        for number in 0, signal.SIGTERM:
            theirs, ours = os.pipe()
            os.write(ours, data[:-100])
            terminal = self.browse("-i", "-", stdin=theirs).type("c")
            terminal.until(lambda: "Calls by duration" in terminal.text)
            terminal.process.send_signal(number)
            self.assertEqual(terminal.type("" if number else "q").wait(), (0, ""))
            self.assertEqual(termios.tcgetattr(terminal.slave), terminal.modes)
            os.close(ours)
            os.close(theirs)

    def test_its_memory_does_not_grow_with_the_calls(self) -> None:
        def peak(repeats: int) -> int:
            self.save(Trace("a", "b").events(0, thread(1)).events(
                0, *[call(5, 5, 0, call(5, 5, 1))] * 500, repeats=repeats))
            terminal = self.browse().shows(f"{1000 * repeats} calls recorded")
            terminal.type("c").shows("Calls by duration", "a()")
            status = pathlib.Path(f"/proc/{terminal.process.pid}/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0])

        self.assertLess(peak(1000), peak(100) + 1024)

    def test_damage_is_shown_and_reported(self) -> None:
        data = self.save(busy_trace())
        self.save(data[:-100])
        terminal = self.browse().shows("cut off: ", "at least").type("4").shows("is cut off")
        self.assertIn("is cut off", self.quit(terminal))
        self.save(data[:-100] + bytes(100))
        terminal = self.browse().shows("damaged: ").type("o").shows("A call of", "step()")
        self.assertIn("is damaged after byte", self.quit(terminal, 1))

    def test_a_sysroot_gives_the_names(self) -> None:
        program = f"{self.folder}/app"
        subprocess.run(["gcc", "-xc", "-", "-Wl,--build-id=0xabcd", "-o", program], check=True,
                       input=b"int main(void) { return 0; }")
        symbols = subprocess.run(["nm", program], capture_output=True, text=True).stdout
        address = int(re.findall(r"(\w+) T main", symbols)[0], 16)
        trace = Trace().object("/app", build_id=b"\xab\xcd")
        trace.function(0, f"app+{address:#x}", owner=1, address=address)
        self.save(trace.events(0, thread(1), call(10, 20, 0)))
        self.browse().shows("app+0x")
        self.browse("--sysroot", self.folder).shows("main").type("o").shows("main()")

    def test_mistakes(self) -> None:
        self.assertIn("needs a terminal", self.tool("tui", status=1).stderr)
        self.save(busy_trace())
        for options, variables, text in (
                (["-i", "absent"], {}, "cannot open"), (["-i", SLEDTRACE], {}, "not a trace"),
                (["-i", "."], {}, "Is a directory"), (["-i", "-"], {}, "is a terminal"),
                (["--time", "9+1"], {}, "starts after the trace"), ([], {"TERM": "dumb"}, "dumb")):
            status, messages = self.browse(*options, variables=variables).wait()
            self.assertEqual((status, text in messages), (1, True), messages)


main()
