#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""
What Perfetto's own interface makes of the timeline, by SQL and on the screen.
SCREENSHOTS names a folder for a picture of each test's page.
"""
import atexit
import functools
import http.server
import json
import os
import pathlib
import subprocess
import sys
import threading

from chromium import Browser

os.environ.setdefault("MKTRACE", os.path.abspath("mktrace"))
sys.path.append("../views")
from annotated import Annotated, annotated_trace, valued_trace  # noqa: E402
from kernelgen import inversion_trace  # noqa: E402
from longtrace import long_trace  # noqa: E402
from tracegen import Case, busy_trace, call, family_trace, main, thread  # noqa: E402

# Perfetto writes the names of slices on a canvas.
PREPARE = """window.labels = new Set();
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function(text) {
    labels.add(text);
    return fillText.apply(this, arguments);
};
localStorage.cookieAck = localStorage.dismissedPanningHint = 'true';"""

QUERY = """[...globals.engines.values()].pop().query(%s).then(result => {
    const rows = [];
    for (const row = result.iter({}); row.valid(); row.next())
        rows.push(result.columns().map(name => row.get(name))
                  .map(value => typeof value == 'bigint' ? Number(value) : value));
    return rows;
})"""

OF_THREADS = "slice s join thread_track t on s.track_id = t.id join thread using (utid)"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_) -> None:
        pass


class Perfetto(Browser):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.ask("Page.addScriptToEvaluateOnNewDocument", source=PREPARE)
        # It would look there for a trace processor.
        self.ask("Network.enable")
        self.ask("Network.setBlockedURLs", urls=["*:9001*"])
        self.resize(1200, 700)
        self.open(f"http://localhost:{self.server.server_port}/?testing=1")
        self.wait_for("!!document.querySelector('input.trace_file')")
        self.command("ToggleLeftSidebar")

    def command(self, name: str) -> None:
        self.value(f"globals.commandManager.runCommand('perfetto.CoreCommands#{name}')")

    def load(self, path: str) -> None:
        before = self.value("globals.state.engine?.id") or ""
        root = self.ask("DOM.getDocument")["root"]["nodeId"]
        self.ask("DOM.setFileInputFiles", files=[path],
                 **self.ask("DOM.querySelector", nodeId=root, selector="input.trace_file"))
        self.wait_for(f"globals.state.engine?.id != '{before}' && globals.state.engine?.ready && "
                      "Object.keys(globals.state.tracks).length > 0")
        self.value("labels.clear()")
        self.command("ExpandAllGroups")

    def sql(self, query: str) -> list[list]:
        return self.value(QUERY % json.dumps(query))


@functools.cache
def viewer() -> Perfetto | str:
    """Or why there is none."""
    script = os.path.join(os.environ["SLEDTRACE_SOURCE"], "scripts", "perfetto-ui")
    fetched = subprocess.run([script], capture_output=True, text=True)
    if fetched.returncode:
        return fetched.stderr.splitlines()[-1]
    started = Perfetto(fetched.stdout.strip())
    atexit.register(started.close)
    return started


class Timelines(Case):
    def setUp(self):
        if isinstance(viewer(), str):
            self.skipTest(viewer())
        super().setUp()
        self.sql = viewer().sql

    def tearDown(self):
        if os.environ.get("SCREENSHOTS"):
            viewer().screenshot(f"{os.environ['SCREENSHOTS']}/{self.id().split('.test_')[1]}.png")
        self.assertIsNone(viewer().value("window.pwned"))

    def load(self, trace, form: str = "perfetto") -> None:
        self.save(trace)
        self.tool("export", "--format", form, "-o", form)
        viewer().load(os.path.join(self.folder, form))
        self.assertEqual(self.sql("select name from stats where value and severity != 'info'"), [])

    def await_labels(self, *labels: str) -> None:
        for label in labels:
            viewer().wait_for(f"[...labels].some(label => label.startsWith({json.dumps(label)}))")

    def arguments(self, name: str) -> list[dict]:
        rows = self.sql("select s.id, key, coalesce(int_value, real_value, string_value) from"
                        f" slice s join args using (arg_set_id) where name = '{name}' order by ts")
        return [{key.removeprefix("debug."): value for other, key, value in rows if other == number}
                for number in dict.fromkeys(row[0] for row in rows)]

    def test_every_call_has_its_thread_depth_and_times(self):
        self.load(long_trace(3, 10, switches=True))
        calls = [json.loads(line) for line in
                 self.tool("export", "--format", "jsonl").stdout.splitlines()]
        wanted = {(each["tid"], each["name"], each["depth"] % 250, each["start_ns"],
                   each["duration_ns"])
                  for each in calls if each.get("duration_ns") is not None}
        self.assertGreater(len(wanted), 10000)
        found = self.sql(f"select tid, s.name, depth, ts, dur from {OF_THREADS}")
        self.assertEqual(sorted(wanted - set(map(tuple, found)))[:5], [])
        self.assertEqual(self.sql("select count(*) from slice where category is null or dur < 0"),
                         [[sum("name" in each for each in calls)]])

    def test_processes_and_threads_have_their_names(self):
        self.load(family_trace())
        self.assertEqual(self.sql(
            f"select distinct pid, process.name, tid, thread.name from {OF_THREADS} "
            "join process using (upid) where tid = 11 order by pid"),
            [[11, "/bin/app -x", 11, "app"], [12, "/bin/app -x", 11, "boxed"]])

    def test_losses_are_shown(self):
        self.load(busy_trace())
        self.assertEqual(self.arguments("gap"), [{"lost": 12}, {"lost": 2}])
        self.await_labels("15 calls recorded, 17 lost")

    def test_values_in_deflated_packets(self):
        self.load(valued_trace(3000))
        self.assertEqual(self.arguments("step"), [
            {"number": n, "into": hex(0x55d0c0de0000 + 48 * n), "return": -n} for n in range(3000)])

    def test_values_and_waits(self):
        self.load(annotated_trace())
        self.expect(self.arguments("read_sensor")[1], channel=3, into="0xbeef00",
                    **{"return": -110, "blocked ns": 4000000})
        self.assertEqual(self.arguments("actuate")[0], {"level": 0.25})
        self.await_labels("step", "read_sensor", "[blocked]")

    def test_texts_and_errno_of_a_real_program(self):
        self.tool("record", "-f", "open", "--args", "open@str,int=errno", "--", "cat", "/no/<b>")
        self.load(pathlib.Path(self.path).read_bytes())
        self.assertEqual(self.arguments("open")[-1],
                         {"#1": "/no/<b>", "#2": 0, "return": -1, "errno": "ENOENT"})

    def test_a_wake_up_is_an_arrow_between_two_calls(self):
        for form in ("chrome", "perfetto"):
            self.load(inversion_trace(), form)
            self.assertEqual(self.sql(
                "select thread.name, parent.name, s.ts from flow, " + OF_THREADS +
                " join slice parent on parent.id = s.parent_id"
                " where s.id in (slice_out, slice_in) order by s.id = slice_in"),
                [["low", "reload", 281520000], ["rt", "[blocked]", 281520000]])
            self.assertEqual(self.sql("select dur from slice where name like '%cfg_lock%'"),
                             [[280030000]])
            self.await_labels("asleep, woken by 'low'", "preempted", "'mid'")

    def test_names_stay_text(self):
        name = b'<img src=x onerror="pwned=1">\x1b\xff'
        self.load(Annotated(name).name(1, name).events(0, thread(1), call(0, 1000, 0)))
        shown = '<img src=x onerror="pwned=1">\\x1b\\xff'
        self.assertEqual(self.sql(f"select s.name, thread.name from {OF_THREADS}"), [[shown] * 2])
        viewer().wait_for(f"document.body.textContent.includes({json.dumps(shown)})")


if __name__ == "__main__":
    main()
