#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The tool builds against musl and uClibc-ng, as it must in OpenWrt, Buildroot and Yocto.

# shellcheck source=selftests/kernels/lib.sh
. ./lib.sh

libraries=$cache/arm/libs/arm-linux-gnueabihf/usr/lib/arm-linux-gnueabihf

# build_with LIBC ARGUMENT...
build_with() {
	libc=$cache/arm/libc/$1 name=$1
	shift
	build "$name" ARCH=arm CC="$libc/bin/gcc" CFLAGS=-O0 DWARF=1 "$@" tool
}

builds_with_musl() {
	names=$SLEDTRACE_SOURCE/build/others/glibc-names.o
	provide arm provide_libc musl-newest && mkdir -p "${names%/*}" &&
		"$cache/arm/libc/musl-newest/bin/gcc" -D_GNU_SOURCE -c glibc-names.c -o "$names" &&
		nm -j "$names" | sed -n 's/^glibc_\(.*\)/& \1/p' >"$TAP_TMP/renames" &&
		arm-linux-gnueabihf-objcopy --redefine-syms="$TAP_TMP/renames" "$names" &&
		build_with musl-newest LDFLAGS="$names"
}

# Debian's libelf and the others cannot be fitted to uClibc-ng, so only our own code is linked whole.
builds_with_uclibc() {
	provide arm provide_libc uclibc-newest &&
		build_with uclibc-newest LDFLAGS=-Wl,--unresolved-symbols=ignore-all || return
	set -- "$out"/user/cmd/*.o "$out/internal.a"
	nm -uj "$@" | grep -v ':$' | sort -u >"$TAP_TMP/wanted"
	nm -j --defined-only "$@" "$libc"/lib/*.a "$libraries"/*.a 2>/dev/null |
		sort -u >"$TAP_TMP/defined"
	! comm -23 "$TAP_TMP/wanted" "$TAP_TMP/defined" |
		grep -vx '_GLOBAL_OFFSET_TABLE_\|__start_commands\|__stop_commands'
}

check "the tool builds with musl" builds_with_musl
check "that tool records on the board" passes_on_board 6.1
check "the tool builds with uClibc-ng" builds_with_uclibc
tap_done
