# SPDX-License-Identifier: GPL-2.0
#
# The system calls that the compiler's kernel headers name, as SYSCALL(name). Two of the generic
# header's macros only look like them.

GENERATED += $(OUT)/syscall-list.h

$(OUT)/syscall-list.h: $(SETTINGS)
	$(call say,GEN) $(CC) $(ALL_CPPFLAGS) $(CFLAGS) -E -dM -include asm/unistd.h -x c /dev/null | \
		sed -n -e '/__NR_syscalls\|__NR_arch_specific/d' \
			-e 's/^#define __NR_\([a-z_][a-z0-9_]*\) .*/SYSCALL(\1)/p' | LC_ALL=C sort >$@
