# SPDX-License-Identifier: GPL-2.0
#
# Builds kernel modules for KDIR, or else for the emulated board's kernel (KERNEL=6.1 by default).

KERNEL	?= 6.1
ifdef KDIR
KERNEL_TREE := $(abspath $(KDIR))
KERNEL_NAME := $(notdir $(KERNEL_TREE))-$(firstword $(shell echo '$(KERNEL_TREE)' | cksum))
KERNEL_CROSS := $(or $(CROSS_COMPILE),$(if $(CROSS),$(patsubst %gcc,%,$(firstword $(CC)))))
else
KERNEL_TREE := $(wildcard $(CACHE)/$(ARCH)/kernel/$(KERNEL)/build)
KERNEL_NAME := $(KERNEL)
KERNEL_CROSS := $(if $(CROSS),$(prefix-$(ARCH)))
endif

NO_KERNEL := there are no kernel headers: set KDIR, or run \
	'scripts/toolchain $(ARCH) --kernel $(KERNEL)' for the emulated board's

# $(call kbuild,FOLDER,SOURCES[,GOAL]): kbuild writes beside a module's sources, so it
# is run on a tree of links to them.
define kbuild
	$(Q)mkdir -p $(1) && find $(1) -xtype l -delete && cp -rsn $(abspath $(2)) $(1)
	+$(Q)env -u CFLAGS -u CPPFLAGS -u LDFLAGS -u O -u MAKEFLAGS \
		$(MAKE) $(if $(Q),-s) -C $(KERNEL_TREE) M=$(1) ARCH=$(ARCH) \
		CROSS_COMPILE=$(KERNEL_CROSS) $(if $(filter 1,$(WERROR)),KCFLAGS=-Werror) \
		$(KBUILD_FLAGS) $(or $(3),modules)
endef
