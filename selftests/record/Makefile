# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# arch/ARCH.mk sets:
#   FLAVOURS, flavour-NAME   the ways to build every program with a sled; the first is the usual one
#   cc-NAME, arch-NAME       for a flavour of another architecture, which this kernel also runs
#   SLEDS, sled-NAME         every kind of sled, for the matrix; cc-NAME if it needs another compiler
#   UPROBE_FLAGS             for code that may take a uprobe; empty where there are no uprobes
#   ARCH_PROGS, ARCH_FILES   its own tests, and what they need built
-include arch/$(ARCH).mk

PROGRAMS := counts sleeper busy crash signals jumps threads fork realtime forever memory timed
LEVELS	:= O0 O2 Os
LINKS	:= static pie library

TEST_PROGS := counts.sh durations.sh losses.sh kills.sh races.sh crash.sh uprobes.sh \
	      behaviour.sh matrix.sh lifecycle.sh errors.sh memory.sh clocks.sh real-time.sh \
	      blocks.sh $(ARCH_PROGS)
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await $(foreach f,$(FLAVOURS),$(addprefix bin/$(f)/,$(PROGRAMS) registers)) \
	$(foreach s,$(SLEDS),$(foreach o,$(LEVELS),$(LINKS:%=matrix/$(s).$(o).%) \
		matrix/lib$(s).$(o).so)) \
	$(if $(FLAVOURS),bin/usual bin/no-sleds bin/memory-fixed bin/json-field bin/sandbox bin/syncs \
		matrix/mixed) \
	$(if $(UPROBE_FLAGS),bin/uprobes bin/uprobe-stacks) $(ARCH_FILES)

include ../lib.mk

HEADERS := $(wildcard programs/*.h) Makefile $(wildcard arch/$(ARCH).mk)
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -pthread
USUAL	:= $(flavour-$(firstword $(FLAVOURS)))

define flavour-rules
$(OUTPUT)/bin/$(1)/%: programs/%.c $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) $(COMMON) -O2 $(flavour-$(1)) $$< -o $$@

$(OUTPUT)/bin/$(1)/registers: programs/registers.c arch/$(or $(arch-$(1)),$(ARCH))-registers.S $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) $(COMMON) -O2 $(flavour-$(1)) \
		$$(filter %.c %.S,$$^) -o $$@
endef
$(foreach f,$(FLAVOURS),$(eval $(call flavour-rules,$(f))))

$(OUTPUT)/bin/usual: $(HEADERS)
	$(call say,GEN) echo $(firstword $(FLAVOURS)) >$@

$(OUTPUT)/bin/no-sleds: programs/forever.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $< -o $@

$(OUTPUT)/bin/memory-fixed: programs/memory.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $(filter-out -static -fPIE -pie,$(USUAL)) -fno-pie -no-pie $< -o $@

$(OUTPUT)/bin/syncs: syncs.c
	$(call say,CC) $(link-helper) -o $@

$(OUTPUT)/bin/sandbox: programs/sandbox.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $< -o $@

$(OUTPUT)/bin/uprobes: programs/uprobes.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $(USUAL) -DPROBED_CODE='$(UPROBE_FLAGS)' $< -o $@

$(OUTPUT)/bin/uprobe-stacks: programs/uprobe-stacks.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -DPROBED_CODE='$(UPROBE_FLAGS)' $< -o $@

# Only shapes.c has sleds. $(1) is the kind and $(2) the level; link-NAME replaces $(CC) for linking.
define matrix-rules
M := $(OUTPUT)/matrix/$(1).$(2)

$$(M).o: programs/shapes.c $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) -$(2) $(sled-$(1)) -fno-pic -fno-pie -c $$< -o $$@

$$(M).pic.o: programs/shapes.c $(HEADERS)
	$$(call say,CC) $(or $(cc-$(1)),$(CC)) -$(2) $(sled-$(1)) -fPIC -c $$< -o $$@

$$(M).static: programs/matrix.c $$(M).o
	$$(call say,LD) $(or $(link-$(1)),$(CC)) $(COMMON) -O2 -static -no-pie $$^ -o $$@

$$(M).pie: programs/matrix.c $$(M).pic.o
	$$(call say,LD) $(or $(link-$(1)),$(CC)) $(COMMON) -O2 -fPIE -pie $$^ -o $$@

$(OUTPUT)/matrix/lib$(1).$(2).so: $$(M).pic.o
	$$(call say,LD) $(or $(link-$(1)),$(CC)) -shared $$< -o $$@

$$(M).library: programs/matrix.c $(OUTPUT)/matrix/lib$(1).$(2).so
	$$(call say,LD) $(or $(link-$(1)),$(CC)) $(COMMON) -O2 -no-pie $$< -L$$(@D) -l$(1).$(2) \
		'-Wl,-rpath,$$$$ORIGIN' -o $$@
endef
$(foreach s,$(SLEDS),$(foreach o,$(LEVELS),$(eval $(call matrix-rules,$(s),$(o)))))

$(OUTPUT)/matrix/mixed: programs/mixed.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $< -ldl -o $@
