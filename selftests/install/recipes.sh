#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs the commands of the Buildroot, Yocto and OpenWrt recipes with Debian's ARM compiler, and the
# result on the ARM board. None of those three systems takes part.

. ../lib/tap.sh
. ./installed.sh
provide_headers arm
triplet=arm-linux-gnueabihf
libraries=${headers%/kernel/*}/libs/$triplet
# Both systems can make time_t 64 bits wide, and Yocto does by default.
export CFLAGS="-O2 -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64 -isystem $libraries/usr/include"
export LDFLAGS="-L$libraries/usr/lib/$triplet"
buildroot=$TAP_TMP/buildroot
yocto=$TAP_TMP/git

# selected SYMBOL...: the packages that Config.in turns on, given these of Buildroot's symbols.
selected() {
	{
		printf 'config %s\n\tdef_bool y\n' "$@"
		printf 'config BR2_PACKAGE_%s\n\tbool\n' BINUTILS ELFUTILS LIBBPF ZLIB ZSTD
		echo "source \"$buildroot/packaging/buildroot/Config.in\""
	} >"$TAP_TMP/Kconfig"
	BR2_EXTERNAL_SLEDTRACE_PATH=$buildroot/packaging/buildroot /usr/bin/python3 -c '
import kconfiglib, sys
menu = kconfiglib.Kconfig(sys.argv[1])
menu.syms["BR2_PACKAGE_SLEDTRACE"].set_value("y")
print(*sorted(name[12:] for name, symbol in menu.syms.items()
              if name.startswith("BR2_PACKAGE_") and symbol.str_value == "y"))' "$TAP_TMP/Kconfig"
}

run_buildroot() {
	make -s -j"$JOBS" -f buildroot.mk BR2_EXTERNAL_SLEDTRACE_PATH="$buildroot/packaging/buildroot" \
		BR2_PACKAGE_SLEDTRACE_BPF=y TARGET_DIR="$TAP_TMP/from-buildroot" \
		STAGING_DIR="$TAP_TMP/staging"
}

run_openwrt() {
	top=$TAP_TMP/openwrt
	mkdir "$top" && touch "$top/rules.mk" "$top/kernel.mk" "$top/package.mk" "$top/nls.mk" &&
		make -s -j"$JOBS" -C "$buildroot/packaging/openwrt/sledtrace" -f "$PWD/openwrt.mk" \
			TOPDIR="$top" PKG_BUILD_DIR="$top/build" LINUX_DIR="$headers" \
			ROOT="$TAP_TMP/from-openwrt" installed &&
		is_our_module "$top/build/sledtrace.ko"
}

# run_recipe NAME COMMANDS: its plain assignments and its tasks are shell, but for the spaces.
# shellcheck disable=SC2034,SC2016,SC2086 # the recipe reads these
run_recipe() (
	prefix=/usr bindir=/usr/bin mandir=/usr/share/man PACKAGECONFIG_CONFARGS=BPF=0
	libdir=/usr/lib includedir=/usr/include BUILD_CC=gcc BUILD_CFLAGS=-O2 BUILD_LDFLAGS=''
	S=$yocto D=$TAP_TMP/from-yocto STAGING_KERNEL_DIR=$headers
	oe_runmake() { eval "make -s -j$JOBS $EXTRA_OEMAKE" '"$@"'; }
	cd "$S" || exit
	eval "$(sed -En 's/^([A-Z_]+) = /\1=/p; s/^([A-Z_]+) \+= "/\1="$\1 /p; /^do_/,/^}/p' \
		"packaging/meta-sledtrace/recipes-devtools/sledtrace/$1_git.bb")"
	eval "$2"
)

yocto_builds_tool() {
	CC="$triplet-gcc -mthumb -fstack-protector-strong -D_FORTIFY_SOURCE=2" \
		run_recipe sledtrace 'do_compile && do_install'
}

# shellcheck disable=SC2016 # run_recipe expands it
yocto_builds_module() (
	unset CFLAGS LDFLAGS
	ARCH=arm CROSS_COMPILE=$triplet- run_recipe sledtrace-module 'oe_runmake $MAKE_TARGETS' &&
		is_our_module "$yocto/sledtrace.ko"
)

# shellcheck disable=SC2016 # the board's shell expands them
record_on_board() (
	unset CFLAGS LDFLAGS
	"$triplet-gcc" ticks.c -o "$TAP_TMP/ticks"
	cp "$yocto/sledtrace.ko" "$TAP_TMP/from-yocto"
	"$SLEDTRACE_SOURCE/scripts/board" arm --no-module --put "$TAP_TMP/ticks" \
		--put "$TAP_TMP/from-buildroot" --put "$TAP_TMP/from-openwrt" \
		--put "$TAP_TMP/from-yocto" -- '
		for way in ptrace module; do
			[ $way = ptrace ] || insmod from-yocto/sledtrace.ko
			for tool in from-*/usr/bin/sledtrace; do
				rm -f sledtrace.data
				$tool record --attach $way -f tick -- ./ticks 2>log || cat log
				echo ${tool%%/*} $way $($tool report --json | grep "\"tick\"" |
					grep -o "\"calls\": [0-9]*")
			done
		done'
)

# shellcheck disable=SC2046,SC2086 # lists of flags
example_links() {
	"$triplet-gcc" $CFLAGS $LDFLAGS "$yocto/examples/slowest.c" -o "$TAP_TMP/slowest" \
		$(PKG_CONFIG_PATH=$1/usr/lib/pkgconfig \
			pkg-config --define-variable=prefix="$1/usr" --cflags --libs sledtrace)
}

clone "$buildroot"
clone "$yocto"
toolchain="BR2_TOOLCHAIN_HAS_THREADS_NPTL BR2_USE_WCHAR"
# shellcheck disable=SC2086 # lists of symbols
{
	check_equal "Config.in selects the libraries and the module" \
		"BINUTILS ELFUTILS SLEDTRACE SLEDTRACE_MODULE ZLIB ZSTD" \
		"$(selected BR2_arm BR2_LINUX_KERNEL $toolchain)"
	check_equal "it offers nothing on another architecture" "" "$(selected BR2_mips $toolchain)"
}
check "Buildroot's commands build and install the tool" run_buildroot
check "OpenWrt's commands build the tool and the module" run_openwrt
check "Yocto's tasks build and install the tool" yocto_builds_tool
for root in staging from-yocto; do
	check "the example links with the library in $root" example_links "$TAP_TMP/$root"
done
check "Yocto's arguments build the module" yocto_builds_module
check_equal "all three tools record on the board, by ptrace and with that module" \
	"$(for way in ptrace module; do
		printf "from-%s $way \"calls\": 1000\n" buildroot openwrt yocto
	done)" "$(record_on_board)"
tap_done
