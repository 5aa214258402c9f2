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

# relocate_headers FOLDER ROOT [PREFIX]: Debian's headers expect to be installed under / and to
# find the compiler that built them. PREFIX names one that is to be used whatever make is told.
relocate_headers() {
	local headers=$1 root=$2

	sed -i --follow-symlinks -E "s#([ =])/usr/src/#\1$root/usr/src/#" "$headers/Makefile"
	sed -i -E 's/gcc-[0-9]+/gcc/; /CROSS_COMPILE *[:?]?=/d' "$headers/.kernelvariables"
	[ -z "${3-}" ] || echo "override CROSS_COMPILE = $3" >>"$headers/.kernelvariables"
	# Neither vmlinux nor the signing key is shipped. With no BTF to make, pahole does not matter.
	# shellcheck disable=SC2016 # make expands it
	echo 'override PAHOLE_VERSION = $(CONFIG_PAHOLE_VERSION)' >>"$headers/.kernelvariables"
	sed -i '/^CONFIG_DEBUG_INFO_BTF_MODULES=/d; /^CONFIG_MODULE_SIG_ALL=/d' \
		"$headers/include/config/auto.conf"
}

# unpack_newest_kbuild RELEASE PACKAGE HOME: its programs need that release's libraries. After an
# upload, the host's architecture may for some hours have another version than the board's.
unpack_newest_kbuild() {
	local from package=$2 packages

	from=$1/$(dpkg --print-architecture)
	debian_update "$from"
	private_apt "$from" apt-cache pkgnames linux-kbuild- | sort -V >kbuilds
	grep -Fqx "$package" kbuilds || package=$(tail -n 1 kbuilds)
	packages=$(debian_closure "$from" "$package")
	# shellcheck disable=SC2086 # a list of packages
	debian_unpack "$from" kernel/root $packages
	[ "$package" = "$2" ] || ln -s "$package" "kernel/root/usr/lib/$2"
	relocate_programs kernel/root "$3/root"
}

# unpack_kernel_image RELEASE/ARCHITECTURE PACKAGE: from Linux 7, its dependencies hold the files.
unpack_kernel_image() {
	local parts

	parts=$(private_apt "$1" apt-cache depends "$2" |
		sed -En 's/^ *Depends: (linux-(base|binary|modules)-[0-9].*)/\1/p')
	# shellcheck disable=SC2086 # a list of packages
	debian_unpack "$1" image "$2" $parts
	mkdir kernel/{dtbs,modules}
	cp "$(find image -type f -name 'vmlinuz*' -print -quit)" kernel/image
	find image \( -name vexpress-v2p-ca9.dtb -o -name imx6q-sabrelite.dtb \) \
		-exec cp -t kernel/dtbs {} +
	find image -regextype egrep -regex '.*/virtio(_ring|_mmio|_console|_pci.*)?\.ko(\.xz)?' \
		-exec cp -t kernel/modules {} +
	find kernel/modules -name '*.xz' -exec unxz {} +
}

# unpack_debian_kernel NAME RELEASE META-SUFFIX
unpack_debian_kernel() {
	local home=$CACHE/$ARCH/kernel/$1 from=$2/$DEBIAN_ARCH image headers common kbuild prefix=''

	image=$(debian_dependency "$from" "linux-image-$3" 'linux-image-[0-9].*')
	headers=$(debian_dependency "$from" "linux-headers-$3" 'linux-headers-[0-9].*')
	common=$(debian_dependency "$from" "$headers" 'linux-headers-.*-common(-rt)?')
	kbuild=$(debian_dependency "$from" "$headers" 'linux-kbuild-.*')

	if [ "$2" = "$NEWEST" ]; then
		unpack_newest_kbuild "$2" "$kbuild" "$home"
		prefix=$CACHE/$NEWEST/gcc-$ARCH/bin/$CROSS_PREFIX
	else
		debian_unpack "$2/$(dpkg --print-architecture)" kernel/root "$kbuild"
	fi
	debian_unpack "$from" kernel/root "$headers" "$common"
	relocate_headers "kernel/root/usr/src/$headers" "$home/root" "$prefix"
	ln -s "root/usr/src/$headers" kernel/build

	unpack_kernel_image "$from" "$image"
	publish kernel "$home"
}

# provide_debian_kernel VERSION[-rt|-16k] FLAVOUR
provide_debian_kernel() {
	local version=${1%%-*} codename=$RELEASE suffix=$2

	case ${1#"$version"} in
	'') ;;
	-rt) suffix=rt-$2 ;;
	-16k) suffix=$2-16k ;;
	*) version='' ;;
	esac
	case $version in
	5.10) codename=bullseye ;;
	6.1) ;;
	6.12) suffix=6.12-$suffix ;;
	newest) codename=$NEWEST ;;
	*) usage_error "there is no kernel '$1': choose 5.10, 6.1, 6.12 or newest" ;;
	esac
	if [ ! -e "$CACHE/$ARCH/kernel/$1" ]; then
		debian_update "$codename/$DEBIAN_ARCH"
		private_apt "$codename/$DEBIAN_ARCH" apt-cache pkgnames "linux-image-$suffix" |
			grep -Fx "linux-image-$suffix" >/dev/null ||
			usage_error "Debian has no kernel '$1' for $ARCH"
	fi
	need_packages xz-utils
	[ "$version" != newest ] || provide_newest_gcc
	step "$ARCH-kernel-$1" unpack_debian_kernel "$1" "$codename" "$suffix"
}

# make_arm_kernel TREE PREFIX ARGUMENT...: runs make on the source of 6.1, with its output in TREE.
make_arm_kernel() {
	make -C "$LINUX_SOURCE" O="$1" ARCH=arm CROSS_COMPILE="$2" "${@:3}"
}
