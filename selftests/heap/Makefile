# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))

# On ARM and Nios II, plain C has no unwind tables, and -g gives it only .debug_frame.
flavour-plain	:=
flavour-O0	:= -O0
flavour-static	:= -static
flavour-sleds	:= $(SLED) -funwind-tables
flavour-debug	:= -g -fno-asynchronous-unwind-tables -fno-unwind-tables
flavour-bare	:= -fno-asynchronous-unwind-tables -fno-unwind-tables
flavour-arm	:= -marm -funwind-tables
flavour-bare-arm := -marm
flavour-signed	:= -mbranch-protection=standard
more-arm	:= arm bare-arm
more-arm64	:= signed bare
more-x86_64	:= bare
FLAVOURS := plain O0 static sleds debug $(more-$(ARCH))

TEST_PROGS := planted.sh leaks.sh scenes.sh options.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_PROGS := $(if $(CROSS)$(LIBC),,ledger rules)
USUAL_KIND := plain
TEST_GEN_FILES := await bin/usual bin/json-field $(FLAVOURS:%=bin/%/leaks) \
	$(addprefix bin/plain/,stripped static-stripped scenes own-malloc nosy first.so second.so) \
	$(if $(filter nios2,$(ARCH)),,bin/plain/operators bin/plain/pool bin/static/operators)

include ../lib.mk
include ../record/shared.mk

HEADERS	:= programs/leak.h ../record/programs/program.h Makefile
FLAGS	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread
build	= $(CC) $(FLAGS) $1 $< -o $@

$(OUTPUT)/bin/%/leaks: programs/leaks.c $(HEADERS)
	$(call say,CC) $(call build,$(flavour-$*))

$(OUTPUT)/bin/plain/stripped: $(OUTPUT)/bin/$(if $(filter bare,$(FLAVOURS)),bare,plain)/leaks
	$(call say,STRIP) $(OBJCOPY) -S $< $@

$(OUTPUT)/bin/plain/static-stripped: $(OUTPUT)/bin/static/leaks
	$(call say,STRIP) $(OBJCOPY) -S $< $@

$(OUTPUT)/bin/plain/%: programs/%.c $(HEADERS)
	$(call say,CC) $(call build) -ldl

$(OUTPUT)/bin/plain/nosy: programs/own-malloc.c $(HEADERS)
	$(call say,CC) $(call build,-DNOSY)

$(OUTPUT)/bin/plain/%.so: programs/plugin.c Makefile
	$(call say,CC) $(call build,-fPIC -shared -DNAME=$*_plugin)

$(OUTPUT)/bin/%/operators: programs/operators.cpp $(HEADERS)
	$(call say,CXX) $(call build,-std=gnu++17 $(flavour-$*)) -lstdc++ $(if $(flavour-$*),,-shared-libgcc)

$(OUTPUT)/bin/plain/pool: programs/operators.cpp $(HEADERS)
	$(call say,CXX) $(call build,-std=gnu++17 -DPOOL) -lstdc++ -shared-libgcc
