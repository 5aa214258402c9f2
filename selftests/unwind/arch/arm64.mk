# SPDX-License-Identifier: GPL-2.0
NOPS		:= -fpatchable-function-entry=1

FLAVOURS	:= signed pg static stripped bare bare-static
CXX_FLAVOURS	:= $(FLAVOURS)
flavour-signed	:= $(NOPS) -fexceptions -mbranch-protection=standard
flavour-pg	:= -pg -fexceptions -mbranch-protection=pac-ret
flavour-static	:= $(NOPS) -fexceptions -static-pie
flavour-stripped := $(NOPS) -fexceptions -static -s
flavour-bare	:= -fexceptions
flavour-bare-static := -fexceptions -static
flavour-xray	:= $(XRAY) -fexceptions -fPIE
LIBRARY_SLED	:= $(NOPS)

THROWERS	:= llvm llvm-static
WALKERS		:= gcc gcc-static gcc-stripped llvm llvm-inside llvm-static llvm-stripped \
		   nongnu nongnu-static nongnu-stripped
SIGNED		:= -mbranch-protection=pac-ret+b-key
RAISERS		:= gcc gcc-static gcc-stripped
INTERRUPTED	:= -static-pie

SAMPLERS	:= nops pg bare
sampler-nops	:= $(NOPS)
sampler-pg	:= -pg

GOARCH		:= arm64
