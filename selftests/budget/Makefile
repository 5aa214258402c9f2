# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_PROGS := dropping.sh times.sh
TEST_GEN_FILES := await bin/usual bin/json-field bin/dynamic/spin bin/dynamic/plugin.so \
	bin/plain/spin bin/dynamic/loop bin/plain/loop bin/pg/loop

include ../lib.mk
include ../record/shared.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))
HEADER	:= ../record/programs/program.h
build	= $(CC) -D_GNU_SOURCE -Wall -Wextra -O2 -pthread $1 $< -o $@

$(OUTPUT)/bin/dynamic/%.so: programs/%.c $(HEADER) Makefile
	$(call say,CC) $(call build,$(SLED) -fPIC -shared -fno-toplevel-reorder)

$(OUTPUT)/bin/dynamic/%: programs/%.c $(HEADER) Makefile
	$(call say,CC) $(call build,$(SLED)) -ldl

$(OUTPUT)/bin/plain/%: programs/%.c $(HEADER) Makefile
	$(call say,CC) $(call build) -ldl

# Linking with -pg would start gprof's timer as well.
$(OUTPUT)/bin/pg/%: programs/%.c $(HEADER) Makefile
	$(call say,CC) $(CC) -D_GNU_SOURCE -O2 -pg -c $< -o $@.o && $(CC) -pthread $@.o -o $@
