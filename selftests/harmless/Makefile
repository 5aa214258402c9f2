# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# Every kind of sled, as the record suite defines them; then none, and a static program.
-include ../record/arch/$(ARCH).mk
KINDS		:= $(if $(SLEDS),$(SLEDS) moved static)
sled-static	:= $(NOPS)
link-static	:= $(CC) -static

PROGRAMS := children coroutines crowd interrupts leaps sandboxes state

TEST_PROGS := usual.sh sleds.sh
TEST_PROGS_EXTENDED := cases.sh ../record/lib.sh
TEST_GEN_FILES := await bin/json-field $(if $(KINDS),bin/usual) \
	$(foreach kind,$(KINDS),$(PROGRAMS:%=bin/$(kind)/%))

include ../lib.mk

RECORD	:= ../record/programs
HEADERS	:= programs/tally.h $(RECORD)/program.h Makefile
COMMON	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread

$(OUTPUT)/bin/usual:
	$(call say,GEN) echo $(firstword $(KINDS)) >$@

$(OUTPUT)/bin/json-field: $(RECORD)/json-field.c
	$(call say,CC) $(CC) $(COMMON) $< -o $@

define kind-rules
$(OUTPUT)/bin/$(1)/%: programs/%.c $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) $(COMMON) $(sled-$(1)) -c $$< -o $$@.o
	$(Q)$(or $(link-$(1)),$(CC)) -pthread $$@.o -lm -o $$@
endef
$(foreach kind,$(KINDS),$(eval $(call kind-rules,$(kind))))
