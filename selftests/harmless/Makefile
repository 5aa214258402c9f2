# SPDX-License-Identifier: GPL-2.0
PROGRAMS := children coroutines crowd interrupts leaps overflows sandboxes state

TEST_PROGS := usual.sh sleds.sh
TEST_PROGS_EXTENDED := cases.sh

TEST_GEN_FILES = $(if $(KINDS),$(PROGRAMS:%=bin/stripped/%))

include ../record/kinds.mk

$(OUTPUT)/bin/stripped/%: $(OUTPUT)/bin/static/%
	$(call say,GEN) $(OBJCOPY) --strip-all $< $@
