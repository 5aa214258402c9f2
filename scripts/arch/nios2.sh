# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Nios II. Debian has no binaries for it, so everything is built from Debian's sources.

. "$TOP/scripts/lib/nios2-toolchain.sh"

CROSS_PREFIX=$NIOS2_PREFIX/bin/$NIOS2_TARGET-
TREE_IMAGE=vmlinux

arch_toolchain() {
	nios2_toolchain
}

# nios2_patch TREE PATCH: patches copies of the files, since make prefers a source in the build tree.
nios2_patch() {
	sed -n 's|^+++ b/||p' "$2" | (cd "$LINUX_SOURCE" && xargs cp --parents -t "$1")
	patch -d "$1" -p1 <"$2"
}

nios2_make() {
	make -C "$LINUX_SOURCE" O="$1" ARCH=nios2 CROSS_COMPILE="$CROSS_PREFIX" "${@:2}"
}

# The board's own configuration, less the subsystems that the emulator has no devices for.
nios2_kernel() {
	local home=$CACHE/nios2/kernel/6.1
	local make=(nios2_make "$home/tree")

	"${make[@]}" 10m50_defconfig
	"$LINUX_SOURCE/scripts/config" --file "$home/tree/.config" \
		-e BLK_DEV_INITRD -e NIOS2_PASS_CMDLINE -e DEBUG_INFO_NONE \
		-d DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT -d INET -d PACKET -d NETDEVICES -d MTD \
		-d BLOCK -d INPUT -d SERIO -d NEW_LEDS -d GPIOLIB -d IO_URING -d ETHTOOL_NETLINK \
		-d NETWORK_FILESYSTEMS -d MISC_FILESYSTEMS -d PTP_1588_CLOCK -d PPS \
		-d RD_BZIP2 -d RD_LZMA -d RD_XZ -d RD_LZO -d RD_LZ4 -d RD_ZSTD
	"${make[@]}" olddefconfig
	nios2_patch "$home/tree" "$TOP/kernel/nios2-restart.patch"
	"${make[@]}" -j"$JOBS" vmlinux modules
	mkdir -p "$home"/{dtbs,modules}
	"$home/tree/scripts/dtc/dtc" -q -o "$home/dtbs/10m50_devboard.dtb" \
		"$LINUX_SOURCE/arch/nios2/boot/dts/10m50_devboard.dts"
	ln -sfn tree/vmlinux "$home/image"
	ln -sfn tree "$home/build"
}

# nios2_kernel_with_clock IMAGE: the patch changes no header, so both kernels load the same modules.
nios2_kernel_with_clock() {
	cp -a "$CACHE/nios2/kernel/6.1/tree" tree
	nios2_patch "$PWD/tree" "$TOP/kernel/nios2-clock.patch"
	nios2_make "$PWD/tree" -j"$JOBS" vmlinux
	publish tree/vmlinux "$CACHE/nios2/kernel/6.1/$1"
}

arch_kernel() {
	[[ $1 = 6.1 || $1 = 6.1-noclock ]] ||
		usage_error "Nios II has only the kernels 6.1 and 6.1-noclock, not '$1'"
	need_packages bc patch
	step nios2-kernel-6.1-restarts nios2_kernel
	step nios2-kernel-6.1-noclock ln -sfn 6.1 "$CACHE/nios2/kernel/6.1-noclock"
	[ "$1" = 6.1 ] || return 0
	KERNEL_IMAGE=image-$(sed '1,/^---$/d' "$TOP/kernel/nios2-clock.patch" | md5sum | cut -c -8)
	step "nios2-kernel-6.1-$KERNEL_IMAGE" nios2_kernel_with_clock "$KERNEL_IMAGE"
}

# Leaving out the network's applets halves the build.
arch_rootfs() {
	local make=(make -C busybox -j"$JOBS" CROSS_COMPILE="$CROSS_PREFIX") option

	debian_source busybox
	"${make[@]}" defconfig
	for option in $(cd busybox && find networking mailutils printutils runit sysklogd loginutils \
			-name Config.in -exec sed -n 's/^config //p' {} +) MKPASSWD; do
		sed -i "s/^CONFIG_$option=y/# CONFIG_$option is not set/" busybox/.config
	done
	"${make[@]}" oldconfig
	"${make[@]}" busybox
	cp busybox/busybox "$1/bin"
	mkdir "$1/lib"
	cp -a "$NIOS2_SYSROOT"/lib/*.so* "$1/lib"
}

arch_machine() {
	[ -z "$1" ] || usage_error "Nios II has only one CPU model"
	need_packages qemu-system-misc
	QEMU=(qemu-system-nios2 -M 10m50-ghrd)
	CONSOLE=ttyS0 DTB=10m50_devboard.dtb CPUS=1
}
