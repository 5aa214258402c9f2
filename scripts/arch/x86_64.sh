# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# x86-64: the host's own compiler and libraries, and an emulated PC in which to load the module.

DEBIAN_ARCH=amd64
CROSS_PREFIX=x86_64-linux-gnu-
TREE_IMAGE=arch/x86/boot/bzImage
ROOTFS_VERSION=4

arch_toolchain() {
	need_packages g++ clang llvm bpftool libbpf-dev libelf-dev zlib1g-dev libiberty-dev \
		libzydis-dev libdw-dev libzstd-dev liblzma-dev libncurses-dev
	provide_unwinders
}

arch_kernel() {
	provide_debian_kernel "$1" amd64
}

# Here the tool is linked dynamically, as it is on the host.
arch_rootfs() {
	debian_unpack "$RELEASE/amd64" "$1" libbpf1 libelf1 zlib1g libzydis4.0 libzycore1.4 \
		libdw1 liblzma5 libbz2-1.0 libzstd1 libncursesw6 libtinfo6
	debian_rootfs "$1" amd64
}

arch_machine() {
	need_packages qemu-system-x86
	QEMU=(qemu-system-x86_64 -m 1G -M q35 -cpu "${1:-max}")
	CONSOLE=ttyS0
	VIRTIO=virtio-serial-pci
}
