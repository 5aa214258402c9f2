# SPDX-License-Identifier: GPL-2.0
#
# Builds build/ARCH/sledtrace, libsledtrace and, given ARCH or KDIR, sledtrace.ko.
# See Documentation/building.rst.

all:

include scripts/make/config.mk
include scripts/make/module.mk

NATIVE	:= $(firstword $(wildcard user/arch/$(ARCH)/native.c user/arch/none/native.c))
NATIVE	+= $(NATIVE:native.c=remote.c)
UNUSED	:= $(foreach arch,$(ARCHES),$(addprefix user/arch/$(arch)/,$(unused-$(arch))))
# A build without libbpf, libdw or ncurses has stand-ins for that library's users.
UNUSED	+= $(if $(filter 1,$(BPF)),user/backend/nobpf.c,user/backend/bpf/%)
UNUSED	+= $(if $(filter 1,$(DWARF)),user/source/nodwarf.c,user/source/dwarf/%)
UNUSED	+= $(if $(filter 1,$(NCURSES)),user/view/notui.c,user/view/tui/%)
SOURCES	:= $(filter-out user/runtime/% user/arch/%/native.c user/arch/%/remote.c \
			$(UNUSED),$(sort $(shell find user -name '*.c'))) $(NATIVE)
OBJS	:= $(SOURCES:%.c=$(OUT)/%.o)

# These may append to OBJS, and to GENERATED the headers that must exist before any is compiled.
# Their own products should depend on $(SETTINGS).
GENERATED :=
SETTINGS := $(OUT)/settings
-include user/runtime/runtime.mk
-include user/backend/kernel/syscalls.mk
-include user/arch/$(ARCH)/build.mk
ifeq ($(BPF),1)
-include bpf/bpf.mk
endif

LIB_OBJS = $(filter-out $(OUT)/user/cmd/%,$(OBJS))

# The same objects make the tool and the shared library. A static build has no use for the latter.
PIC	:= $(if $(filter 1,$(STATIC)),,-fPIC -fvisibility=hidden)

# $(call record,TEXT) rewrites the target only when TEXT changes, so that make notices.
record = @mkdir -p $(@D); text='$(subst ','\'',$(strip $(1)))'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@

all: tool
tool: $(TOOL) $(ARCHIVE)
generated: $(GENERATED)

# A flag in UNRECORDED rebuilds nothing as it comes and goes.
$(SETTINGS): FORCE
ifneq ($(CROSS),)
ifeq ($(SYSROOT)$(call own-library,libelf.a)$(call own-library,libelf.so)$(filter -L%,$(LDFLAGS)),)
	$(error '$(CC)' finds no libelf: run 'scripts/toolchain $(ARCH)', or add it to the SDK)
endif
endif
	$(call record,$(filter-out $(UNRECORDED),\
		$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(PIC) $(ALL_LDFLAGS) $(ALL_LDLIBS)))

$(OUT)/objects: FORCE
	$(call record,$(OBJS))

$(OUT)/%.o: %.c $(SETTINGS) | $(GENERATED)
	$(call say,CC) $(CC_LAUNCHER) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(PIC) \
		-MMD -MP -c $< -o $@

# In the views' inner loop, a vector load of two fields that were just stored one by one stalls.
$(OUT)/user/trace/plain.o $(OUT)/user/view/rows.o: private ALL_CFLAGS += -fno-tree-slp-vectorize
$(OUT)/user/elf/minidebug.o: private ALL_CPPFLAGS += $(if $(filter 1,$(LZMA)),-DHAVE_LZMA)
$(OUT)/user/elf/debuginfod.o: private ALL_CPPFLAGS += $(if $(filter 1,$(STATIC)),-DSTATIC_BUILD)

# A static tool is copied to a board as it is, and its symbols would be a fifth of it.
$(TOOL): private ALL_LDFLAGS += $(if $(filter 1,$(STATIC)),$(if $(filter -g%,$(CFLAGS)),,-s))
$(TOOL): $(OBJS) $(OUT)/objects
	$(call say,LD) $(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(OBJS) $(ALL_LDLIBS) -o $@

# For unit tests. Members are appended, not replaced, since architectures share file names.
$(ARCHIVE): $(LIB_OBJS) $(OUT)/objects
	$(call say,AR) $(RM) $@ && $(AR) qcs $@ $(filter %.o,$^)

-include $(OBJS:.o=.d)

# The emulated board's end of its link to the host.
$(OUT)/relay: scripts/guest/relay.c $(SETTINGS)
	$(call say,CC) $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(ALL_LDFLAGS) $< -o $@

# Each kernel has its own folder, so that boards with different kernels do not undo each other.
MODULE_DIR := $(OUT)/module/$(KERNEL_NAME)

module:
	$(if $(KERNEL_TREE),,$(error $(NO_KERNEL)))
	$(call kbuild,$(MODULE_DIR),Kbuild module)
	$(Q)cmp -s $(MODULE_DIR)/sledtrace.ko $(OUT)/sledtrace.ko || \
		cp $(MODULE_DIR)/sledtrace.ko $(OUT)/sledtrace.ko

ifneq ($(and $(wildcard Kbuild),$(ARCH_GIVEN)$(KDIR)),)
ifneq ($(KERNEL_TREE),)
all: module
else
all:
	@echo "sledtrace.ko was not built, since $(NO_KERNEL)" >&2
endif
endif

include scripts/make/library.mk
include scripts/make/install.mk

clean:
	$(RM) -r $(OUT)

print-%:
	@echo '$($*)'

.PHONY: all tool generated module clean FORCE
