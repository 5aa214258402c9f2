# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := entries.py names.py debuginfo.py firmware.py
TEST_PROGS_EXTENDED := ../elf/common.py ../selection/programs/clones.c
TEST_GEN_FILES := discover
TEST_FILES := truth.py recording.py programs work

include ../lib.mk

$(OUTPUT)/discover: discover.c $(ARCHIVE)
	$(call say,CC) $(link-test) -o $@
