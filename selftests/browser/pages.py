#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""
What Chromium makes of the flame graph, and speedscope of the timeline.
SCREENSHOTS names a folder for a picture of each test's page.
"""
import atexit
import base64
import functools
import json
import os
import pathlib
import subprocess
import sys

from chromium import Browser

os.environ.setdefault("MKTRACE", os.path.abspath("mktrace"))
sys.path.append("../views")
from annotated import Annotated, annotated_trace  # noqa: E402
from tracegen import Case, Trace, busy_trace, call, main, thread  # noqa: E402

HOSTILE = {
    b'</text><script>window.pwned=1</script>': "</text><script>window.pwned=1</script>",
    b'"><img src=x onerror="pwned=1">\'&amp;': '"><img src=x onerror="pwned=1">\'&amp;',
    b"a\x1b[2J\n\\\x7f]]>": "a\\x1b[2J\\x0a\\\\x7f]]>",
    b"\xff\xc0\xaf\xed\xa0\x80caf\xc3\xa9": "\\xff\\xc0\\xaf\\xed\\xa0\\x80caf\u00e9",
}

FRAMES = """Array.from(document.querySelectorAll('#frames > svg'), frame => {
    const box = frame.querySelector('rect').getBoundingClientRect();
    const name = frame.querySelector('text').textContent;
    return [name, Math.round(box.x), Math.round(box.width), box.y];
})"""

# speedscope writes its labels on a canvas.
NOTE_LABELS = """window.labels = [];
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function(text, x, y) {
    labels.push([text, x, y]);
    return fillText.apply(this, arguments);
};"""

TABLE = """Array.from(document.querySelectorAll('tr'),
    row => Array.from(row.cells, cell => cell.textContent)).filter(cells => /%/.test(cells[0]))"""


@functools.cache
def browser():
    started = Browser()
    atexit.register(started.close)
    started.ask("Page.addScriptToEvaluateOnNewDocument", source=NOTE_LABELS)
    return started


@functools.cache
def speedscope():
    script = os.path.join(os.environ["SLEDTRACE_SOURCE"], "scripts", "speedscope")
    return pathlib.Path(subprocess.check_output([script], text=True).strip()).as_uri()


def hostile_trace():
    names = list(HOSTILE)
    trace = Annotated(*names).name(1, names[1] + names[3]).selection(names[0])
    return trace.events(0, thread(1), *(call(1000 * i, 1000 * i + 1000, i) for i in range(4)))


class Pages(Case):
    def tearDown(self):
        if os.environ.get("SCREENSHOTS"):
            browser().screenshot(f"{os.environ['SCREENSHOTS']}/{self.id().split('.test_')[1]}.png")
        self.assertEqual(browser().seen("Runtime.exceptionThrown"), [])
        self.assertIsNone(browser().value("window.pwned"))

    def flame_graph(self, trace):
        self.save(trace)
        self.tool("export", "--format", "flamegraph", "-o", "flame.svg")
        browser().open(pathlib.Path(self.folder, "flame.svg").as_uri())
        self.assertEqual(browser().value("document.querySelectorAll('parsererror').length"), 0)

    def timeline(self, trace, view):
        """As speedscope's own command opens a file."""
        self.save(trace)
        text = base64.b64encode(self.tool("export", "--format", "chrome").stdout.encode()).decode()
        loader = pathlib.Path(self.folder, "load.js")
        loader.write_text(f"speedscope.loadFileFromBase64('trace.json', '{text}')")
        browser().open(f"{speedscope()}#localProfilePath={loader}&view={view}")

    def table(self, trace):
        """Total and self time by name, in the first thread."""
        self.timeline(trace, "sandwich")
        browser().wait_for(TABLE + ".length")
        return {name: (total.split()[0], own.split()[0])
                for total, own, name in browser().value(TABLE)}

    def test_flame_graph_is_drawn_to_scale_and_zooms(self):
        self.flame_graph(Trace("a", "b", "c").events(
            0, thread(1), call(0, 100, 0, call(10, 20, 2), call(30, 80, 1, call(40, 60, 2)))))
        whole = browser().value(FRAMES)
        self.assertEqual([frame[:3] for frame in whole], [
            ["all", 10, 1180], ["a", 10, 1180], ["b", 10, 590], ["c", 10, 236], ["c", 600, 118]])
        browser().click(500, whole[2][3] + 8)
        self.assertEqual([frame[2] for frame in browser().value(FRAMES)], [1180] * 3 + [472, 0])
        browser().click(500, whole[0][3] + 8)
        self.assertEqual(browser().value(FRAMES), whole)

    def test_flame_graph_has_its_remarks_above_its_frames(self):
        self.flame_graph(annotated_trace())
        remarks = browser().value("""Array.from(document.querySelectorAll(':root > text'), text =>
            [text.textContent, text.getBoundingClientRect().bottom])""")
        self.assertIn("step took 5.600 ms", remarks[-1][0])
        self.assertLess(remarks[-1][1], min(frame[3] for frame in browser().value(FRAMES)))

    def test_flame_graph_keeps_names_as_text(self):
        self.flame_graph(hostile_trace())
        self.assertCountEqual([frame[0] for frame in browser().value(FRAMES)[1:]], HOSTILE.values())
        self.assertEqual(browser().value("document.querySelectorAll('script, img').length"), 1)

    def test_timeline_shows_the_wait_beneath_the_slow_call(self):
        self.timeline(annotated_trace(), "time-ordered")
        browser().wait_for("labels.some(label => label[0] == 'step')")
        labels = browser().value("labels")
        step, sensor, blocked = (
            max((x, y) for text, x, y in labels if text.startswith(name))
            for name in ("step", "read_", "[blocked]"))
        self.assertTrue(step[0] <= sensor[0] < blocked[0] and step[1] < sensor[1] < blocked[1])
        self.assertIn("control", browser().value("document.body.innerText"))

    def test_timeline_has_the_times_of_the_report(self):
        table = self.table(busy_trace())
        rows = [row for row in self.json("report", "--threads")["functions"]
                if row["tid"] == 100 and row["total_ns"] >= 1000 and row["name"] != "fail"]
        self.assertEqual(len(rows), 3)
        for row in rows:
            self.assertEqual(table[row["name"]][0], f"{row['total_ns'] / 1000:.2f}\u00b5s")

    def test_timeline_sums_the_waits(self):
        table = self.table(annotated_trace())
        self.assertEqual((table["[blocked]"][0], table["[preempted]"][0]),
                         ("12.90ms", "100.00\u00b5s"))
        self.assertIn("actuate " + json.dumps({"level": 0.25}, separators=",:"), table)

    def test_timeline_keeps_names_as_text(self):
        self.assertCountEqual(self.table(hostile_trace()), HOSTILE.values())
        names = list(HOSTILE.values())
        self.assertIn(names[1] + names[3], browser().value("document.body.textContent"))
        self.assertEqual(browser().value("document.querySelectorAll('img').length"), 0)


main()
