# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=5

FLAVOURS	:= pie pg static stripped
CXX_FLAVOURS	:= $(FLAVOURS)
flavour-pie	:= $(NOPS) -fexceptions
flavour-pg	:= -pg -fexceptions -fno-pie -no-pie -fno-plt
flavour-static	:= $(NOPS) -fexceptions -static-pie
flavour-stripped := $(NOPS) -fexceptions -static -s
LIBRARY_SLED	:= $(NOPS)

SAMPLERS	:= nops pg
sampler-nops	:= $(NOPS)
sampler-pg	:= -pg
