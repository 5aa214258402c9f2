# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2153
#
# Other C libraries than Debian 12's glibc. $CACHE/ARCH/libc/NAME has bin/gcc and bin/g++, which
# build for that library, and in 'root' its shared files as OpenWrt has them: with no sections.
#
# No compiler is built. For musl and uClibc-ng, the C++ runtime is libgcc and libsupc++ as Debian
# has built them for glibc, with no headers and no more of libstdc++. Static programs get the
# compiler's own, with glibc-extras.c and find-object.c. Dynamic ones get Debian 11's, the last to
# look up tables with dl_iterate_phdr(), as every libgcc does that is built for those libraries.

LIBCS='glibc-newest musl musl-newest uclibc uclibc-newest'
OLD_RUNTIME=bullseye

# write_compilers PREFIX [OPTION]...
write_compilers() {
	local driver

	mkdir -p libc/bin
	for driver in gcc g++; do
		printf '#!/bin/sh\nexec %s "$@"\n' "$(printf "'%s' " "$1$driver" "${@:2}")" \
			>libc/bin/$driver
		chmod +x libc/bin/$driver
	done
}

# link_kernel_headers FOLDER
link_kernel_headers() {
	local name header

	mkdir -p "$1"
	for name in linux/types.h asm/types.h asm-generic/types.h; do
		header=$(echo "#include <$name>" | "${CROSS_PREFIX}gcc" -M -x c - |
			grep -om 1 "/\S*/$name")
		ln -s "$(realpath "${header%/*}")" "$1"
	done
}

# Each of the next three leaves libc/include, libc/lib and libc/root/lib, and sets $loader.

# unpack_musl RELEASE
unpack_musl() {
	debian_unpack "$1/$DEBIAN_ARCH" musl musl musl-dev
	mkdir -p libc/{lib,root/lib}
	mv musl/usr/include/*-musl* libc/include
	find musl -type f -path '*/lib/*-musl*/*' -exec cp -t libc/lib {} +
	loader=/lib/$(find musl -name 'ld-musl-*.so.1' -printf %f)
	cp libc/lib/libc.so libc/root/lib
	ln -s libc.so "libc/root$loader"
}

# build_uclibc RELEASE: with what Buildroot turns on and the tests use, and little else.
build_uclibc() {
	local make=(make -C uclibc -j"$JOBS" CROSS_COMPILE="$CROSS_PREFIX")

	[ "$ARCH" = arm ] || die "uClibc-ng is built only for arm"
	debian_unpack "$1/$(dpkg --print-architecture)" source uclibc-source
	mkdir uclibc
	tar -xf source/usr/src/*.tar.xz -C uclibc --strip-components=1
	link_kernel_headers headers
	"${make[@]}" ARCH=arm defconfig
	{
		printf '%s=y\n' CONFIG_ARM_EABI ARCH_WANTS_LITTLE_ENDIAN LDSO_GNU_HASH_SUPPORT \
			UCLIBC_HAS_{THREADS_NATIVE,WCHAR,SSP,CONTEXT_FUNCS,PROGRAM_INVOCATION_NAME} \
			UCLIBC_SUSV{3,4}_LEGACY UCLIBC_HAS_GLIBC_CUSTOM_STREAMS
		printf '%s=n\n' DOSTRIP UCLIBC_HAS_{CRYPT_IMPL,CRYPT_STUB,REGEX,IPV4}
		printf '%s="%s"\n' KERNEL_HEADERS "$PWD/headers" RUNTIME_PREFIX / DEVEL_PREFIX /usr
	} >>uclibc/.config
	"${make[@]}" olddefconfig
	"${make[@]}" PREFIX="$PWD/installed" install
	take_uclibc installed
}

# take_uclibc FOLDER: its libc.so is a script, which names the others by their place on a board.
take_uclibc() {
	mkdir -p libc/root
	cp -a "$1"/usr/{include,lib} libc
	cp -a "$1/lib" libc/root
	cp -a "$1"/lib/* libc/lib
	sed -i -E 's| (/usr)?/+lib/+| |g' libc/lib/libc.so
	loader=/lib/ld-uClibc.so.0
}

take_newest_glibc() {
	local triplet=${CROSS_PREFIX%-} name file

	mkdir -p "libc/root/lib/$triplet"
	write_compilers "$1"
	echo 'int main(void) {}' | libc/bin/gcc -x c - -o empty
	loader=$(patchelf --print-interpreter empty)
	for name in lib{c,m,stdc++}.so.6 lib{gcc_s,atomic}.so.1 "${loader##*/}"; do
		file=$(libc/bin/gcc -print-file-name="$name")
		cp -L "$file" "libc/root/lib/$triplet"
	done
	mkdir -p "libc/root${loader%/*}"
	ln -sr "libc/root/lib/$triplet/${loader##*/}" "libc/root$loader"
}

# point_compilers PREFIX HOME
point_compilers() {
	link_kernel_headers libc/include
	cat >libc/specs <<-EOF
		%rename link usual_link

		*link:
		%(usual_link) -rpath-link $2/lib %{!static:%{!static-pie:%{!shared:-I $loader}}}
	EOF
	write_compilers "$1" -specs="$2/specs" -B"$2/lib" -L"$2/lib" -nostdinc \
		-isystem "$2/include" -isystem "$("$1gcc" -print-file-name=include)"
}

# add_cxx_runtime PREFIX HOME
add_cxx_runtime() {
	local lib=$2/lib cc=$2/bin/gcc

	cp "$("$1gcc" -print-file-name=libsupc++.a)" "$lib/libstdc++.a"
	cp "$("$1gcc" -print-file-name=libgcc_eh.a)" "$("$1gcc" -print-libgcc-file-name)" "$lib"
	"$1objcopy" --redefine-sym _dl_find_object=find_object "$lib/libgcc_eh.a"
	"$cc" -O2 -fPIC -fvisibility=hidden -ffunction-sections -c "$TOP/scripts/lib/glibc-extras.c"
	"$cc" -O2 -fPIC -D_GNU_SOURCE -c "$TOP/scripts/lib/find-object.c"
	"$1ar" rs "$lib/libgcc.a" glibc-extras.o
	"$1ar" rs "$lib/libgcc_eh.a" find-object.o

	debian_unpack "$OLD_RUNTIME/$DEBIAN_ARCH" old libgcc-s1 libstdc++-10-dev
	cp old/lib/*/libgcc_s.so.1 "$lib"
	"$1nm" -Dj "$lib/libgcc_s.so.1" | sed -En 's/^([^@]+)@[^@]+$/--clear-symbol-version \1/p' |
		xargs patchelf "$lib/libgcc_s.so.1"
	patchelf --remove-needed libc.so.6 "$lib/libgcc_s.so.1"
	echo 'GROUP ( libgcc_s.so.1 -lgcc )' >"$lib/libgcc_s.so"
	"$cc" -shared -shared-libgcc -Wl,-soname,libstdc++.so.6 -o "$lib/libstdc++.so.6" \
		-Wl,--whole-archive old/usr/lib/gcc/*/10/libsupc++.a -Wl,--no-whole-archive
	ln -s libstdc++.so.6 "$lib/libstdc++.so"
	cp "$lib"/{libgcc_s.so.1,libstdc++.so.6} "$2/root/lib"
}

# write_host_specs ROOT: with -specs=on-host.specs, a program runs on the host with ROOT's files.
write_host_specs() {
	local search="--disable-new-dtags -rpath $1/lib:$1/lib/${CROSS_PREFIX%-}"

	printf '*link:\n+ %s\n' "%{!static:%{!static-pie:%{!shared:-I $1$loader} $search}}" \
		>libc/on-host.specs
}

# make_libc NAME
make_libc() {
	local home=$CACHE/$ARCH/libc/$1 release=$RELEASE prefix=$CROSS_PREFIX loader

	[[ $1 != *-newest ]] || release=$NEWEST prefix=$CACHE/$NEWEST/gcc-$ARCH/bin/$CROSS_PREFIX
	case $1 in
	glibc*) take_newest_glibc "$prefix" ;;
	musl*) unpack_musl "$release" ;;
	uclibc*) build_uclibc "$release" ;;
	esac
	[[ $1 = glibc* ]] || point_compilers "$prefix" "$home"
	write_host_specs "$home/root"
	publish libc "$home"
	[[ $1 = glibc* ]] || add_cxx_runtime "$prefix" "$home"
	find "$home/root" -type f -exec llvm-objcopy --strip-sections {} \;
}

# provide_libc NAME
provide_libc() {
	[[ " $LIBCS " = *" $1 "* ]] || usage_error "there is no C library '$1': choose one of $LIBCS"
	[ -n "${DEBIAN_ARCH-}" ] || usage_error "$ARCH has only its own glibc"
	need_packages patchelf llvm xz-utils
	[[ $1 != *-newest ]] || provide_newest_gcc
	step "$ARCH-libc-$1" make_libc "$1"
}

# libc_rootfs NAME FOLDER: Debian's static busybox, and glibc only if the tool needs it.
libc_rootfs() {
	if [ "$DEBIAN_ARCH" = "$(dpkg --print-architecture)" ]; then
		arch_rootfs "$2"
	else
		debian_unpack "$RELEASE/$DEBIAN_ARCH" "$2" busybox-static
		rm -r "${2:?}/usr/share"
	fi
	cp -a --remove-destination "$CACHE/$ARCH/libc/$1/root/." "$2"
}
