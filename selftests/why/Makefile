# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_GEN_PROGS := decoder
TEST_PROGS := bpf.sh situations.sh fallbacks.sh own-bpf.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await bin/usual bin/json-field bin/events bin/dynamic/waits \
	bin/dynamic/waits-stripped $(if $(filter arm64,$(ARCH)),bin/compat/waits) \
	$(if $(filter 1,$(BPF)),bin/latency)

include ../lib.mk
include ../record/shared.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -O2 -pthread -Wl,-z,now,--build-id
WAITS	:= programs/waits.c ../record/programs/program.h Makefile

$(OUTPUT)/bin/events: events.c $(ARCHIVE) Makefile
	$(call say,CC) $(link-test) -s -o $@

$(OUTPUT)/decoder: $(TOP)/include/sledtrace-bpf.h

$(OUTPUT)/bin/latency: $(wildcard $(TOP)/examples/bpf/*) $(TOP)/include/sledtrace-bpf.h
	$(call say,MAKE) $(MAKE) -s -B -C $(TOP)/examples/bpf O=$(@D) CC='$(CC)' CLANG='$(CLANG)' \
		BPFTOOL='$(BPFTOOL)' CPPFLAGS='$(ALL_CPPFLAGS)' LDFLAGS='$(ALL_LDFLAGS) -s' \
		LDLIBS='-lbpf -lelf -lz -lzstd'

$(OUTPUT)/bin/dynamic/waits: $(WAITS)
	$(call say,CC) $(CC) $(COMMON) $(SLED) $< -o $@

$(OUTPUT)/bin/dynamic/waits-stripped: $(OUTPUT)/bin/dynamic/waits
	$(call say,STRIP) $(OBJCOPY) --strip-all $< $@

$(OUTPUT)/bin/compat/waits: $(WAITS)
	$(call say,CC) arm-linux-gnueabihf-gcc $(COMMON) -fpatchable-function-entry=2 $< -o $@
