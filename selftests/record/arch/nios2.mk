# SPDX-License-Identifier: GPL-2.0
NOPS := -fpatchable-function-entry=1

FLAVOURS	:= nios2
flavour-nios2	:= $(NOPS)

# -pg calls _mcount directly in the static programs, and through the GOT in the others.
SLEDS		:= nops pg
sled-nops	:= $(NOPS)
sled-pg		:= -pg
