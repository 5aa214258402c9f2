# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := prologues
LOCAL_HDRS := $(wildcard ../../user/arch/*.h)

include ../lib.mk

# For the part of the runtime that unwinds ARM code.
ALL_CPPFLAGS += -iquote $(TOP)/user/arch/$(ARCH)

$(TEST_GEN_PROGS): arena.c arch/$(ARCH).c $(if $(filter arm,$(ARCH)),,libgcc.c)
