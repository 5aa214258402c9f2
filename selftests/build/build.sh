#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The builds that users make: with a vendor's SDK, without BPF, and installed.

. ../lib/tap.sh
[ -n "${SLEDTRACE_SOURCE-}" ] || skip_all "SLEDTRACE_SOURCE does not name the source tree"
unset MAKEFLAGS ARCH CROSS_COMPILE O
libraries=${XDG_CACHE_HOME:-$HOME/.cache}/sledtrace/arm/libs/arm-linux-gnueabi
[ -d "$libraries" ] || skip_all "run 'scripts/toolchain arm' first"

build() {
	make -s -j"${JOBS:-2}" -C "$SLEDTRACE_SOURCE" "$@"
}

# Stands in for a soft-float ARMv6 SDK with no libbpf, and of libdw only the headers.
# Fetching and BPF's tools all fail here.
sdk=$TAP_TMP/sdk
mkdir -p "$sdk/bin" "$sdk/usr/lib"
cp -R "$libraries/usr/include" "$sdk/usr"
cp "$libraries"/usr/lib/*/lib[ezi]*.a "$sdk/usr/lib"
for tool in apt-get curl wget clang bpftool; do
	ln -s /bin/false "$sdk/bin/$tool"
done

in_sdk() (
	export PATH="$sdk/bin:$PATH"
	export CC="arm-linux-gnueabi-gcc -march=armv6 --sysroot=$sdk"
	export CFLAGS=-Os LDFLAGS="-static -L$sdk/usr/lib"
	without_cache BPF=0 "$@"
)

without_cache() (
	export XDG_CACHE_HOME="$TAP_TMP/no-cache"
	build O="$TAP_TMP/out" "$@"
)

sources() {
	(cd "$SLEDTRACE_SOURCE" && find Makefile user module bpf -type f 2>/dev/null | sort)
}

small_and_static() {
	[ "$(wc -c <"$1")" -lt 2500000 ] && ! readelf -l "$1" | grep INTERP
}

version=$("$SLEDTRACE" --version)
before=$(sources)

check "an SDK builds the tool offline, with BPF=0" in_sdk
check_equal "that tool runs on an ARMv6 CPU" "$version" \
	"$(qemu-arm -cpu arm1176 "$TAP_TMP/out/sledtrace" --version)"
check_equal "headers without a library do not count as libdw" 0 "$(in_sdk print-DWARF)"
touch "$TAP_TMP/built"
in_sdk install DESTDIR="$TAP_TMP/root" PREFIX=/opt/x >/dev/null
check "install obeys DESTDIR and PREFIX" \
	cmp "$TAP_TMP/out/sledtrace" "$TAP_TMP/root/opt/x/bin/sledtrace"
check_equal "a second make rebuilds nothing" "" \
	"$(find "$TAP_TMP/out" -type f -newer "$TAP_TMP/built")"

arm=$SLEDTRACE_SOURCE/build/arm

# The boards of scripts/check build there too.
locked() {
	mkdir -p "$arm" && { flock 9 && "$@"; } 9>"$arm/lock"
}

check "make ARCH=arm needs nothing but the cache" locked build ARCH=arm
check_equal "the cache has libdw" 1 "$(build ARCH=arm print-DWARF)"
check "the ARM tool is static and under 2.5 MB" small_and_static "$arm/sledtrace"
check_equal "the ARM tool runs without NEON" "$version" \
	"$(qemu-arm -cpu cortex-a15,neon=off "$arm/sledtrace" --version)"
check "it says that it has no browser" fails_with "without ncurses" qemu-arm "$arm/sledtrace" tui
check_equal "building leaves nothing among the sources" "$before" "$(sources)"

check "a missing compiler names the script that provides it" \
	fails_with "scripts/toolchain nios2" without_cache ARCH=nios2
check "missing kernel headers name KDIR" fails_with "set KDIR" without_cache ARCH=arm module
check "a compiler for another architecture is refused" \
	fails_with "not for ARCH=nios2" without_cache ARCH=nios2 CC=gcc
tap_done
