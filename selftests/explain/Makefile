# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := planted.sh locks.sh twenty.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await bin/usual bin/json-field bin/dynamic/late

include ../lib.mk
include ../record/shared.mk

SLED := -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))

$(OUTPUT)/bin/dynamic/late: programs/late.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) -D_GNU_SOURCE -Wall -Wextra -O2 -pthread $(SLED) $< -Wl,-z,now -o $@
