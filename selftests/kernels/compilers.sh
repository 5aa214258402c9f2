#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The tool builds without a warning with the newest GCC and Clang that Debian has, and works.

# shellcheck source=selftests/kernels/lib.sh
. ./lib.sh

provide arm provide_newest_gcc
clang=$(provide arm provide_newest_clang)
gcc=$cache/sid/gcc-arm/bin/arm-linux-gnueabihf-

records_here() {
	gcc "$SLEDTRACE_SOURCE/selftests/install/ticks.c" -o "$TAP_TMP/ticks" &&
		"$out/sledtrace" record -o "$TAP_TMP/trace" -f tick -- "$TAP_TMP/ticks" &&
		"$out/sledtrace" report --json -i "$TAP_TMP/trace" >"$TAP_TMP/report" &&
		bin/json-field --calls tick 1000 <"$TAP_TMP/report"
}

"${gcc}gcc" --version | head -n 1 | diag
"$clang" --version | head -n 1 | diag
check "Clang builds the tool for this machine" build clang CC="$clang" CLANG="$clang" CFLAGS=-O2 tool
check "that tool records" records_here
check "GCC builds the tool for ARM, and Clang its BPF programs" \
	build gcc ARCH=arm CROSS_COMPILE="$gcc" CLANG="$clang" tool
check "that tool records on the newest kernel, whose JIT takes the programs" \
	passes_on_board newest
tap_done
