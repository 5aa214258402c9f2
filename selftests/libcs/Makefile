# SPDX-License-Identifier: GPL-2.0
#
# LIBC names one of scripts/lib/libcs.sh, and is empty for the compiler's own. LIBC_ROOT is where
# its files are when the programs run, unless that is /.
include ../../scripts/make/config.mk

LIBC_HOME	:= $(CACHE)/$(ARCH)/libc/$(LIBC)
PREFIX_FOR_LIBC	:= $(if $(LIBC),$(LIBC_HOME)/bin/,$(CROSS_COMPILE))
USUAL_KIND	:= $(or $(LIBC),own)$(if $(LIBC_ROOT),-on-host)
BIN		:= bin/$(USUAL_KIND)
LINKS		:= dynamic static $(if $(filter uclibc% musl-newest,$(LIBC)),,static-pie)
NAMED		:= $(LINKS) counts plugin.so

ALTERED		:= $(if $(filter musl%,$(LIBC)),short unknown short-unknown)
DIET		:= $(if $(CROSS),,$(shell command -v diet))

TEST_PROGS	:= named.sh $(if $(ALTERED),loaders.sh) $(if $(CROSS),,dietlibc.sh)
TEST_PROGS_EXTENDED := lib.sh
TEST_GEN_FILES	:= await bin/json-field bin/usual $(NAMED:%=$(BIN)/named/%) \
	$(NAMED:%=$(BIN)/stripped/%) $(ALTERED:%=$(BIN)/%/scenes) $(ALTERED:%=$(BIN)/%/libc.so) \
	$(if $(DIET),bin/diet)

include ../lib.mk
include ../record/shared.mk

# Several libraries share the one output folder.
$(OUTPUT)/bin/usual: FORCE

B	:= $(OUTPUT)/$(BIN)
FLAGS	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread -Wl,--build-id=none
HEADERS	:= ../record/programs/program.h Makefile
ifdef LIBC_ROOT
IN_ROOT	:= -Wl,-I,$(LIBC_ROOT)$(file <$(LIBC_HOME)/loader) \
	-Wl,--disable-new-dtags,-rpath,$(LIBC_ROOT)/lib:$(LIBC_ROOT)/lib/$(TRIPLET)
endif

link-dynamic	 = -DPLUGIN -shared-libgcc $(IN_ROOT)
link-static	:= -static -no-pie
link-static-pie	:= -static-pie

$(LINKS:%=$(B)/named/%): $(B)/named/%: programs/scenes.c programs/throws.cpp $(HEADERS)
	$(call say,CC) $(PREFIX_FOR_LIBC)gcc $(FLAGS) $(link-$*) -DCONSTRUCTOR=in_constructor \
		$(filter %.c %.cpp,$^) -lstdc++ -o $@

# The loader's path is relative to the suite's folder, where the tests run.
$(B)/%/scenes: $(B)/named/dynamic
	$(call say,GEN) patchelf --set-interpreter $(BIN)/$*/libc.so --output $@ $<

$(B)/%/libc.so: alter-musl $(LIBC_HOME)/lib/libc.so
	$(call say,GEN) ./alter-musl $* $(LIBC_HOME)/lib/libc.so $@

$(OUTPUT)/bin/diet: programs/plain.c $(HEADERS)
	$(call say,CC) $(DIET) $(CC) -O2 $< -o $@

$(B)/named/counts: ../record/programs/counts.c $(HEADERS)
	$(call say,CC) $(PREFIX_FOR_LIBC)gcc $(FLAGS) $(IN_ROOT) $< -o $@

$(B)/named/plugin.so: programs/throws.cpp Makefile
	$(call say,CC) $(PREFIX_FOR_LIBC)gcc $(FLAGS) -fPIC -shared -shared-libgcc \
		$(foreach name,throw_one pass_on catch_one catch_all,-D$(name)=plugin_$(name)) \
		$< -lstdc++ -o $@

$(B)/stripped/%: $(B)/named/%
	$(call say,STRIP) $(OBJCOPY) -S $< $@ && llvm-objcopy --strip-sections $@
