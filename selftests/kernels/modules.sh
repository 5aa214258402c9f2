#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The module builds without a warning against old, new and patched kernels.
#
# Debian's mirrors have nothing older than 5.10. KERNEL_TREES names further trees, such as 4.19's
# and 5.4's, each configured for ARM and brought as far as 'make modules_prepare'.

# shellcheck source=selftests/kernels/lib.sh
. ./lib.sh

# builds_cleanly ARGUMENT...: the compiler's warnings are errors. These are everyone else's.
builds_cleanly() {
	rm -rf "$SLEDTRACE_SOURCE/build/others/module"
	build module "$@" module >"$TAP_TMP/log" 2>&1
	status=$?
	cat "$TAP_TMP/log"
	# A tree that is only prepared has no Module.symvers.
	[ "$status" = 0 ] && ! grep -v -e 'Symbol version dump' "$TAP_TMP/log" | grep -i warning
}

# debian ARCH KERNEL [ARGUMENT]...
debian() {
	arch=$1 kernel=$2
	shift 2
	"$SLEDTRACE_SOURCE/scripts/toolchain" "$arch" --kernel "$kernel" &&
		builds_cleanly ARCH="$arch" KERNEL="$kernel" "$@"
}

imports() {
	nm -u "$out/sledtrace.ko" | grep -w -- "$1"
}

check "arm 5.10" debian arm 5.10
check "arm 6.12 with PREEMPT_RT" debian arm 6.12-rt
check "arm64, the newest kernel with 16 KiB pages" debian arm64 newest-16k
check "x86_64, the newest kernel with PREEMPT_RT" debian x86_64 newest-rt
check "arm, the newest kernel" debian arm newest
check "it does without the deprecated workqueue" imports system_dfl_wq

# Such a kernel has a constant vm_flags, which a test of its version would have the module write.
mkdir -p "$TAP_TMP/old/linux"
cat >"$TAP_TMP/old/linux/version.h" <<'EOF'
#pragma once
#include_next <linux/version.h>
#undef LINUX_VERSION_CODE
#define LINUX_VERSION_CODE KERNEL_VERSION(4, 19, 0)
EOF
check "a kernel that says 4.19, and has all of 6.12 backported" \
	debian arm 6.12 KBUILD_FLAGS="NOSTDINC_FLAGS='-nostdinc -I$TAP_TMP/old'"

[ -n "${KERNEL_TREES-}" ] || skip "4.19 and 5.4" "KERNEL_TREES names no trees"
for tree in ${KERNEL_TREES-}; do
	check "arm $(cat "$tree/include/config/kernel.release")" builds_cleanly ARCH=arm KDIR="$tree"
done
tap_done
