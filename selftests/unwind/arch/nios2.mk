# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=1

# With the compiler from scripts/toolchain, the shared libgcc cannot unwind the C library's frames
# even untraced, and the static one knows only the frames that a program registers.
SHARED_LIBGCC	:= -include programs/own-backtrace.h -l:libgcc_s.so.1
UNREACHABLE	:= $(NOPS) -fexceptions -static

FLAVOURS	:= nops pg
flavour-nops	:= $(NOPS) -fexceptions $(SHARED_LIBGCC)
flavour-pg	:= -pg -fexceptions $(SHARED_LIBGCC)

SAMPLERS	:= nops
sampler-nops	:= $(NOPS) $(SHARED_LIBGCC)
