#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Installs from a git clone and from the Debian packages, into private folders, and uses the result.

. ../lib/tap.sh
. ./installed.sh
PATH=$PATH:/usr/sbin:/sbin
ticks=$PWD/ticks
source=$TAP_TMP/sledtrace
plain=$TAP_TMP/plain\ root
unpacked=$TAP_TMP/unpacked

files_in() {
	(cd "$1" && find . ! -type d | LC_ALL=C sort)
}

# Unoptimised, to save time: the package is the optimised build.
make_clone() {
	make -s -j"$JOBS" -C "$source" CFLAGS=-O0 PREFIX=/opt/x "$@"
}

build_packages() (
	cd "$source" && dpkg-buildpackage --no-sign --build=binary --jobs="$JOBS"
)

unpack_packages() {
	for package in "$TAP_TMP"/*.deb; do
		dpkg -x "$package" "$unpacked" || return
	done
}

# calls_seen_by PREFIX: records and reports with the tool that PATH finds there.
calls_seen_by() (
	cd "$(mktemp -d -p "$TAP_TMP")" || exit
	run() { env -i PATH="$prefix/bin" sledtrace "$@"; }
	prefix=$1
	run record -f tick -- "$ticks" 2>log || cat log
	run report --json | python3 -c 'import json, sys
for row in json.load(sys.stdin)["functions"]: print(row["name"], row["calls"])'
)

# shellcheck disable=SC2046 # a list of flags
example_runs() (
	libdir=$unpacked/usr/lib/$(gcc -print-multiarch)
	export PKG_CONFIG_PATH="$libdir/pkgconfig" LD_LIBRARY_PATH="$libdir"
	gcc "$SLEDTRACE_SOURCE/examples/slowest.c" -o "$TAP_TMP/slowest" \
		$(pkg-config --define-variable=prefix="$unpacked/usr" --cflags --libs sledtrace) &&
		"$TAP_TMP/slowest" tick "$ticks" | grep '^1000 calls, '
)

# completion_loads PREFIX: bash-completion finds the file by itself.
completion_loads() {
	XDG_DATA_DIRS=$1/share bash -c '. /usr/share/bash-completion/bash_completion
		_completion_loader sledtrace; complete -p sledtrace' | grep -e '-F _sledtrace'
}

# The kernel's name is one that this machine cannot have, so DKMS finds no key to sign with.
private_dkms() {
	dkms "$@" -m sledtrace -v "$version" -k private -j "$JOBS" --no-depmod \
		--dkmstree "$TAP_TMP/dkms" --sourcetree "$unpacked/usr/src" \
		--installtree "$TAP_TMP/modules" --kernelsourcedir "$headers"
}

dkms_builds() {
	mkdir -p "$TAP_TMP/dkms" "$TAP_TMP/modules/private"
	private_dkms build && is_our_module "$TAP_TMP/dkms/sledtrace/$version"/private/*/module/*.ko
}

dkms_installs_and_removes() {
	private_dkms install && is_our_module "$TAP_TMP/modules/private/updates/dkms/sledtrace.ko" &&
		private_dkms remove && [ -z "$(find "$TAP_TMP/modules" -name '*.ko')" ]
}

registers_with_dkms() {
	dpkg-deb --info "$TAP_TMP/sledtrace-dkms_${version}_all.deb" postinst |
		grep -x "DKMS_VERSION=$version"
}

check "a file:// URL is cloned" clone "$source"
for file in dkms.conf packaging/buildroot/package/sledtrace/sledtrace.mk \
	packaging/openwrt/sledtrace/Makefile \
	packaging/meta-sledtrace/recipes-devtools/sledtrace/sledtrace.inc; do
	check "${file##*/} has the tool's version" grep -E "(VERSION|PV) ?:?= ?\"?$version\\b" "$source/$file"
done
check "the Yocto recipes have the licence's checksum" grep -r \
	"md5=$(md5sum <"$source/COPYING" | cut -d ' ' -f 1)" "$source/packaging/meta-sledtrace"

check "make install" make_clone DESTDIR="$plain" install
check_equal "it installs the tool, the library, the manual page and the completion" "./opt/x/bin/sledtrace
./opt/x/include/sledtrace-bpf.h
./opt/x/include/sledtrace.h
./opt/x/lib/libsledtrace.a
./opt/x/lib/libsledtrace.so
./opt/x/lib/libsledtrace.so.0
./opt/x/lib/libsledtrace.so.$version
./opt/x/lib/pkgconfig/sledtrace.pc
./opt/x/share/bash-completion/completions/sledtrace
./opt/x/share/man/man1/sledtrace.1" "$(files_in "$plain" | grep -v sledtrace-arm)"
cp -R "$plain" "$TAP_TMP/second"
make_clone DESTDIR="$TAP_TMP/second" uninstall
check_equal "make uninstall removes them" "" "$(files_in "$TAP_TMP/second")"

check "the Debian packages build" build_packages
check_equal "neither build leaves anything for git to see" "" "$(git -C "$source" status --short)"
check "lintian has no error or warning" lintian --fail-on error,warning "$TAP_TMP"/*.deb
check "the packages unpack" unpack_packages
check "sledtrace-dkms registers the module" registers_with_dkms

rm -rf "$source" "$TAP_TMP/origin.git"
check_equal "installed from the clone, the tool records and reports" "tick 1000" \
	"$(calls_seen_by "$plain/opt/x")"
check_equal "installed from the package, the tool records and reports" "tick 1000" \
	"$(calls_seen_by "$unpacked/usr")"
check "the example builds and runs with the library's packages" example_runs
check "the package has the manual page" \
	zgrep '^\.SS "record' "$unpacked/usr/share/man/man1/sledtrace.1.gz"
check "bash loads the package's completion" completion_loads "$unpacked/usr"

provide_headers "$(uname -m | sed s/aarch64/arm64/)"
check "DKMS builds the package's module against Debian's headers" dkms_builds
if [ "$(id -u)" = 0 ]; then
	check "DKMS installs and removes it" dkms_installs_and_removes
else
	skip "DKMS installs and removes it" "DKMS installs only as root, even into a private tree"
fi
tap_done
