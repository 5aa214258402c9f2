# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_PROGS := bpf.sh fallbacks.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await bin/usual bin/json-field bin/events bin/dynamic/waits \
	bin/dynamic/waits-stripped $(if $(filter arm64,$(ARCH)),bin/compat/waits)

include ../lib.mk
include ../record/shared.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -O2 -pthread -Wl,-z,now,--build-id
WAITS	:= programs/waits.c ../record/programs/program.h Makefile

$(OUTPUT)/bin/events: events.c $(ARCHIVE) Makefile
	$(call say,CC) $(link-test) -s -o $@

$(OUTPUT)/bin/dynamic/waits: $(WAITS)
	$(call say,CC) $(CC) $(COMMON) $(SLED) $< -o $@

$(OUTPUT)/bin/dynamic/waits-stripped: $(OUTPUT)/bin/dynamic/waits
	$(call say,STRIP) $(OBJCOPY) --strip-all $< $@

$(OUTPUT)/bin/compat/waits: $(WAITS)
	$(call say,CC) arm-linux-gnueabihf-gcc $(COMMON) -fpatchable-function-entry=2 $< -o $@
