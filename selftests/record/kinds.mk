# SPDX-License-Identifier: GPL-2.0
#
# For other suites, in place of lib.mk: builds each of $(PROGRAMS) as bin/KIND/PROGRAM, with every kind of
# sled, with none ("moved"), and static. Their scripts can then use this suite's lib.sh.
include ../../scripts/make/config.mk
-include ../record/arch/$(ARCH).mk

KINDS		:= $(if $(SLEDS),$(SLEDS) moved static)
USUAL_KIND	:= $(firstword $(KINDS))
sled-static	:= $(NOPS)
link-static	:= $(CC) -static

TEST_GEN_FILES += await bin/json-field $(if $(KINDS),bin/usual) \
	$(foreach kind,$(KINDS),$(PROGRAMS:%=bin/$(kind)/%))

include ../lib.mk
include ../record/shared.mk

HEADERS	:= $(wildcard programs/*.h) ../record/programs/program.h Makefile ../record/kinds.mk
COMMON	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread $(PROGRAM_FLAGS)

define kind-rules
$(OUTPUT)/bin/$(1)/%: programs/%.c $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) $(COMMON) $(sled-$(1)) -c $$< -o $$@.o
	$(Q)$(or $(link-$(1)),$(CC)) -pthread -Wl,--build-id $$@.o -lm -o $$@
endef
$(foreach kind,$(KINDS),$(eval $(call kind-rules,$(kind))))
