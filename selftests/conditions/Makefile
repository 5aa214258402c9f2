# SPDX-License-Identifier: GPL-2.0
PROGRAMS := service
# Clang 14's DWARF 5 has forms that GNU ld 2.40 warns of.
PROGRAM_FLAGS := -gdwarf-4

include ../../scripts/make/config.mk

TEST_GEN_PROGS := holding
TEST_PROGS := when.sh combined.sh triggers.sh by.sh mistakes.sh long.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := bin/loader bin/libplugin.so bin/stripped $(if $(filter nios2,$(ARCH)),,bin/throws)

ifeq ($(ARCH),$(shell uname -m))
TEST_GEN_PROGS += fuzz
endif

include ../record/kinds.mk

$(OUTPUT)/fuzz: fuzz.c $(LOCAL_HDRS) $(SANITIZED)/sledtrace
	$(call say,CC) $(link-sanitized) $(KSELFTEST_FLAGS) -o $@

$(OUTPUT)/bin/libplugin.so: programs/plugin.c Makefile
	$(call say,CC) $(CC) $(COMMON) -fPIC -shared $< -o $@

$(OUTPUT)/bin/loader: programs/loader.c Makefile
	$(call say,CC) $(CC) $(COMMON) $< -ldl -o $@

$(OUTPUT)/bin/throws: programs/throws.cpp Makefile
	$(call say,CXX) $(CXX) -O2 -g $< -o $@

$(OUTPUT)/bin/stripped: $(OUTPUT)/bin/moved/service
	$(call say,STRIP) $(shell $(CC) -print-prog-name=strip) $< -o $@
