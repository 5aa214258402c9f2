# SPDX-License-Identifier: GPL-2.0
PROGRAMS := children coroutines crowd interrupts leaps overflows sandboxes state

TEST_PROGS := usual.sh sleds.sh gaps.sh mappings.sh
TEST_PROGS_EXTENDED := cases.sh

# These are built only with the usual sled.
USUAL_PROGRAMS := counters escapes generator heir plugin rescues trims twins

TEST_GEN_FILES = $(if $(KINDS),$(PROGRAMS:%=bin/stripped/%) $(USUAL_PROGRAMS:%=bin/$(USUAL_KIND)/%) \
	$(addprefix bin/,libplugin.so libcramped.so cramped marked-go onlookers libwalker.so \
		filter-generator known-generator stack-generator stack-threads libreaders.so \
		libbystander.so \
		$(if $(filter x86_64 arm,$(ARCH)),lone-fork cramped-fork) \
		$(if $(filter x86_64,$(ARCH)),$(USUAL_KIND)/thief)))

include ../record/kinds.mk

$(OUTPUT)/bin/stripped/%: $(OUTPUT)/bin/static/%
	$(call say,GEN) $(OBJCOPY) --strip-all $< $@

$(OUTPUT)/bin/libplugin.so: programs/plugin.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -DLIBRARY -fPIC -shared -s $< -o $@

$(OUTPUT)/bin/libcramped.so: programs/plugin.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) -DLIBRARY -DCRAMPED -fPIC -shared $< -o $@

$(OUTPUT)/bin/cramped: programs/sandboxes.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) -DCRAMPED $< -o $@

$(OUTPUT)/bin/filter-generator: programs/generator.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) -DFILTER $< -o $@

$(OUTPUT)/bin/known-generator: programs/generator.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) -DKNOWN $< -o $@

$(OUTPUT)/bin/stack-generator $(OUTPUT)/bin/stack-threads: $(OUTPUT)/bin/stack-%: programs/%.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) -z execstack $< -o $@

$(OUTPUT)/bin/lone-fork: programs/interrupts.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) $(FRAMED_SET) -DLONE_FORK $< -o $@

$(OUTPUT)/bin/cramped-fork: programs/interrupts.c $(HEADERS)
	$(call say,CC) $(CC) $(COMMON) $(NOPS) $(FRAMED_SET) -DLONE_FORK -DCRAMPED $< -o $@

# That section is how a Go program is known.
$(OUTPUT)/bin/marked-go: $(OUTPUT)/bin/$(USUAL_KIND)/sandboxes
	$(call say,GEN) $(OBJCOPY) --add-section .go.buildinfo=Makefile $< $@

# Thumb code has no chain of frame records.
FRAMED_SET	:= $(if $(filter arm,$(ARCH)),-marm)
FRAMED		:= $(COMMON) $(FRAMED_SET) -fno-omit-frame-pointer -funwind-tables

$(OUTPUT)/bin/onlookers: programs/onlookers.c $(HEADERS)
	$(call say,CC) $(CC) $(FRAMED) $< -o $@

$(OUTPUT)/bin/libwalker.so $(OUTPUT)/bin/libbystander.so: \
		$(OUTPUT)/bin/lib%.so: programs/onlookers.c $(HEADERS)
	$(call say,CC) $(CC) $(FRAMED) -D$$(echo $* | tr a-z A-Z) -fPIC -shared $< -o $@

# One more than get guards.
$(OUTPUT)/bin/libreaders.so: Makefile
	$(call say,CC) printf 'void *look%s(void) { return __builtin_return_address(0); }\n' '' \
		$$(seq 256) | $(CC) $(FRAMED) -fno-ipa-icf -fPIC -shared -xc - -o $@
