# SPDX-License-Identifier: GPL-2.0
#
# Builds the checkout that this file is in. See Documentation/installing.rst.

include $(TOPDIR)/rules.mk
include $(INCLUDE_DIR)/kernel.mk

PKG_NAME:=sledtrace
PKG_VERSION:=0.1.0
PKG_RELEASE:=1
PKG_LICENSE:=GPL-2.0-only
PKG_LICENSE_FILES:=COPYING

# binutils is there for libiberty.
PKG_BUILD_DEPENDS:=binutils
PKG_BUILD_PARALLEL:=1
PKG_CONFIG_DEPENDS:=CONFIG_PACKAGE_kmod-sledtrace CONFIG_PACKAGE_sledtrace CONFIG_SLEDTRACE_BPF

SLEDTRACE_SOURCES:=$(addprefix $(abspath $(CURDIR)/../../..)/,\
	COPYING Kbuild Makefile bpf include module scripts user)
PKG_FILE_DEPENDS:=$(SLEDTRACE_SOURCES)

include $(INCLUDE_DIR)/package.mk
include $(INCLUDE_DIR)/nls.mk

define Package/sledtrace
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=Function tracer
  DEPENDS:=@(arm||aarch64) +libdw +libelf +libzstd +zlib +SLEDTRACE_BPF:libbpf
endef

define Package/sledtrace/description
  Attaches to a running process, records its function calls and how long each
  took, and lets go again.
endef

define Package/sledtrace/config
	config SLEDTRACE_BPF
		bool "BPF support"
		depends on PACKAGE_sledtrace
		help
		  Adds the perf transport and uprobes. The build machine must
		  have clang and bpftool installed.
endef

define KernelPackage/sledtrace
  SUBMENU:=Other modules
  TITLE:=Kernel module of the sledtrace function tracer
  DEPENDS:=@(arm||aarch64)
  FILES:=$(PKG_BUILD_DIR)/sledtrace.ko
  AUTOLOAD:=$(call AutoProbe,sledtrace)
endef

define KernelPackage/sledtrace/description
  Without this module, sledtrace attaches by ptrace.
endef

define Build/Prepare
	$(CP) $(SLEDTRACE_SOURCES) $(PKG_BUILD_DIR)
endef

# Not MAKE_FLAGS, whose ARCH and CROSS mean other things to the project's Makefile.
define Build/Compile/tool
	+$(MAKE) $(PKG_JOBS) -C $(PKG_BUILD_DIR) $(TARGET_CONFIGURE_OPTS) ARCH=$(LINUX_KARCH) \
		CFLAGS="$(TARGET_CFLAGS)" CPPFLAGS="$(TARGET_CPPFLAGS)" LDFLAGS="$(TARGET_LDFLAGS)" \
		BPF=$(if $(CONFIG_SLEDTRACE_BPF),1,0) DWARF=1 LZMA=0 NCURSES=0 STATIC=0 \
		CROSS_COMPILE_COMPAT= tool
endef

define Build/Compile
	$(if $(CONFIG_PACKAGE_sledtrace),$(Build/Compile/tool))
	$(if $(CONFIG_PACKAGE_kmod-sledtrace),+$(KERNEL_MAKE) $(PKG_JOBS) M="$(PKG_BUILD_DIR)" modules)
endef

define Package/sledtrace/install
	$(INSTALL_DIR) $(1)/usr/bin
	$(INSTALL_BIN) $(PKG_BUILD_DIR)/build/$(LINUX_KARCH)/sledtrace $(1)/usr/bin
endef

$(eval $(call BuildPackage,sledtrace))
$(eval $(call KernelPackage,sledtrace))
