# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A foreign architecture's libraries, for linking the tool and for the board's root file system.

unpack_libraries() {
	debian_unpack "$RELEASE/$1" libs libelf-dev zlib1g-dev libiberty-dev libbpf-dev
	find libs -name '*.so' -delete
	publish libs "$CACHE/$ARCH/libs/$2"
}

# add_library DEBIAN-ARCHITECTURE TRIPLET PACKAGE
add_library() {
	debian_unpack "$RELEASE/$1" libs "$3"
	find libs -name '*.so' -delete
	cp -a libs/. "$CACHE/$ARCH/libs/$2"
}

# provide_libraries DEBIAN-ARCHITECTURE TRIPLET: the static libraries that the tool links.
provide_libraries() {
	need_packages clang llvm bpftool libbpf-dev
	step "$ARCH-libs-$1" unpack_libraries "$@"
	step "$ARCH-libs-$1-libdw" add_library "$@" libdw-dev
	step "$ARCH-libs-$1-libzstd" add_library "$@" libzstd-dev
	step "$ARCH-libs-$1-liblzma" add_library "$@" liblzma-dev
}

# debian_rootfs FOLDER DEBIAN-ARCHITECTURE...: busybox for the first, shared libraries for all.
debian_rootfs() {
	local root=$1 port

	shift
	debian_unpack "$RELEASE/$1" "$root" busybox-static
	for port; do
		debian_unpack "$RELEASE/$port" "$root" libc6 libgcc-s1 libstdc++6 libatomic1
	done
	rm -r "${root:?}"/usr/share "$root"/usr/lib/*/gconv
}

# archive FOLDER: prints FOLDER as an initramfs. The kernel unpacks several, one after another.
archive() {
	(cd "$1" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0)
}

# build_rootfs C-LIBRARY
build_rootfs() {
	local name=root${1:+-$1}

	mkdir -p root/{bin,sbin,usr/bin,usr/sbin,etc,dev,proc,sys,tmp,root}
	if [ -n "$1" ]; then libc_rootfs "$1" "$PWD/root"; else arch_rootfs "$PWD/root"; fi
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >root/etc/group
	archive root >root.cpio
	publish root "$CACHE/$ARCH/$name"
	mv root.cpio "$CACHE/$ARCH/$name.cpio"
}

# provide_rootfs C-LIBRARY: one of libcs.sh, or none for the usual glibc.
provide_rootfs() {
	need_packages cpio
	[ -z "$1" ] || provide_libc "$1"
	step "$ARCH-rootfs${ROOTFS_VERSION:+-$ROOTFS_VERSION}${1:+-$1}" build_rootfs "$1"
}

# The two libunwinds have the same file names, so the host could not install both.
unpack_unwinders() {
	debian_unpack "$RELEASE/$DEBIAN_ARCH" llvm libunwind-14 libunwind-14-dev libc++abi1-14 libc++abi-14-dev
	debian_unpack "$RELEASE/$DEBIAN_ARCH" nongnu libunwind8 libunwind-dev liblzma5 liblzma-dev
	mkdir -p unwinders/{llvm,nongnu}
	cp -L llvm/usr/lib/llvm-14/lib/lib{unwind,c++abi}.{a,so.1} unwinders/llvm
	cp -L nongnu/usr/lib/*/{libunwind.{a,so.8},liblzma.a} nongnu/lib/*/liblzma.so.5 unwinders/nongnu
	find llvm -name '*libunwind*.h' -exec cp -t unwinders/llvm {} +
	find nongnu -name 'libunwind*.h' -exec cp -t unwinders/nongnu {} +
	publish unwinders "$CACHE/$ARCH/unwinders"
}

# For selftests/unwind.
provide_unwinders() {
	step "$ARCH-libunwinds" unpack_unwinders
}
