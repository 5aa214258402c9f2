# SPDX-License-Identifier: GPL-2.0
NOPS	:= -fpatchable-function-entry=1
XRAY	:= -fxray-instrument -fxray-instruction-threshold=1
BTI_PAC	:= -mbranch-protection=standard
# The other key, in leaves too, and retab in place of autibsp and ret.
KEY_B	:= -march=armv8.3-a -mbranch-protection=bti+pac-ret+leaf+b-key

FLAVOURS	:= arm64
flavour-arm64	:= $(NOPS) $(BTI_PAC)

SLEDS		:= nops pg
sled-nops	:= $(NOPS)
sled-pg		:= -pg

# Libraries whose pages really are guarded, as programs cannot be while crt1.o has no landing pad.
GUARDED			:= nops nops-key-b pg pg-key-b pg-no-plt
guarded-nops		:= $(CC) $(NOPS) $(BTI_PAC)
guarded-nops-key-b	:= $(CC) $(NOPS) $(KEY_B)
guarded-pg		:= $(CC) -pg $(BTI_PAC)
guarded-pg-key-b	:= $(CC) -pg $(KEY_B)
guarded-pg-no-plt	:= $(CC) -pg -fno-plt $(BTI_PAC)

# A vendor's SDK has neither of these two compilers; scripts/check has both.
ifneq ($(shell command -v $(CLANG)),)
SLEDS		+= xray
cc-xray		:= $(CLANG) --target=$(TRIPLET)
sled-xray	:= $(XRAY)

GUARDED			+= clang-nops clang-pg clang-xray
guarded-clang-nops	:= $(cc-xray) $(NOPS) $(BTI_PAC)
guarded-clang-pg	:= $(cc-xray) -pg $(BTI_PAC)
guarded-clang-xray	:= $(cc-xray) $(XRAY) $(BTI_PAC)
endif

ifneq ($(shell command -v $(prefix-arm)gcc),)
FLAVOURS	+= compat
cc-compat	:= $(prefix-arm)gcc
arch-compat	:= arm
flavour-compat	:= -mthumb -fpatchable-function-entry=2
endif

UPROBE_FLAGS	:= __attribute__(())
ARCH_PROGS	:= arm64.sh
ARCH_FILES	:= bin/call bin/registers-xray bin/unguarded.so $(GUARDED:%=guarded/%.so)

HERE := $(OUT)/selftests/record

$(HERE)/bin/call: arch/arm64-call.c programs/program.h
	$(call say,CC) $(CC) -O2 $< -ldl -o $@

$(HERE)/bin/registers-xray: programs/registers.c arch/arm64-registers.S
	$(call say,CC) $(CC) -O2 -DXRAY $^ -o $@

$(HERE)/bin/unguarded.so: arch/arm64-guarded.c
	$(call say,CC) $(CC) -O2 -mbranch-protection=none -fPIC -shared $< -o $@

$(HERE)/guarded/%.so: programs/shapes.c arch/arm64-guarded.c arch/arm64.mk
	$(call say,CC) $(guarded-$*) -O2 -fPIC -c programs/shapes.c -o $@.shapes.o
	$(Q)$(guarded-$*) -O2 -fPIC -c arch/arm64-guarded.c -o $@.o
	$(Q)$(CC) -shared -nostartfiles $@.shapes.o $@.o -o $@
