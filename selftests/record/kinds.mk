# SPDX-License-Identifier: GPL-2.0
#
# For other suites, in place of lib.mk: builds each of $(PROGRAMS) as bin/KIND/PROGRAM, with every kind of
# sled, with none ("moved"), and static. Their scripts can then use this suite's lib.sh.
include ../../scripts/make/config.mk
-include ../record/arch/$(ARCH).mk

KINDS		:= $(if $(SLEDS),$(SLEDS) moved static)
sled-static	:= $(NOPS)
link-static	:= $(CC) -static -Wl,--build-id

TEST_PROGS_EXTENDED += ../record/lib.sh
TEST_GEN_FILES += await bin/json-field $(if $(KINDS),bin/usual) \
	$(foreach kind,$(KINDS),$(PROGRAMS:%=bin/$(kind)/%))

include ../lib.mk

RECORD	:= ../record/programs
HEADERS	:= $(wildcard programs/*.h) $(RECORD)/program.h Makefile
COMMON	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread $(PROGRAM_FLAGS)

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
