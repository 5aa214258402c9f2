# SPDX-License-Identifier: GPL-2.0
#
# The code that runs inside the target: linked by itself, so that a stray call to the C library or
# libgcc fails here, and then carried in the tool as bytes. CFLAGS do not apply to it.

RUNTIME_OUT := $(OUT)/runtime
OBJS += $(RUNTIME_OUT)/blob.o

ifneq ($(wildcard user/arch/$(ARCH)/trampoline.S),)
include user/arch/$(ARCH)/runtime.mk

# It needs GCC: Clang cannot be kept from ARM's r10, and its assembler refuses the trampolines.
ifneq ($(shell $(CC) -dM -E -x c /dev/null | grep -w __clang__),)
RUNTIME_CC ?= $(if $(CROSS),$(TRIPLET)-)gcc $(filter --sysroot=%,$(CC))
endif
RUNTIME_CC ?= $(CC)

# The options by which an SDK finds the kernel's headers, each joined to its value.
SDK_FLAGS := $(subst -isystem ,-isystem,$(subst --sysroot ,--sysroot=,$(CPPFLAGS) $(ALL_CFLAGS)))

RUNTIME_CFLAGS += -std=gnu11 -O2 -Wall -Wextra \
	$(filter -Werror --sysroot=% -isystem% -I/%,$(SDK_FLAGS)) \
	-ffreestanding -fno-builtin -fno-stack-protector -fno-pic -fno-pie -fno-jump-tables \
	-fno-strict-aliasing -fno-delete-null-pointer-checks -fno-unwind-tables \
	-fno-asynchronous-unwind-tables -g1 -fomit-frame-pointer -U_FORTIFY_SOURCE \
	-Iuser -Iuser/arch/$(ARCH) -Imodule
# An architecture's runtime.mk asks for those that only it needs.
RUNTIME_SOURCES += $(filter-out user/runtime/ehabi.c,$(sort $(wildcard user/runtime/*.c)))
RUNTIME_OBJS := $(RUNTIME_OUT)/trampoline.o \
	$(patsubst user/runtime/%.c,$(RUNTIME_OUT)/%.o,$(RUNTIME_SOURCES))

$(RUNTIME_OUT)/%.o: user/runtime/%.c $(SETTINGS)
	$(call say,CC) $(RUNTIME_CC) $(RUNTIME_CFLAGS) -MMD -MP -c $< -o $@

$(RUNTIME_OUT)/trampoline.o: user/arch/$(ARCH)/trampoline.S $(SETTINGS)
	$(call say,AS) $(RUNTIME_CC) $(RUNTIME_CFLAGS) -MMD -MP -c $< -o $@

$(RUNTIME_OUT)/runtime.elf: $(RUNTIME_OBJS) user/runtime/runtime.lds
	$(call say,LD) $(RUNTIME_CC) $(RUNTIME_CFLAGS) -nostdlib -static -no-pie \
		-Wl,-T,user/runtime/runtime.lds,-e,0,--build-id=none $(RUNTIME_OBJS) -o $@

$(RUNTIME_OUT)/runtime.bin: $(RUNTIME_OUT)/runtime.elf
	$(call say,BIN) $(OBJCOPY) -O binary -j .text $< $@

# Its symbols and its call-frame information, for unwinders and debuggers.
$(RUNTIME_OUT)/runtime.notes: $(RUNTIME_OUT)/runtime.elf
	$(call say,BIN) $(OBJCOPY) --only-keep-debug -R '.debug_*' -R '!.debug_frame' $< $@

$(RUNTIME_OUT)/blob.o: $(RUNTIME_OUT)/runtime.bin $(RUNTIME_OUT)/runtime.notes
$(RUNTIME_OUT)/blob.o: BLOB_FLAGS := -DRUNTIME_FILE='"$(RUNTIME_OUT)/runtime.bin"' \
	-DNOTES_FILE='"$(RUNTIME_OUT)/runtime.notes"'

$(RUNTIME_OBJS): user/runtime/runtime.mk
-include $(RUNTIME_OBJS:.o=.d)
endif

$(RUNTIME_OUT)/blob.o: user/runtime/blob.S $(SETTINGS)
	$(call say,AS) $(CC) $(ALL_CFLAGS) $(BLOB_FLAGS) -c $< -o $@
