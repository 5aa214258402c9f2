# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=2

# GCC's nops break ARM's tables of landing pads, so even C with cleanups has -pg. That cannot be
# found without symbols, which leaves the stripped program with nops and no landing pads.
FLAVOURS	:= thumb arm static stripped
CXX_FLAVOURS	:= thumb arm static
flavour-thumb	:= -mthumb -pg -fexceptions
flavour-arm	:= -marm -pg -fexceptions -fno-pie -no-pie -Wl,-z,now
flavour-static	:= -mthumb -pg -fexceptions -static
flavour-stripped := -mthumb $(NOPS) -funwind-tables -static -s
LIBRARY_SLED	:= -pg

SAMPLERS	:= nops pg
sampler-nops	:= -mthumb $(NOPS)
sampler-pg	:= -marm -pg
