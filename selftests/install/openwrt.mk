# SPDX-License-Identifier: GPL-2.0
#
# Stands in for OpenWrt, to run the package's commands. TOPDIR has its include files, all empty.

INCLUDE_DIR = $(TOPDIR)
LINUX_KARCH = arm
TARGET_CONFIGURE_OPTS = CC=arm-linux-gnueabihf-gcc AR=arm-linux-gnueabihf-ar \
	OBJCOPY=arm-linux-gnueabihf-objcopy
TARGET_CFLAGS := $(CFLAGS) -O0
TARGET_LDFLAGS := $(LDFLAGS)
KERNEL_MAKE = $(MAKE) -C $(LINUX_DIR) ARCH=arm CROSS_COMPILE=arm-linux-gnueabihf-
CONFIG_PACKAGE_sledtrace = m
CONFIG_PACKAGE_kmod-sledtrace = m
CP = cp -R
INSTALL_DIR = install -d
INSTALL_BIN = install

include Makefile

installed:
	mkdir $(PKG_BUILD_DIR)
	$(Build/Prepare)
	$(Build/Compile)
	$(call Package/sledtrace/install,$(ROOT))
