################################################################################
#
# sledtrace
#
################################################################################

# SPDX-License-Identifier: GPL-2.0
#
# Builds the checkout that this file is in. See Documentation/installing.rst.

SLEDTRACE_VERSION = 0.1.0
SLEDTRACE_SITE = $(BR2_EXTERNAL_SLEDTRACE_PATH)/../..
SLEDTRACE_SITE_METHOD = local
SLEDTRACE_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build --exclude /debian
SLEDTRACE_LICENSE = GPL-2.0
SLEDTRACE_LICENSE_FILES = COPYING
SLEDTRACE_DEPENDENCIES = binutils elfutils zlib zstd
SLEDTRACE_INSTALL_STAGING = YES

SLEDTRACE_MAKE_OPTS = $(TARGET_CONFIGURE_OPTS) PREFIX=/usr DWARF=1 STATIC=0 \
	CROSS_COMPILE_COMPAT= HOSTCC="$(HOSTCC)"

ifeq ($(BR2_PACKAGE_SLEDTRACE_BPF),y)
SLEDTRACE_DEPENDENCIES += libbpf
SLEDTRACE_MAKE_OPTS += BPF=1
else
SLEDTRACE_MAKE_OPTS += BPF=0
endif

ifeq ($(BR2_PACKAGE_XZ),y)
SLEDTRACE_DEPENDENCIES += xz
SLEDTRACE_MAKE_OPTS += LZMA=1
else
SLEDTRACE_MAKE_OPTS += LZMA=0
endif

ifeq ($(BR2_PACKAGE_NCURSES_WCHAR),y)
SLEDTRACE_DEPENDENCIES += ncurses
SLEDTRACE_MAKE_OPTS += NCURSES=1
else
SLEDTRACE_MAKE_OPTS += NCURSES=0
endif

define SLEDTRACE_BUILD_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) $(SLEDTRACE_MAKE_OPTS) tool library manual
endef

define SLEDTRACE_INSTALL_STAGING_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) $(SLEDTRACE_MAKE_OPTS) \
		DESTDIR=$(STAGING_DIR) install-library
endef

define SLEDTRACE_INSTALL_TARGET_CMDS
	$(TARGET_MAKE_ENV) $(MAKE) -C $(@D) $(SLEDTRACE_MAKE_OPTS) \
		DESTDIR=$(TARGET_DIR) install
endef

ifeq ($(BR2_PACKAGE_SLEDTRACE_MODULE),y)
$(eval $(kernel-module))
endif
$(eval $(generic-package))
