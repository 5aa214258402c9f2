# SPDX-License-Identifier: GPL-2.0
"""Strips a file as sstrip does, and checks what is then found in it against its symbols."""
import bisect
import dataclasses
import re
import struct
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

PT_GNU_EH_FRAME = 0x6474e550
SHT_SYMTAB, SHF_EXECINSTR = 2, 4
STT_NOTYPE, STT_FUNC, STT_GNU_IFUNC = 0, 2, 10

# Symbols that are not the entries of functions.
NO_ENTRY = re.compile(r'\.cold(\.\d+)?$|_veneer$|_from_(arm|thumb)$|Thunk_|^\w+:\w+$')


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    is_function: bool


class Elf:
    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        self.wide = self.data[4] == 2
        (self.phoff, shoff, _, _, self.phsize, self.phnum, size, count,
         names) = struct.unpack_from('<32xQQI6H' if self.wide else '<28xIII6H', self.data)
        self.sections = [Section(*struct.unpack_from('<IIQQQQI' if self.wide else '<7I', self.data,
                                                     shoff + i * size)) for i in range(count)]
        self.names = self.sections[names]

    def string(self, table: Section, offset: int) -> str:
        start = table.offset + offset
        return self.data[start:self.data.index(0, start)].decode()

    def code_symbols(self) -> Iterator[Symbol]:
        table = next(each for each in self.sections if each.type == SHT_SYMTAB)
        for fields in struct.iter_unpack('<IBxHQQ' if self.wide else '<IIIBxH',
                                         self.data[table.offset:table.offset + table.size]):
            name, info, index, address, size = (
                fields if self.wide else (fields[0], *fields[3:], *fields[1:3]))
            text = self.string(self.sections[table.link], name)
            if (info & 15 in (STT_NOTYPE, STT_FUNC, STT_GNU_IFUNC) and text[:1] not in '$' and
                    index < len(self.sections) and self.sections[index].flags & SHF_EXECINSTR):
                yield Symbol(address, size, text, info & 15 != STT_NOTYPE)

    def forget_frames(self) -> None:
        """As if it were built with -fno-asynchronous-unwind-tables, as busybox is."""
        for each in self.sections:
            if self.string(self.names, each.name) == '.eh_frame':
                self.data[each.offset:each.offset + each.size] = bytes(each.size)
        for at in range(self.phoff, self.phoff + self.phnum * self.phsize, self.phsize):
            if struct.unpack_from('<I', self.data, at)[0] == PT_GNU_EH_FRAME:
                struct.pack_into('<I', self.data, at, 0)

    def write_sectionless(self, path: Path) -> Path:
        end = max(sum(struct.unpack_from('<8xQ16xQ' if self.wide else '<4xI8xI', self.data,
                                         self.phoff + i * self.phsize)) for i in range(self.phnum))
        data = self.data[:end]
        struct.pack_into('<Q' if self.wide else '<I', data, 40 if self.wide else 32, 0)
        struct.pack_into('<HH', data, 60 if self.wide else 48, 0, 0)
        path.write_bytes(data)
        path.chmod(0o755)
        return path


@dataclasses.dataclass
class Verdict:
    found: list[str]        # the functions with no dynamic symbol, by whether they were found
    missed: list[str]
    false: list[str]


def judge(discover: str, stripped: Path, symbols_file: Path) -> Verdict:
    symbols = sorted(Elf(symbols_file).code_symbols())
    functions = {each.address: each.name for each in symbols
                 if each.is_function and not NO_ENTRY.search(each.name)}
    # Assembly may leave a function's symbol without a type, or a Thumb bit.
    labels = {each.address for each in symbols if not each.is_function}
    verdict = Verdict([], [], [])
    for line in subprocess.check_output([discover, stripped], text=True).splitlines():
        address = int(line.split()[0], 16)
        name = functions.pop(address, None)
        if line.endswith('named'):
            continue
        if name:
            verdict.found.append(name)
        elif address not in labels and address - 1 not in labels:
            near = symbols[bisect.bisect(symbols, address, key=lambda each: each.address) - 1]
            verdict.false.append(f'{address:#x} {near.name}+{address - near.address}/{near.size}')
    verdict.missed = list(functions.values())
    return verdict
