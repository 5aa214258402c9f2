# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=1

# With the compiler from scripts/toolchain, the shared libgcc cannot unwind the C library's frames
# even untraced, and the static one knows only the frames that a program registers.
SHARED_LIBGCC	:= -include programs/own-backtrace.h -l:libgcc_s.so.1

FLAVOURS	:= nops pg static stripped bare bare-static
flavour-nops	:= $(NOPS) -fexceptions $(SHARED_LIBGCC)
flavour-pg	:= -pg -fexceptions $(SHARED_LIBGCC)
flavour-static	:= $(NOPS) -fexceptions -static
flavour-stripped := $(NOPS) -fexceptions -static -s
flavour-bare	:= -fexceptions $(SHARED_LIBGCC)
flavour-bare-static := -fexceptions -static

# Its frames are registered too late for a command that is held at its first initialiser.
UNREACHABLE	:= $(flavour-stripped) -DEARLY_CONSTRUCTOR

SAMPLERS	:= nops bare
sampler-nops	:= $(NOPS) $(SHARED_LIBGCC)
sampler-bare	:= $(SHARED_LIBGCC)
