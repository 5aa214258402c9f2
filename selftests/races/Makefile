# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := events scribbles setuid soak
TEST_GEN_FILES := subject library.so

include ../lib.mk

nops-arm	:= 2
nops-x86_64	:= 5
SLEDS		:= -fpatchable-function-entry=$(or $(nops-$(ARCH)),1)

$(TEST_GEN_PROGS): rig.c

# At a fixed address, so that after an exec of itself every hook would still fit. Bound at once,
# because a lookup of a symbol goes through tables of the tracer's, which it may have unmapped.
$(OUTPUT)/subject: subject.c vandal.c subject.h Makefile
	$(call say,CC) $(link-program) -Wall -Wextra -I$(TOP)/module $(SLEDS) -fno-pie -no-pie \
		-Wl,-z,now -o $@

$(OUTPUT)/library.so: library.c Makefile
	$(call say,CC) $(link-program) $(SLEDS) -fPIC -shared -o $@
