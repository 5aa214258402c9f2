# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Kernels for the boards. $CACHE/ARCH/kernel/VERSION holds 'build', which modules are built
# against, 'image', the device trees in 'dtbs', and in 'modules' the drivers that a board needs.

LINUX_SOURCE=$CACHE/linux-source

unpack_linux_source() {
	debian_tarball linux-source-6.1 'linux-source-*.tar.xz' linux \
		--exclude='*/drivers/gpu/drm/amd/include'
	publish linux "$LINUX_SOURCE"
}

provide_linux_source() {
	need_packages xz-utils
	step linux-source unpack_linux_source
}

# Debian's headers expect to be installed under / and to find the compiler that built them.
relocate_headers() {
	local headers=$1 root=$2

	sed -i --follow-symlinks "s| /usr/src/| $root/usr/src/|" "$headers/Makefile"
	sed -i -E 's/gcc-[0-9]+/gcc/; /CROSS_COMPILE *[:?]?=/d' "$headers/.kernelvariables"
	# Neither vmlinux nor the signing key is shipped.
	sed -i '/^CONFIG_DEBUG_INFO_BTF_MODULES=/d; /^CONFIG_MODULE_SIG_ALL=/d' \
		"$headers/include/config/auto.conf"
}

# unpack_debian_kernel VERSION RELEASE META-SUFFIX
unpack_debian_kernel() {
	local home=$CACHE/$ARCH/kernel/$1 from=$2/$DEBIAN_ARCH image headers common kbuild

	image=$(debian_dependency "$from" "linux-image-$3" 'linux-image-[0-9].*')
	headers=$(debian_dependency "$from" "linux-headers-$3" 'linux-headers-[0-9].*')
	common=$(debian_dependency "$from" "$headers" 'linux-headers-.*-common')
	kbuild=$(debian_dependency "$from" "$headers" 'linux-kbuild-.*')

	debian_unpack "$from" kernel/root "$headers" "$common"
	debian_unpack "$2/$(dpkg --print-architecture)" kernel/root "$kbuild"
	relocate_headers "kernel/root/usr/src/$headers" "$home/root"
	ln -s "root/usr/src/$headers" kernel/build

	debian_unpack "$from" image "$image"
	mkdir kernel/{dtbs,modules}
	cp image/boot/vmlinuz-* kernel/image
	find image \( -name vexpress-v2p-ca9.dtb -o -name imx6q-sabrelite.dtb \) \
		-exec cp -t kernel/dtbs {} +
	find image -regextype egrep -regex '.*/virtio(_ring|_mmio|_console|_pci.*)?\.ko(\.xz)?' \
		-exec cp -t kernel/modules {} +
	find kernel/modules -name '*.xz' -exec unxz {} +
	publish kernel "$home"
}

# provide_debian_kernel VERSION FLAVOUR
provide_debian_kernel() {
	local codename=$RELEASE suffix=$2

	case $1 in
	5.10) codename=bullseye ;;
	6.1) ;;
	6.12) suffix=6.12-$2 ;;
	*) usage_error "there is no kernel '$1': choose 5.10, 6.1 or 6.12" ;;
	esac
	need_packages xz-utils
	step "$ARCH-kernel-$1" unpack_debian_kernel "$1" "$codename" "$suffix"
}

# make_arm_kernel TREE PREFIX ARGUMENT...: runs make on the source of 6.1, with its output in TREE.
make_arm_kernel() {
	make -C "$LINUX_SOURCE" O="$1" ARCH=arm CROSS_COMPILE="$2" "${@:3}"
}
