# SPDX-License-Identifier: GPL-2.0
PROGRAMS := tree values
# Clang 14's DWARF 5 has forms that GNU ld 2.40 warns of.
PROGRAM_FLAGS := -gdwarf-4

TEST_PROGS := filters.sh values.sh messages.sh clones.sh conventions.sh
TEST_FILES := values.txt conventions.txt

# Nios II has no C++ compiler.
ifneq ($(ARCH),nios2)
TEST_GEN_FILES := bin/methods
endif

include ../../scripts/make/config.mk

TEST_GEN_FILES += $(addprefix bin/,clones-plain clones-sled clones-calls clones-stripped namesakes \
	vanished vanished-lto \
	conventions-gcc-O0 conventions-gcc-O2)
ifneq ($(ARCH),nios2)
TEST_GEN_FILES += $(if $(shell $(CC) -fuse-ld=gold -Wl,--version 2>/dev/null),bin/folded bin/folded-stripped)
ifneq ($(shell command -v $(CLANG)),)
TEST_GEN_FILES += $(addprefix bin/conventions-,clang-O0 clang-O2 stripped \
	$(if $(filter arm,$(ARCH)),$(if $(shell command -v arm-linux-gnueabi-gcc),softfp)))
endif
endif

ifeq ($(ARCH),x86_64)
TEST_GEN_FILES += bin/tiny bin/conventions-gcc-untracked bin/conventions-gcc-dwarf2
TEST_GEN_FILES += $(if $(shell command -v $(CLANG) >/dev/null && command -v ld.lld-14),bin/conventions-thin)
endif

include ../record/kinds.mk

$(OUTPUT)/bin/tiny: programs/tiny.c
	$(call say,CC) $(CC) -Os -fcf-protection=none $< -o $@

$(OUTPUT)/bin/methods: programs/methods.cpp
	$(call say,CXX) $(CXX) -O2 -g $< -o $@

NAMED	:= -Wall -Wextra -gdwarf-4 -Wl,--build-id
STRIP_TO = $(shell $(CC) -print-prog-name=strip) $< -o $@

clones-sled	:= $(NOPS)
clones-calls	:= -fno-optimize-sibling-calls

$(OUTPUT)/bin/clones-stripped: $(OUTPUT)/bin/clones-plain
	$(call say,STRIP) $(STRIP_TO)

$(OUTPUT)/bin/clones-%: programs/clones.c Makefile
	$(call say,CC) $(CC) $(NAMED) -O2 $(clones-$*) $< -o $@

$(OUTPUT)/bin/namesakes: programs/namesakes.c Makefile
	$(call say,CC) $(CC) -O2 -DCALLS=5 -c $< -o $@.o
	$(Q)$(CC) -O2 $< $@.o -o $@

$(OUTPUT)/bin/vanished $(OUTPUT)/bin/vanished-lto: programs/vanished.c Makefile
	$(call say,CC) $(CC) $(NAMED) -O2 $(if $(filter %-lto,$@),-flto) $< -o $@

$(OUTPUT)/bin/folded: programs/folded.c Makefile
	$(call say,CC) $(CC) $(NAMED) -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all $< -o $@

$(OUTPUT)/bin/folded-stripped: $(OUTPUT)/bin/folded
	$(call say,STRIP) $(STRIP_TO)

$(OUTPUT)/bin/conventions-gcc-untracked: programs/conventions.c Makefile
	$(call say,CC) $(CC) $(NAMED) -O1 -fno-var-tracking $< -o $@

$(OUTPUT)/bin/conventions-gcc-dwarf2: programs/conventions.c Makefile
	$(call say,CC) $(CC) $(NAMED) -O0 -gdwarf-2 -gstrict-dwarf $< -o $@

# Another file takes in a copy of main(), so the static functions become global, as NAME.llvm.N.
$(OUTPUT)/bin/conventions-thin: programs/conventions.c Makefile
	$(call say,CC) $(CLANG) -g -O2 -flto=thin -Dmain=run -c $< -o $@.o
	$(Q)echo 'int run(void); int main(void) { return run(); }' | $(CLANG) -O2 -flto=thin \
		-fuse-ld=lld-14 -Wl,-mllvm,-import-instr-limit=1000 $@.o -x c - -o $@

$(OUTPUT)/bin/conventions-gcc-%: programs/conventions.c Makefile
	$(call say,CC) $(CC) $(NAMED) -$* $< -o $@

$(OUTPUT)/bin/conventions-clang-%: programs/conventions.c Makefile
	$(call say,CC) $(CLANG) --target=$(shell $(CC) -dumpmachine) -gdwarf-4 -$* -c $< -o $@.o
	$(Q)$(CC) $(NAMED) $@.o -o $@

$(OUTPUT)/bin/conventions-stripped: $(OUTPUT)/bin/conventions-clang-O2
	$(call say,STRIP) $(STRIP_TO)

$(OUTPUT)/bin/conventions-softfp: programs/conventions.c Makefile
	$(call say,CC) $(CLANG) --target=arm-linux-gnueabi -march=armv7-a -mfloat-abi=softfp -mfpu=vfpv3 \
		-gdwarf-4 -O2 -c $< -o $@.o
	$(Q)arm-linux-gnueabi-gcc $@.o -o $@
