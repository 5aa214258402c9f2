# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_GEN_PROGS := skew
TEST_PROGS := jit.sh modules.sh compilers.sh libcs.sh
TEST_PROGS_EXTENDED := lib.sh records.sh
TEST_FILES := glibc-names.c
TEST_GEN_FILES := await bin/usual bin/json-field $(if $(filter arm,$(ARCH)),bin/uprobes)

include ../lib.mk
include ../record/shared.mk

$(OUTPUT)/skew: ALL_LDFLAGS += -Wl,--wrap=sample_counter

$(OUTPUT)/bin/uprobes: ../record/programs/uprobes.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) -D_GNU_SOURCE -O2 -marm -pthread -fpatchable-function-entry=1 $< -o $@
