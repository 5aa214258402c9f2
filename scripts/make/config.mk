# SPDX-License-Identifier: GPL-2.0
#
# Chooses the architecture, the compiler and the flags, for the tool and for the selftests alike.
# It only looks at what is installed or cached: fetching belongs to scripts/toolchain.

TOP	:= $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../..)
CACHE	:= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sledtrace

# Each architecture has variables that end in its name; see Documentation/internals/porting.rst.
ARCHES	:= $(sort $(patsubst $(TOP)/user/arch/%/config.mk,%,$(wildcard $(TOP)/user/arch/*/config.mk)))
include $(ARCHES:%=$(TOP)/user/arch/%/config.mk)

# Maps a machine name or a target triplet to a folder name under user/arch/, if there is one.
cpu-of = $(firstword $(subst -, ,$(1)))
arch-of = $(firstword $(foreach arch,$(ARCHES),\
	$(if $(filter $(cpus-$(arch)),$(call cpu-of,$(1))),$(arch))) $(call cpu-of,$(1)))

HOST_ARCH	:= $(call arch-of,$(shell uname -m))
ARCH_GIVEN	:= $(ARCH)

ifneq ($(filter-out $(HOST_ARCH),$(ARCH)),)
ifeq ($(origin CC),default)
CROSS_COMPILE ?= $(or $(prefix-$(ARCH)),$(error ARCH=$(ARCH) has no default compiler: \
	set CROSS_COMPILE or CC, or choose one of $(ARCHES)))
endif
endif

ifeq ($(origin CC),default)
CC	:= $(CROSS_COMPILE)gcc
endif
ifeq ($(origin CXX),default)
CXX	:= $(CROSS_COMPILE)g++
endif

TRIPLET := $(subst -unknown-,-,$(shell $(CC) $(CFLAGS) -dumpmachine 2>/dev/null))
ifeq ($(TRIPLET),)
$(error cannot run '$(CC)': run 'scripts/toolchain $(or $(ARCH),$(HOST_ARCH))', or set CC)
endif

ARCH	:= $(or $(ARCH),$(call arch-of,$(TRIPLET)))
ifneq ($(ARCH),$(call arch-of,$(TRIPLET)))
$(error '$(CC)' builds for $(TRIPLET), not for ARCH=$(ARCH): set CROSS_COMPILE or CC)
endif
CROSS	:= $(filter-out $(HOST_ARCH),$(ARCH))

# An SDK may set only CC; its driver knows where the matching binutils are.
binutil = $(if $(CROSS_COMPILE),$(CROSS_COMPILE)$(1),$(shell $(CC) -print-prog-name=$(1)))
ifeq ($(origin AR),default)
AR	:= $(call binutil,ar)
endif
ifndef OBJCOPY
OBJCOPY	:= $(call binutil,objcopy)
endif
HOSTCC	?= gcc
CLANG	?= clang
BPFTOOL	?= $(firstword $(shell command -v bpftool) $(wildcard /usr/sbin/bpftool) bpftool)

O	?= $(TOP)/build/$(ARCH)
OUT	:= $(abspath $(O))

BPF	?= 1
ifdef lacks-bpf-$(ARCH)
override BPF := 0
endif
ifneq ($(filter-out 0 1,$(BPF)),)
$(error BPF must be 0 or 1, not '$(BPF)')
endif

# The path of a library if the compiler finds it unaided, as an SDK's does.
own-library = $(filter /%,$(shell $(CC) $(CFLAGS) -print-file-name=$(1)))

ifneq ($(CROSS),)
ifeq ($(call own-library,libelf.a)$(call own-library,libelf.so),)
SYSROOT	:= $(wildcard $(CACHE)/$(ARCH)/libs/$(TRIPLET))
endif
STATIC	?= $(if $(SYSROOT)$(call own-library,libelf.a),1,0)
endif

# Debug information would triple what has to fit on a board.
CFLAGS	?= -O2 $(if $(CROSS),,-g)

WARNINGS := -Wall -Wextra -Wstrict-prototypes $(if $(filter 1,$(WERROR)),-Werror)

# A triplet need not name the C library, but only glibc has this header.
OTHER_LIBC := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -E -include gnu/lib-names.h -x c /dev/null \
	>/dev/null 2>&1 || echo 1)

ALL_CPPFLAGS	 = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
		   $(if $(OTHER_LIBC),$(addprefix -include $(TOP)/user/,util/libc.h arch/elf-names.h)) \
		   -I$(TOP)/include -I$(TOP)/user -I$(TOP)/module -I$(TOP)/bpf -I$(OUT) \
		   $(if $(SYSROOT),-isystem $(SYSROOT)/usr/include) $(CPPFLAGS)
ALL_CFLAGS	 = -std=gnu11 $(WARNINGS) -pthread -ffunction-sections -fdata-sections $(CFLAGS)
ALL_LDFLAGS	 = -Wl,--gc-sections -Wl,--as-needed $(if $(filter 1,$(STATIC)),-static) \
		   $(if $(SYSROOT),-L$(SYSROOT)/usr/lib/$(TRIPLET)) $(LDFLAGS)
ALL_LDLIBS	 = $(if $(filter 1,$(BPF)),-lbpf) $(if $(filter 1,$(DWARF)),-ldw) -lelf -lz \
		   -lzstd $(if $(filter 1,$(LZMA)),-llzma) $(if $(filter 1,$(STATIC)),,-ldl) \
		   $(if $(filter 1,$(NCURSES)),-lncursesw) -liberty $(libs-$(ARCH)) $(LDLIBS)

# Only a link can tell: an SDK may have the header alone, or no archive for a static build.
libdw-links = $(shell echo 'int main(void) { return dwarf_end(dwarf_begin_elf(0, 0, 0)); }' | \
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -include elfutils/libdw.h -x c - -x none \
	-ldw -lelf -lz -lzstd $(LDLIBS) -o /dev/null 2>/dev/null && echo 1 || echo 0)

ifndef DWARF
DWARF	:= $(libdw-links)
endif
ifneq ($(filter-out 0 1,$(DWARF)),)
$(error DWARF must be 0 or 1, not '$(DWARF)')
endif

liblzma-links = $(shell echo 'int main(void) { return lzma_code(0, 0); }' | \
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -include lzma.h -x c - -x none \
	-llzma $(LDLIBS) -o /dev/null 2>/dev/null && echo 1 || echo 0)

ifndef LZMA
LZMA	:= $(liblzma-links)
endif
ifneq ($(filter-out 0 1,$(LZMA)),)
$(error LZMA must be 0 or 1, not '$(LZMA)')
endif

ncurses-links = $(shell echo 'int main(void) { return keypad(initscr(), 1); }' | \
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) -include curses.h -x c - -x none \
	-lncursesw $(LDLIBS) -o /dev/null 2>/dev/null && echo 1 || echo 0)

# A static tool is for a board, which has little room and seldom any terminfo.
ifndef NCURSES
NCURSES	:= $(if $(filter 1,$(STATIC)),0,$(ncurses-links))
endif
ifneq ($(filter-out 0 1,$(NCURSES)),)
$(error NCURSES must be 0 or 1, not '$(NCURSES)')
endif

TOOL	:= $(OUT)/sledtrace
# For tests: all but the commands, with every symbol visible.
ARCHIVE	:= $(OUT)/internal.a

# Recipes start with $(call say,VERB) and prefix further lines with $(Q); V=1 shows the commands.
ifneq ($(V),1)
Q	:= @
say	= @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,\
	  printf '  %-7s %s\n' $(1) $(patsubst $(TOP)/%,%,$@);) mkdir -p $(@D);
else
say	= mkdir -p $(@D);
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
