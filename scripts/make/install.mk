# SPDX-License-Identifier: GPL-2.0
#
# The manual page, the completion, and what is installed where. See Documentation/installing.rst.

PREFIX	?= /usr/local
BINDIR	?= $(PREFIX)/bin
LIBDIR	?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR	?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

# DKMS looks here, whatever the prefix.
DKMSDIR	?= /usr/src/sledtrace-$(VERSION)

MANUAL	:= $(OUT)/sledtrace.1
COMPLETION := $(OUT)/completion.bash

all: manual
manual: $(MANUAL) $(COMPLETION)

# The commands include nothing but sledtrace.h, so their tables compile on any build machine.
$(OUT)/describe: scripts/make/describe.c $(filter-out %/main.c %/options.c,\
		$(filter user/cmd/%,$(SOURCES))) $(wildcard user/cmd/*.h) include/sledtrace.h \
		$(OUT)/objects
	$(call say,HOSTCC) $(HOSTCC) -std=gnu11 $(WARNINGS) -D_GNU_SOURCE -DTABLES_ONLY \
		-Iinclude -Iuser -ffunction-sections $(HOSTCFLAGS) -Wl,--gc-sections $(HOSTLDFLAGS) \
		$(filter %.c,$^) -o $@

$(MANUAL): packaging/sledtrace.1.in $(OUT)/describe
	$(call say,MAN) $(OUT)/describe manual <$< >$@

$(COMPLETION): packaging/completion.bash $(OUT)/describe
	$(call say,GEN) $(OUT)/describe completion <$< >$@

# With no shared library, every link needs what the archive does, and not only one with --static.
DEPENDENCIES = $(strip $(ALL_LDLIBS) -pthread)
PKG_CONFIG_TEXT = sed -e '/^\#/d' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' \
	-e 's|@LIBDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))|' \
	-e 's|@INCLUDEDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(INCLUDEDIR))|' \
	-e 's| @LIBS@|$(if $(filter 1,$(SHARED)),, $(DEPENDENCIES))|' \
	-e 's|@PRIVATE_LIBS@|$(DEPENDENCIES)|' packaging/sledtrace.pc.in

INSTALLED_PC = "$(DESTDIR)$(LIBDIR)/pkgconfig/sledtrace.pc"

install: install-tool install-library

# For --remote, a PC also gets the boards' tools that have been built beside its own.
# user/remote/tools.c finds them from BINDIR.
BOARD_DIR = $(dir $(BINDIR:%/=%))lib/sledtrace

ifeq ($(CROSS),)
install: install-boards
endif

install-boards:
	for tool in $(wildcard $(patsubst %,$(dir $(OUT))%/sledtrace,$(filter-out $(ARCH),$(ARCHES)))); \
	do \
		install -D -m 755 $$tool "$(DESTDIR)$(BOARD_DIR)/$${tool#$(dir $(OUT))}" || exit; \
		for compat in $$tool-*; do \
			[ ! -f $$compat ] || install -m 755 $$compat \
				"$(DESTDIR)$(BOARD_DIR)/$${compat#$(dir $(OUT))}" || exit; \
		done; \
	done

install-tool: $(TOOL) $(MANUAL) $(COMPLETION)
	install -D -m 755 $(TOOL) "$(DESTDIR)$(BINDIR)/sledtrace"
	install -D -m 644 $(MANUAL) "$(DESTDIR)$(MANDIR)/man1/sledtrace.1"
	install -D -m 644 $(COMPLETION) "$(DESTDIR)$(COMPLETIONDIR)/sledtrace"

install-library: $(LIBRARIES)
	install -D -m 644 include/sledtrace.h "$(DESTDIR)$(INCLUDEDIR)/sledtrace.h"
	install -m 644 include/sledtrace-bpf.h "$(DESTDIR)$(INCLUDEDIR)"
	install -D -m 644 $(STATIC_LIBRARY) "$(DESTDIR)$(LIBDIR)/libsledtrace.a"
	install -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	$(Q)$(PKG_CONFIG_TEXT) >$(INSTALLED_PC) && chmod 644 $(INSTALLED_PC)
ifeq ($(SHARED),1)
	install -m 755 $(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(notdir $(SHARED_LIBRARY)) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libsledtrace.so"
endif

uninstall:
	$(RM) -r $(foreach arch,$(ARCHES),"$(DESTDIR)$(BOARD_DIR)/$(arch)")
	$(RM) "$(DESTDIR)$(BINDIR)/sledtrace" "$(DESTDIR)$(BINDIR)/sledtrace-arm" \
		"$(DESTDIR)$(MANDIR)/man1/sledtrace.1" "$(DESTDIR)$(COMPLETIONDIR)/sledtrace" \
		"$(DESTDIR)$(INCLUDEDIR)/sledtrace.h" "$(DESTDIR)$(INCLUDEDIR)/sledtrace-bpf.h" \
		$(INSTALLED_PC) \
		$(foreach name,libsledtrace.a libsledtrace.so $(SONAME) $(notdir $(SHARED_LIBRARY)),\
			"$(DESTDIR)$(LIBDIR)/$(name)")

modules_install: module
	$(call kbuild,$(MODULE_DIR),Kbuild module,INSTALL_MOD_PATH=$(DESTDIR) modules_install)

dkms_install:
	for file in dkms.conf Kbuild module/features.sh $$(find module -name '*.[ch]'); do \
		install -D -m 644 $$file "$(DESTDIR)$(DKMSDIR)/$$file" || exit; \
	done

.PHONY: manual install install-tool install-library install-boards uninstall modules_install dkms_install
