# SPDX-License-Identifier: GPL-2.0
NOPS := -fpatchable-function-entry=2

FLAVOURS	:= thumb arm
flavour-thumb	:= -mthumb $(NOPS)
flavour-arm	:= -marm $(NOPS)

SLEDS		:= nops-thumb nops-arm pg-thumb pg-arm pg-thumb-fp pg-arm-fp
sled-nops-thumb	:= -mthumb $(NOPS)
sled-nops-arm	:= -marm $(NOPS)
sled-pg-thumb	:= -mthumb -pg
sled-pg-arm	:= -marm -pg
sled-pg-thumb-fp := -mthumb -pg -fno-omit-frame-pointer
sled-pg-arm-fp	:= -marm -pg -fno-omit-frame-pointer

# A vendor's SDK has neither of these two compilers; scripts/check has both.
ifneq ($(shell command -v $(CLANG)),)
SLEDS		+= xray
cc-xray		:= $(CLANG) --target=$(TRIPLET)
sled-xray	:= -marm -march=armv7-a -fxray-instrument -fxray-instruction-threshold=1
endif

ifneq ($(shell command -v arm-linux-gnueabi-gcc),)
SLEDS		+= softfloat
cc-softfloat	:= arm-linux-gnueabi-gcc
link-softfloat	:= arm-linux-gnueabi-gcc
sled-softfloat	:= $(NOPS)
endif

UPROBE_FLAGS	:= __attribute__((target("arm")))
ARCH_FILES	:= bin/uprobe-returns bin/uprobe-returns-stripped bin/old-mcount bin/far bin/libfar.so

$(OUT)/selftests/record/bin/uprobe-returns: programs/uprobe-returns.c arch/arm-returns.S
	$(call say,CC) $(CC) $(COMMON) -O2 -fPIE -pie $^ -o $@

# It has no mapping symbols, and its switch has a table of addresses.
$(OUT)/selftests/record/bin/uprobe-returns-stripped: programs/uprobe-returns.c arch/arm-returns.S
	$(call say,CC) $(CC) $(COMMON) -O2 -fno-pie -no-pie -rdynamic -s $^ -o $@

$(OUT)/selftests/record/bin/old-mcount: arch/arm-old-mcount.S programs/old-mcount.c
	$(call say,CC) $(CC) -O2 -marm $^ -o $@

$(OUT)/selftests/record/bin/libfar.so: programs/far.c
	$(call say,CC) $(CC) -O2 -mthumb $(NOPS) -DLIBRARY -fPIC -shared $< -o $@

$(OUT)/selftests/record/bin/far: programs/far.c $(OUT)/selftests/record/bin/libfar.so
	$(call say,CC) $(CC) -O2 $< -L$(@D) -lfar '-Wl,-rpath,$$ORIGIN' -o $@
