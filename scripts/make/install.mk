# SPDX-License-Identifier: GPL-2.0
#
# The manual page, and what is installed where. See Documentation/installing.rst.

PREFIX	?= /usr/local
BINDIR	?= $(PREFIX)/bin
MANDIR	?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

VERSION	:= $(shell sed -n 's/.*SLEDTRACE_VERSION "\(.*\)"/\1/p' user/util/version.h)
# DKMS looks here, whatever the prefix.
DKMSDIR	?= /usr/src/sledtrace-$(VERSION)

MANUAL	:= $(OUT)/sledtrace.1
COMMANDS := $(shell grep -l '^DEFINE_COMMAND' $(filter user/cmd/%,$(SOURCES)))

all: manual
manual: $(MANUAL)

# The objects stand for the sources and for every header that they include.
$(OUT)/help.txt: $(COMMANDS:%.c=$(OUT)/%.o) $(OUT)/objects scripts/make/help.awk
	$(call say,HELP) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -E -P $(COMMANDS) >$(@:.txt=.i)
	$(Q)awk -f scripts/make/help.awk $(@:.txt=.i) >$@

$(MANUAL): packaging/sledtrace.1.in $(OUT)/help.txt scripts/make/man.awk user/util/version.h
	$(call say,MAN) awk -v version=$(VERSION) -v help=$(OUT)/help.txt \
		-f scripts/make/man.awk $< >$@

install: $(TOOL) $(MANUAL)
	install -D -m 755 $(TOOL) "$(DESTDIR)$(BINDIR)/sledtrace"
	install -D -m 644 $(MANUAL) "$(DESTDIR)$(MANDIR)/man1/sledtrace.1"
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/sledtrace"

uninstall:
	$(RM) "$(DESTDIR)$(BINDIR)/sledtrace" "$(DESTDIR)$(BINDIR)/sledtrace-arm" \
		"$(DESTDIR)$(MANDIR)/man1/sledtrace.1" "$(DESTDIR)$(COMPLETIONDIR)/sledtrace"

modules_install: module
	$(call kbuild,$(MODULE_DIR),Kbuild module,INSTALL_MOD_PATH=$(DESTDIR) modules_install)

dkms_install:
	for file in dkms.conf Kbuild $$(find module -name '*.[ch]'); do \
		install -D -m 644 $$file "$(DESTDIR)$(DKMSDIR)/$$file" || exit; \
	done

.PHONY: manual install uninstall modules_install dkms_install
