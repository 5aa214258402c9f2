# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_PROGS := children.sh harm.sh limits.sh privileges.sh loading.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await bin/usual bin/json-field bin/dynamic/family \
	bin/static/family bin/no-sleds bin/loader bin/plugin.so \
	bin/debugger bin/debugger-user bin/libdebugger.so bin/debugger-by-number bin/launcher \
	bin/entry-user bin/libentry.so bin/inert bin/canceller \
	$(if $(filter x86_64,$(ARCH)),bin/static-pie/family bin/foreign)

include ../lib.mk
include ../record/shared.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -O2 -pthread
FAMILY	:= programs/family.c ../record/programs/program.h Makefile

$(OUTPUT)/bin/%/family: $(FAMILY)
	$(call say,CC) $(CC) $(COMMON) $(SLED) $(filter-out -dynamic,-$*) $< -o $@

$(OUTPUT)/bin/no-sleds: $(FAMILY)
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/bin/foreign: programs/foreign.S Makefile
	$(call say,CC) $(CC) -m32 -nostdlib -static $< -o $@

$(OUTPUT)/bin/loader: programs/loader.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) $< -ldl -o $@

$(OUTPUT)/bin/plugin.so: ../libraries/programs/plugin.c Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) -shared -fPIC -DNAME=plugin -DFACTOR=3 $< -o $@

$(OUTPUT)/bin/debugger: programs/debugger.c Makefile
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/bin/inert: programs/inert.c Makefile
	$(call say,CC) $(CC) $(COMMON) $< -o $@

$(OUTPUT)/bin/canceller: programs/canceller.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) -fexceptions $< -o $@

$(OUTPUT)/bin/debugger-by-number: programs/debugger.c Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) -DBY_NUMBER $< -o $@

$(OUTPUT)/bin/launcher: programs/launcher.c Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) $< -ldl -o $@

$(OUTPUT)/bin/libdebugger.so: programs/debugger.c Makefile
	$(call say,CC) $(CC) $(COMMON) -shared -fPIC $< -o $@

# Even its main() is in the library.
$(OUTPUT)/bin/debugger-user: $(OUTPUT)/bin/libdebugger.so
	$(call say,LD) $(CC) -L$(@D) -ldebugger '-Wl,-rpath,$$ORIGIN' -o $@

$(OUTPUT)/bin/libentry.so: programs/entry.c Makefile
	$(call say,CC) $(CC) $(COMMON) -shared -fPIC -DLIBRARY $< -o $@

$(OUTPUT)/bin/entry-user: programs/entry.c $(OUTPUT)/bin/libentry.so
	$(call say,CC) $(CC) $(COMMON) $(SLED) $< -L$(@D) -lentry '-Wl,-rpath,$$ORIGIN' -o $@
