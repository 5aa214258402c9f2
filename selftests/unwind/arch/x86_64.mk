# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=5

FLAVOURS	:= pie pg static stripped bare bare-static registered
CXX_FLAVOURS	:= $(FLAVOURS)
flavour-pie	:= $(NOPS) -fexceptions
flavour-pg	:= -pg -fexceptions -fno-pie -no-pie -fno-plt
flavour-static	:= $(NOPS) -fexceptions -static-pie
flavour-stripped := $(NOPS) -fexceptions -static -s
flavour-bare	:= -fexceptions
flavour-bare-static := -fexceptions -static
flavour-xray	:= $(XRAY) -fexceptions -fPIE
flavour-registered := $(NOPS) -fexceptions -static -Wl,--no-eh-frame-hdr
LIBRARY_SLED	:= $(NOPS)

# Its frames are registered too late for a command that is held at its first initialiser,
# and its libgcc finds nothing by itself.
UNREACHABLE	:= $(flavour-registered) -s -DEARLY_CONSTRUCTOR \
	-Wl,--wrap=_dl_find_object,--defsym=__wrap__dl_find_object=getpid

THROWERS	:= llvm llvm-static nongnu nongnu-static
WALKERS		:= gcc gcc-gold gcc-static gcc-stripped llvm llvm-inside llvm-static llvm-stripped \
		   nongnu nongnu-static nongnu-stripped
RAISERS		:= gcc gcc-static gcc-stripped
INTERRUPTED	:= -static-pie

FAULTERS	:= cramped
faulter-cramped	:= -DCRAMPED

SAMPLERS	:= nops pg bare
sampler-nops	:= $(NOPS)
sampler-pg	:= -pg

GOARCH		:= amd64
