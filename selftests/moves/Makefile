# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := prologues
LOCAL_HDRS := $(wildcard ../../user/arch/*.h)

include ../lib.mk

# For the part of the runtime that unwinds ARM code.
ALL_CPPFLAGS += -iquote $(TOP)/user/arch/$(ARCH)

$(TEST_GEN_PROGS): arena.c arch/$(ARCH).c $(if $(filter arm,$(ARCH)),,libgcc.c)

# libgcc must unwind out of the signal handler. On Nios II that takes tables that are not made by
# default, and the shared libgcc, since the static one knows only registered frames.
ifeq ($(ARCH),nios2)
ALL_CFLAGS += -fasynchronous-unwind-tables
ALL_LDFLAGS := $(filter-out -static,$(ALL_LDFLAGS))
ALL_LDLIBS += -l:libgcc_s.so.1
endif
