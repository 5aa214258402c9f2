# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := costs.sh
TEST_GEN_FILES := nops nested measure.sh

include ../lib.mk
-include ../record/arch/$(ARCH).mk

BENCHMARKS := $(TOP)/scripts/benchmarks

$(OUTPUT)/nested: DEFINES := -DNESTED

$(OUTPUT)/nops $(OUTPUT)/nested: $(BENCHMARKS)/caller.c $(BENCHMARKS)/callee.c Makefile
	$(call say,CC) $(CC) -O2 $(NOPS) $(DEFINES) -c $(BENCHMARKS)/callee.c -o $@.o
	$(Q)$(CC) -O2 -static -pthread -I$(TOP)/user $< $@.o -o $@

$(OUTPUT)/measure.sh: $(BENCHMARKS)/measure.sh
	$(call say,COPY) cp $< $@
