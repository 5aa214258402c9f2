# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=2

# GCC's nops break ARM's tables of landing pads, so even C with cleanups has -pg. That cannot be
# found without symbols, which leaves the stripped program with nops and no landing pads.
FLAVOURS	:= thumb arm static stripped bare bare-static
CXX_FLAVOURS	:= thumb arm static bare bare-static
flavour-thumb	:= -mthumb -pg -fexceptions
flavour-arm	:= -marm -pg -fexceptions -fno-pie -no-pie -Wl,-z,now
flavour-static	:= -mthumb -pg -fexceptions -static
flavour-stripped := -mthumb $(NOPS) -funwind-tables -static -s
flavour-bare	:= -fexceptions -funwind-tables
flavour-bare-static := -fexceptions -funwind-tables -static
flavour-xray	:= -marm -march=armv7-a $(XRAY) -fexceptions -fPIE
LIBRARY_SLED	:= -pg

THROWERS	:= llvm llvm-static
WALKERS		:= gcc gcc-static gcc-stripped llvm llvm-inside llvm-static llvm-stripped \
		   nongnu nongnu-static nongnu-stripped
INTERRUPTED	:= -static

FAULTERS	:= arm
faulter-arm	:= -marm

SAMPLERS	:= nops pg bare
sampler-nops	:= -mthumb $(NOPS)
sampler-pg	:= -marm -pg
# Linked with that, a program gets a guard beneath __gnu_mcount_nc, which has no unwind table.
NOT_FOR_SAMPLERS := -pg

GOARCH		:= arm
