# SPDX-License-Identifier: GPL-2.0
"""usage: etm.py SLEDTRACE PEER CAPTURES. scripts/bench-etm builds the first two and runs this."""
import configparser
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 11
BARRIER = b"\xff\xff\xff\x7f" * 4
PROTOCOLS = {"ETM3": "etm3", "PTM1": "ptm", "PFT1": "ptm", "ETM4": "etm4"}
REGISTERS = ["etmtraceidr trctraceidr", "etmcr trcconfigr", "etmidr trcidr1", "etmccer", "trcidr0",
             "trcidr2", "trcidr8"]

# The small captures are also repeated to about 1 MiB, or starting a process would be all there is.
CASES = [("juno-cc1", "etm4", 1), ("TC2", "etm3", 1), ("TC2", "etm3", 32),
         ("tc2-ptm-rstk-t32", "ptm", 1), ("tc2-ptm-rstk-t32", "ptm", 38)]


def read_ini(path: Path) -> configparser.ConfigParser:
    ini = configparser.ConfigParser(delimiters="=", strict=False)
    ini.optionxform = str  # type: ignore[assignment]
    ini.read(path)
    return ini


def prepare(capture: Path, protocol: str, copies: int, folder: Path) -> list[str]:
    """Makes in folder a snapshot of one protocol's sources, and returns the peer's arguments."""
    trace = read_ini(capture / "trace.ini")
    name, raw = trace["buffer0"]["file"], trace["buffer0"]["format"] == "source_data"
    arguments = ["raw" if raw else "frames", str(folder / name)]
    images = {}
    for file in read_ini(capture / "snapshot.ini")["device_list"].values():
        device = read_ini(capture / file)
        images.update({device[section]["address"]: device[section]["file"]
                       for section in device if section.startswith("dump")})
        if device["device"]["name"] not in trace["source_buffers"]:
            continue
        if PROTOCOLS.get(device["device"]["type"][:4]) != protocol:
            del trace["source_buffers"][device["device"]["name"]]
            continue
        values = {key.split("(")[0].lower(): value for key, value in device["regs"].items()}
        arguments += [protocol] + [next((values[n] for n in names.split() if n in values), "0")
                                   for names in REGISTERS]
    for address, file in images.items():
        arguments += ["image", str(capture / file), address]

    (folder / name).write_bytes((b"" if raw else BARRIER).join([(capture / name).read_bytes()] *
                                                               copies))
    with open(folder / "trace.ini", "w") as out:
        trace.write(out)
    for path in capture.iterdir():
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path)
    return arguments


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, int]:
    before = cpu_time()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return cpu_time() - before, int(done.stdout.split()[1])


def main() -> None:
    tool, peer, captures = sys.argv[1:]
    print(f"{'capture':24} {'protocol':8} {'instructions':>12} {'sledtrace':>10} {'OpenCSD':>10}"
          f" {'ratio':>6}")
    for name, protocol, copies in CASES:
        with tempfile.TemporaryDirectory() as folder:
            arguments = prepare(Path(captures, name).resolve(), protocol, copies, Path(folder))
            commands = [tool, "etm", "decode", "--summary", folder], [peer, *arguments]
            runs = [[measure(command) for command in commands] for _ in range(RUNS)]
        counts = {count for run in runs for _, count in run}
        # At a barrier, OpenCSD drops the ETMv3 instruction that it holds back for a cancellation.
        if max(counts) - min(counts) > (copies - 1) * (protocol == "etm3"):
            sys.exit(f"the decoders disagree on {name}: {counts} instructions")
        ours, theirs = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
        print(f"{f'{name} x {copies}':24} {protocol:8} {max(counts):12} {ours * 1e3:7.1f} ms"
              f" {theirs * 1e3:7.1f} ms {theirs / ours:6.1f}", flush=True)


main()
