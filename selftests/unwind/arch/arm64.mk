# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=1

FLAVOURS	:= signed pg static stripped
CXX_FLAVOURS	:= $(FLAVOURS)
flavour-signed	:= $(NOPS) -fexceptions -mbranch-protection=standard
flavour-pg	:= -pg -fexceptions -mbranch-protection=pac-ret
flavour-static	:= $(NOPS) -fexceptions -static-pie
flavour-stripped := $(NOPS) -fexceptions -static -s
LIBRARY_SLED	:= $(NOPS)

SAMPLERS	:= nops pg
sampler-nops	:= $(NOPS)
sampler-pg	:= -pg
