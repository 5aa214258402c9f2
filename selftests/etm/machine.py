# SPDX-License-Identifier: GPL-2.0
"""Seeded random programs, assembled by binutils, and random executions of them.

Nothing here decodes an instruction: what each one does is known from the text that made it.
"""
import os
import random
import subprocess
from dataclasses import dataclass

ARM, THUMB, A64 = "arm", "thumb", "a64"
DIRECT = ("jump", "call", "tail")
INDIRECT = ("switch", "icall", "return", "eret")

# Each kind's forms. "?" marks a conditional one, and in Thumb "it" puts it in an IT block.
FORMS = {
    ARM: {
        "plain": ["add r0, r1, r2", "ldr r0, [pc, #4]", "?moveq r0, #1", "push {r4, lr}",
                  "mul r0, r1, r2", "ldm r0, {r1, r2}", "msr cpsr_c, r0", "nop", "pld [r0]",
                  "mrc p15, 0, APSR_nzcv, c7, c14, 3", "str pc, [sp]", "cmp r0, #1", "wfi",
                  "ldrh r0, [r1]", "vadd.f32 s0, s1, s2"],
        "isb": ["isb", "mcr p15, 0, r0, c7, c5, 4"],
        "dmb": ["dmb ish", "dsb sy", "mcr p15, 0, r0, c7, c10, 5"],
        "jump": ["?bne {}", "?bgt {}", "b {}"],
        "switch": ["?addls pc, pc, r0, lsl #2", "ldr pc, [r1, r0, lsl #2]", "bx r3", "mov pc, r2",
                   "ldr pc, [r0, #8]", "ldm r0, {r4, pc}", "sub pc, r0, #4"],
        "call": ["bl {}", "?blne {}"], "switching call": ["blx {}"],
        "icall": ["blx r3", "?blxeq r2"],
        "return": ["bx lr", "pop {r4, pc}", "ldr pc, [sp], #4", "mov pc, lr", "?bxne lr",
                   "?popeq {r4, pc}", "ldmdb fp, {fp, sp, pc}"],
        "tail": ["b {}"],
        "eret": ["subs pc, lr, #4", "rfeia sp!", "ldm sp, {r0, pc}^", "movs pc, lr"],
    },
    THUMB: {
        "plain": ["adds r0, r1, r2", "add.w r0, r1, r2", "?it eq; moveq r0, #1", "push {r4, lr}",
                  "ldr.w r0, [r1, #400]", "pop {r4}", "pld [r0, #4]", "mrs r0, apsr", "wfi",
                  "?it ne; addne.w r8, r1, r2", "mov r8, lr", "nop.w", "ldrd r0, r1, [r2]"],
        "isb": ["isb"],
        "dmb": ["dmb ish", "dsb sy"],
        "jump": ["?bne.n {}", "?bgt.w {}", "b.n {}", "b.w {}", "?cbz r0, {}", "?cbnz r1, {}",
                 "?it lt; blt.w {}"],
        "switch": ["tbb [pc, r0]", "tbh [r1, r0, lsl #1]", "bx r3", "mov pc, r2", "add pc, r0",
                   "ldr.w pc, [r1, r0, lsl #2]", "ldr.w pc, [r0, #8]", "ldm r0, {r4, pc}"],
        "call": ["bl {}", "?it ne; blne {}"], "switching call": ["blx {}"],
        "icall": ["blx r3", "?it eq; blxeq r2"],
        "return": ["bx lr", "pop {r4, pc}", "pop.w {r4, r8, pc}", "ldr pc, [sp], #4",
                   "mov pc, lr", "?it ne; bxne lr", "?it eq; popeq {r4, pc}"],
        "tail": ["b.w {}"],
    },
    A64: {
        "plain": ["add x0, x1, x2", "ldr x0, [sp]", "csel x0, x1, x2, eq", "nop", "adr x0, .",
                  "mrs x0, tpidr_el0", "wfi", "paciasp"],
        "isb": ["isb"],
        "dmb": ["dmb ish", "dsb sy"],
        "jump": ["?b.ne {}", "?cbz x0, {}", "?cbnz w1, {}", "?tbz x0, #40, {}",
                 "?tbnz w0, #1, {}", "b {}"],
        "switch": ["br x3", "braa x1, x2"],
        "call": ["bl {}"],
        "icall": ["blr x3", "blraaz x2"],
        "return": ["ret", "ret x1", "retaa"],
        "tail": ["b {}"],
        "eret": ["eret"],
    },
}


@dataclass(eq=False)
class Insn:
    text: str
    kind: str
    isa: str
    function: str
    conditional: bool = False
    target: "Insn" = None
    next: "Insn" = None
    address: int = 0
    size: int = 0


@dataclass
class Step:
    insn: Insn
    passed: bool
    to: Insn


@dataclass
class Interrupt:
    at: Insn
    to: Insn


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Program:
    """Functions call only those after them. f0 loops for ever; "vector" handles interrupts."""

    def __init__(self, folder, seed, isas, base=0x20000, count=14):
        self.random = random.Random(seed)
        self.base = base
        self.functions = {}
        for index in reversed(range(count)):
            self.add_function(f"f{index}", self.random.choice(isas), index == 0)
        self.add_vector(A64 if A64 in isas else ARM)
        self.assemble(folder, "aarch64-linux-gnu-" if A64 in isas else "arm-linux-gnueabihf-")

    def emit(self, body, name, isa, kind, form=None, allowed=lambda form: True):
        text = self.random.choice([f for f in FORMS[isa][form or kind] if allowed(f)])
        parts = text.lstrip("?").split("; ")
        body += [Insn(part, "plain", isa, name) for part in parts[:-1]]
        body.append(Insn(parts[-1], kind, isa, name, text[0] == "?"))
        return body[-1]

    def add_function(self, name, isa, is_main):
        rng, body, callees = self.random, [], [b[0] for b in self.functions.values()]
        kinds = ["plain"] * 8 + ["jump"] * 3 + ["switch", "isb", "dmb", "return"]
        kinds = [k for k in kinds if not (is_main and k == "return")]
        kinds += ["call", "call", "icall"] * (3 if is_main else bool(callees))
        self.emit(body, name, isa, "plain", allowed=lambda f: f[0] != "?")
        starts = []
        for _ in range(rng.randrange(3, 18) + 12 * is_main):
            starts.append(len(body))
            kind = rng.choice(kinds)
            callee = rng.choice(callees) if kind in ("call", "icall") else None
            switching = kind == "call" and callee.isa != isa
            self.emit(body, name, isa, kind, "switching call" if switching else None,
                      lambda f: kind != "return" or f[0] == "?" or isa == A64).target = callee
        for _ in range(rng.choice([1, 1, 1, 80])):
            starts.append(len(body))
            self.emit(body, name, isa, "plain")
        starts.append(len(body))
        alike = [callee for callee in callees if callee.isa == isa]
        if is_main:
            self.emit(body, name, isa, "jump", "tail").target = body[1]
        elif alike and rng.random() < 0.3:
            self.emit(body, name, isa, "tail").target = rng.choice(alike)
        else:
            self.emit(body, name, isa, "return", allowed=lambda f: f[0] != "?")
        self.link(name, body, starts)

    def add_vector(self, isa):
        body = []
        self.emit(body, "vector", isa, "plain", allowed=lambda f: f[0] != "?")
        self.emit(body, "vector", isa, "icall").target = next(iter(self.functions.values()))[0]
        self.emit(body, "vector", isa, "eret")
        self.link("vector", body, [])

    def link(self, name, body, starts):
        for index, insn in enumerate(body):
            insn.next = body[index + 1] if index + 1 < len(body) else None
            if insn.kind in ("jump", "switch") and not insn.target:
                back = [s for s in starts if index - 10 < s < index]
                ahead = [s for s in starts if index + 1 < s < index + 12]
                loops = insn.conditional and insn.kind == "jump" and "cb" not in insn.text
                insn.target = body[self.random.choice(
                    back if back and loops and self.random.random() < 0.3 else ahead)]
        self.functions[name] = body

    def assemble(self, folder, prefix):
        insns = [insn for body in self.functions.values() for insn in body]
        labels = {insn: f".Li{index}" for index, insn in enumerate(insns)}
        labels.update({body[0]: name for name, body in self.functions.items()})
        lines = [".arch armv8.3-a"] if "aarch64" in prefix else [
            ".syntax unified", ".arch armv7-a", ".fpu vfpv3"]
        for name, body in self.functions.items():
            lines += [] if body[0].isa == A64 else [f".{body[0].isa}"]
            # Far enough apart for addresses to need several bytes.
            lines += [f".balign {self.random.choice([4, 4, 64, 4096, 65536])}",
                      f".type {name}, %function"]
            for insn in body:
                text = insn.text.format(labels[insn.target]) if "{}" in insn.text else insn.text
                lines.append(f"{labels[insn]}: {text}; {labels[insn]}_end:")
            lines.append(f".size {name}, . - {name}")
        lines += [".balign 4", ".word 0"]
        source, self.elf, self.binary = (os.path.join(folder, n) for n in ("p.s", "p", "p.bin"))
        with open(source, "w") as file:
            file.write("\n".join(lines) + "\n")
        run(prefix + "as", "-L", "-W", source, "-o", self.elf + ".o")
        link = [prefix + "ld", "--discard-none", "--build-id", "-e", "0", f"-Ttext={self.base:x}"]
        run(*link, self.elf + ".o", "-o", self.elf)
        run(prefix + "objcopy", "-O", "binary", "-j", ".text", self.elf, self.binary)
        symbols = {line.split()[2]: int(line.split()[0], 16) & ~1
                   for line in run(prefix + "nm", "--defined-only", self.elf).splitlines()}
        for insn in insns:
            insn.address = symbols[labels[insn]]
            insn.size = symbols[labels[insn] + "_end"] - insn.address

    def execute(self, seed, count, interrupts=0.004):
        """Returns Steps and Interrupts."""
        rng, events, stack = random.Random(seed), [], []
        insn, interrupted = self.functions["f0"][0], None
        while len(events) < count:
            if not interrupted and events and rng.random() < interrupts:
                interrupted, insn = insn, self.functions["vector"][0]
                events.append(Interrupt(interrupted, insn))
            passed = not insn.conditional or rng.random() < 0.5
            to = (insn.target or insn.next) if passed else insn.next
            if passed and insn.kind in ("call", "icall"):
                stack.append(insn.next)
            elif passed and insn.kind == "return":
                to = stack.pop()
            elif insn.kind == "eret":
                to, interrupted = interrupted, None
            events.append(Step(insn, passed, to))
            insn = to
        # PTM and ETMv4 say nothing of what follows the last branch.
        while not (isinstance(events[-1], Step) and events[-1].insn.kind in DIRECT):
            events.pop()
        return events
