# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_PROGS := fields.sh pointers.sh libc.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_FILES := fields.txt classes.txt
USUAL_KIND := gcc-O2

KINDS	:= gcc-O2 gcc-O0
ifeq ($(filter nios2,$(ARCH))$(LIBC),)
KINDS	+= $(if $(shell command -v $(CLANG)),clang-O0)
TEST_GEN_FILES := $(KINDS:%=bin/%/classes)
endif
TEST_GEN_FILES += await bin/json-field bin/usual $(KINDS:%=bin/%/fields) \
	$(addprefix bin/gcc-O2/,fields-stripped pointers files files-static files-stripped plugin.so)

include ../lib.mk
include ../record/shared.mk

HEADERS	:= ../record/programs/program.h Makefile
FLAGS	:= -D_GNU_SOURCE -Wall -Wextra -pthread
LINK	:= -pthread -Wl,--build-id

# DWARF 4 has another form for bit-fields.
gcc-O2		:= $(CC) -O2 -g
gcc-O0		:= $(CC) -O0 -gdwarf-4
clang-O0	 = $(CLANG) --target=$(shell $(CC) -dumpmachine) -O0 -gdwarf-4

$(OUTPUT)/bin/%/fields: programs/fields.c $(HEADERS)
	$(call say,CC) $($*) $(FLAGS) -c $< -o $@.o
	$(Q)$($*) $(FLAGS) -DOTHER_FILE -c $< -o $@-other.o
	$(Q)$(CC) $(LINK) $@.o $@-other.o -o $@

$(OUTPUT)/bin/%/classes: programs/classes.cpp Makefile
	$(call say,CXX) $($*) -std=c++17 -c $< -o $@.o
	$(Q)$(CXX) $(LINK) $@.o -o $@

$(OUTPUT)/bin/gcc-O2/pointers: programs/pointers.c $(HEADERS)
	$(call say,CC) $(gcc-O2) $(FLAGS) $(LINK) $< -o $@

$(OUTPUT)/bin/gcc-O2/files: programs/files.c $(HEADERS)
	$(call say,CC) $(gcc-O2) $(FLAGS) -D_FILE_OFFSET_BITS=64 $(LINK) $< -ldl -o $@

$(OUTPUT)/bin/gcc-O2/files-static: programs/files.c $(HEADERS)
	$(call say,CC) $(gcc-O2) $(FLAGS) -DSTATIC $(LINK) -static $< -o $@

$(OUTPUT)/bin/gcc-O2/plugin.so: programs/files.c $(HEADERS)
	$(call say,CC) $(gcc-O2) $(FLAGS) -DPLUGIN $(LINK) -shared -fPIC $< -o $@

$(OUTPUT)/bin/gcc-O2/fields-stripped: $(OUTPUT)/bin/gcc-O2/fields
$(OUTPUT)/bin/gcc-O2/files-stripped: $(OUTPUT)/bin/gcc-O2/files-static
$(OUTPUT)/bin/gcc-O2/%-stripped:
	$(call say,STRIP) $(shell $(CC) -print-prog-name=strip) $< -o $@
