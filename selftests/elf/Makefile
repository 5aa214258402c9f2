# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := own_process

include ../../scripts/make/config.mk

# These read files of every architecture on the host, and build them there.
ifeq ($(CROSS),)
TEST_PROGS := patchable.py xray.py mcount.py listing.py moves.py stripped.py processes.py damage.py \
	returns.py syscalls.py
TEST_GEN_FILES := sites mutate readings syscalls
TEST_FILES := common.py frames.py programs
endif

include ../lib.mk

$(OUTPUT)/sites $(OUTPUT)/readings $(OUTPUT)/syscalls: $(OUTPUT)/%: %.c $(ARCHIVE)
	$(call say,CC) $(link-test) -o $@

$(OUTPUT)/mutate: mutate.c $(SANITIZED)/sledtrace
	$(call say,CC) $(link-sanitized) -o $@
