# SPDX-License-Identifier: GPL-2.0
include ../../scripts/make/config.mk

# GCC 12 links no static PIE for ARM.
LINKS	:= dynamic static $(if $(filter arm,$(ARCH)),,static-pie)
BUILDS	:= $(LINKS) counts plugin.so
ALTERED	:= $(if $(filter musl%,$(LIBC)),short unknown short-unknown)
DIET	:= $(if $(CROSS)$(LIBC),,$(shell command -v diet))

TEST_PROGS := named.sh stripped.sh $(if $(ALTERED),loaders.sh) $(if $(CROSS)$(LIBC),,dietlibc.sh)
TEST_PROGS_EXTENDED := lib.sh
USUAL_KIND := named
TEST_GEN_FILES := await bin/json-field bin/usual bin/handler \
	$(BUILDS:%=bin/named/%) $(BUILDS:%=bin/stripped/%) \
	$(ALTERED:%=bin/%/scenes) $(ALTERED:%=bin/%/libc.so) $(if $(DIET),bin/diet)

include ../lib.mk
include ../record/shared.mk

FLAGS	:= -D_GNU_SOURCE -O2 -Wall -Wextra -pthread -Wl,--build-id=none
HEADERS	:= ../record/programs/program.h Makefile

# The scenes need every function hooked. With no symbols, some Thumb functions cannot be.
SCENES	:= -DCONSTRUCTOR=in_constructor $(if $(filter arm,$(ARCH)),-marm)

link-dynamic	:= -DPLUGIN -shared-libgcc
link-static	:= -static -no-pie
link-static-pie	:= -static-pie

$(LINKS:%=$(OUTPUT)/bin/named/%): $(OUTPUT)/bin/named/%: programs/scenes.c programs/throws.cpp \
		$(HEADERS)
	$(call say,CC) $(CC) $(FLAGS) $(link-$*) $(SCENES) $(filter %.c %.cpp,$^) -lstdc++ -o $@

$(OUTPUT)/bin/handler: programs/handler.cpp Makefile
	$(call say,CC) $(CC) $(FLAGS) -fnon-call-exceptions $(link-static) $< -lstdc++ -o $@

$(OUTPUT)/bin/named/counts: ../record/programs/counts.c $(HEADERS)
	$(call say,CC) $(CC) $(FLAGS) $< -o $@

$(OUTPUT)/bin/named/plugin.so: programs/throws.cpp Makefile
	$(call say,CC) $(CC) $(FLAGS) -fPIC -shared -shared-libgcc \
		$(foreach name,throw_one pass_on catch_one catch_all,-D$(name)=plugin_$(name)) \
		$< -lstdc++ -o $@

# LLVM 14 cannot take the symbols out of a static glibc program.
$(OUTPUT)/bin/stripped/%: $(OUTPUT)/bin/named/%
	$(call say,STRIP) $(OBJCOPY) -S $< $@ && llvm-objcopy --strip-sections $@

# The loader's path is relative to the suite's folder, where the tests run.
$(OUTPUT)/bin/%/scenes: $(OUTPUT)/bin/named/dynamic
	$(call say,GEN) patchelf --set-interpreter bin/$*/libc.so --output $@ $<

$(OUTPUT)/bin/%/libc.so: alter-musl $(LIBC_HOME)/lib/libc.so
	$(call say,GEN) ./alter-musl $* $(LIBC_HOME)/lib/libc.so $@

$(OUTPUT)/bin/diet: programs/plain.c Makefile
	$(call say,CC) $(DIET) $(CC) -O2 $< -o $@
