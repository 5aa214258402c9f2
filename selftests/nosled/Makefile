# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# The instruction sets, and how to choose each. Nios II has no C++ compiler, and no IFUNCs.
SETS		:= $(if $(filter arm,$(ARCH)),thumb arm,native)
set-thumb	:= -mthumb
set-arm		:= -marm
RICH		:= $(filter-out nios2,$(ARCH))
LINK		:= $(if $(RICH),-fPIE -pie,-no-pie)

TEST_PROGS := shapes.sh libc.sh stripped.sh returns.sh kept.sh
USUAL_KIND := plain
TEST_GEN_FILES := await bin/usual bin/json-field \
	$(foreach set,$(SETS),$(foreach level,O0 O2 Os,shapes/$(set).$(level))) \
	$(addprefix bin/plain/,forever forever.stripped hazards hazards-static copies \
		$(if $(RICH),copies-static throws chooser libchooser.so) \
		$(if $(filter x86_64,$(ARCH)),entries) $(if $(filter arm,$(ARCH)),loops)) \
	$(addprefix returns/,$(SETS:%=tails.%) frames.O0 frames.O2 frames.pg) \
	$(if $(filter x86_64 arm,$(ARCH)),bin/plain/handlers) \
	$(if $(filter x86_64,$(ARCH)),returns/retpoline) \
	$(addprefix returns/,profiled.dynamic profiled.static libreturns.so plugins/libreturns-plugin.so) \
	$(addprefix returns/,kept kept-execstack plugins/libkept-plugin.so $(if $(RICH),stepped) \
		$(if $(filter arm64,$(ARCH)),kept-signed)) \
	sysroot/forever.debug

include ../lib.mk
include ../record/shared.mk

RECORD	:= ../record/programs
HEADERS	:= $(RECORD)/program.h Makefile
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -pthread -Wl,--build-id
PLAIN	:= $(OUTPUT)/bin/plain

$(OUTPUT)/shapes/%: $(RECORD)/matrix.c $(RECORD)/shapes.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(set-$(basename $*)) $(subst .,-,$(suffix $*)) \
		$(if $(filter %.O2,$*),$(LINK),-fno-pie -no-pie) $(filter %.c,$^) -o $@

$(PLAIN)/forever: $(RECORD)/forever.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $< -o $@

$(OUTPUT)/sysroot/forever.debug: $(PLAIN)/forever
	$(call say,GEN) $(OBJCOPY) --only-keep-debug $< $@

$(PLAIN)/forever.stripped: $(PLAIN)/forever $(OUTPUT)/sysroot/forever.debug
	$(call say,GEN) $(OBJCOPY) --strip-all --add-gnu-debuglink=$(lastword $^) $< $@

$(PLAIN)/%-static: programs/%.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -fno-builtin -DSTATIC -static $< -o $@

$(PLAIN)/%: programs/%.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -fno-builtin $(LINK) $< -o $@

$(PLAIN)/libchooser.so: programs/chooser.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -DLIBRARY -fPIC -shared -s $< -o $@

$(PLAIN)/chooser: programs/chooser.c $(PLAIN)/libchooser.so
	$(call say,CC) $(CC) $(COMMON) -O2 $< -L$(@D) -lchooser '-Wl,-rpath,$$ORIGIN,-z,lazy' -o $@

$(PLAIN)/throws: ../unwind/programs/throws.cpp ../unwind/programs/library.cpp Makefile
	$(call say,CXX) $(CXX) $(COMMON) -O2 $(filter %.cpp,$^) -o $@

$(OUTPUT)/returns/libreturns.so: programs/returns.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -DLIBRARY -fPIC -shared -s $< -o $@

$(OUTPUT)/returns/plugins/libreturns-plugin.so: programs/returns.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -DPLUGIN -fPIC -shared $< -o $@

$(OUTPUT)/returns/tails.%: programs/returns.c $(OUTPUT)/returns/libreturns.so
	$(call say,CC) $(CC) $(COMMON) -O2 $(set-$*) $(LINK) $< -L$(@D) -lreturns \
		'-Wl,-rpath,$$ORIGIN:$$ORIGIN/plugins' -o $@

$(OUTPUT)/returns/frames.%: programs/frames.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O1 -$* $(set-$(lastword $(SETS))) -fno-omit-frame-pointer \
		-c $< -o $@.o
	$(Q)$(CC) $@.o -o $@ && $(RM) $@.o

$(OUTPUT)/returns/retpoline: programs/frames.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O1 -fno-omit-frame-pointer -DBY_POINTER -fcf-protection=none \
		-mindirect-branch=thunk-inline $< -o $@

$(OUTPUT)/returns/profiled.%: programs/profiled.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -pg $(if $(filter static,$*),-static,$(LINK)) $< -o $@

$(OUTPUT)/returns/kept $(OUTPUT)/returns/kept-signed: programs/kept.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $(if $(filter %-signed,$@),-mbranch-protection=pac-ret) $(LINK) \
		$< '-Wl,-rpath,$$ORIGIN/plugins' -o $@

$(OUTPUT)/returns/kept-execstack: programs/kept.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -z execstack $(LINK) $< -o $@

$(OUTPUT)/returns/plugins/libkept-plugin.so: programs/kept.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 -DPLUGIN -fPIC -shared $< -o $@

$(OUTPUT)/returns/stepped: programs/stepped.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -O2 $(LINK) $< -o $@
