# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

TEST_PROGS := arrivals.sh departures.sh absences.sh
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES := await bin/usual bin/json-field host static-host static-loader static-stripped \
	$(if $(filter nios2,$(ARCH)),,static-blind) \
	libsled.so libtwin.so libbare.so holed-host libinner.so \
	$(if $(filter x86_64 arm arm64,$(ARCH)),libchooser.so libthrower.so libwinder.so) \
	$(if $(filter x86_64,$(ARCH)),libtextrel.so)

include ../lib.mk
include ../record/shared.mk

SLED	:= -fpatchable-function-entry=$(if $(filter x86_64,$(ARCH)),5,$(if $(filter arm,$(ARCH)),2,1))
COMMON	:= -D_GNU_SOURCE -Wall -Wextra -O2 -pthread
SHARED	:= $(COMMON) -g -shared -fPIC

$(OUTPUT)/host: programs/host.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) $< -ldl -o $@

# Its first two segments are 2 MiB apart, and libinner.so asks for a place between them.
$(OUTPUT)/holed-host: programs/host.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) -no-pie -Wl,-Ttext-segment=0x30000000,-z,max-page-size=0x200000 \
		$< -ldl -o $@

# The linker warns that it needs the same C library at run time.
$(OUTPUT)/static-loader: programs/host.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) -static $< -ldl -o $@ 2>$@.log || ! cat $@.log

$(OUTPUT)/static-stripped: $(OUTPUT)/static-loader
	$(call say,STRIP) $(shell $(CC) -print-prog-name=strip) $< -o $@

# Its loader tells another function, which is not empty, and so cannot be recognised.
$(OUTPUT)/static-blind: programs/host.c ../record/programs/program.h Makefile
	$(call say,CC) $(CC) $(COMMON) $(SLED) -static -s $< -ldl -o $@ \
		-Wl,--wrap=_dl_debug_state,--defsym=__wrap__dl_debug_state=getpid 2>$@.log || ! cat $@.log

$(OUTPUT)/static-host: Makefile
	$(call say,CC) echo 'void _start(void) { __builtin_trap(); }' | $(CC) -static -nostdlib -xc - -o $@

# The first two differ only in their names and a constant, so their sleds lie alike.
$(OUTPUT)/libsled.so: FLAGS := $(SLED) -DNAME=sled -DFACTOR=3
$(OUTPUT)/libtwin.so: FLAGS := $(SLED) -DNAME=twin -DFACTOR=5
$(OUTPUT)/libbare.so: FLAGS := -DNAME=bare -DFACTOR=7 -DWITH_HANDLER
$(OUTPUT)/libinner.so: FLAGS := $(SLED) -DNAME=inner -DFACTOR=13 -Wl,-Ttext-segment=0x30100000
$(OUTPUT)/libchooser.so: FLAGS := $(SLED) -DNAME=chooser -DFACTOR=9 -DWITH_IFUNC
$(OUTPUT)/libwinder.so: FLAGS := -DNAME=winder -DFACTOR=15 -Wl,--no-as-needed -lgcc_s
$(OUTPUT)/libtextrel.so: FLAGS := -DNAME=textrel -DFACTOR=11 -fno-pic -mcmodel=large -Wl,-z,notext

$(OUTPUT)/lib%.so: programs/plugin.c Makefile
	$(call say,CC) $(CC) $(SHARED) $(FLAGS) $< -o $@

$(OUTPUT)/libthrower.so: programs/thrower.cpp Makefile
	$(call say,CXX) $(CXX) $(SHARED) $< -o $@
