# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds binutils, GCC, glibc and the tool's libraries for Nios II, from Debian's sources.

NIOS2_TARGET=nios2-linux-gnu
NIOS2_PREFIX=$CACHE/nios2/toolchain
NIOS2_SYSROOT=$NIOS2_PREFIX/sysroot

# Optimising the compiler further costs more than it saves on glibc and the kernel.
NIOS2_HOST_FLAGS='-O1 -fno-inline-functions-called-once -pipe'

# nios2_configure SOURCE OPTION...: configures in, and enters, a new folder.
nios2_configure() {
	local source=$PWD/$1

	shift
	mkdir build
	cd build || return
	"$source/configure" --disable-nls --disable-werror MAKEINFO=true "$@"
}

nios2_binutils() {
	debian_tarball binutils-source 'binutils-*.tar.xz' binutils --exclude='*/testsuite/*/*'
	nios2_configure binutils --target=$NIOS2_TARGET --prefix="$NIOS2_PREFIX" \
		--with-sysroot="$NIOS2_SYSROOT" --with-system-zlib --without-zstd \
		--without-debuginfod --disable-{gdb,gprofng,gold,sim,libctf,plugins} \
		--disable-dependency-tracking CFLAGS='-O0 -pipe'
	make -j"$JOBS" MAKEINFO=true all-{binutils,gas,ld,gprof}
	make MAKEINFO=true install-{binutils,gas,ld,gprof}
}

# nios2_configure_gcc OPTION...
nios2_configure_gcc() {
	debian_tarball gcc-12-source 'gcc-12*.tar.xz' gcc --exclude='*/gcc/testsuite/[!s]*' \
		--exclude='*/'{libgo,libphobos,libgfortran,libstdc++-v3,libsanitizer,libada}
	mkdir -p "$NIOS2_SYSROOT/usr/include"
	nios2_configure gcc --target=$NIOS2_TARGET --prefix="$NIOS2_PREFIX" \
		--with-sysroot="$NIOS2_SYSROOT" --enable-languages=c --with-glibc-version=2.36 \
		--with-system-zlib --without-{isl,zstd} --enable-checking=no \
		--disable-{multilib,lto,plugin,analyzer,gcov,bootstrap,libcc1} \
		--disable-lib{atomic,gomp,quadmath,ssp,vtv} \
		CFLAGS_FOR_BUILD=-O0 CXXFLAGS_FOR_BUILD=-O0 CFLAGS_FOR_TARGET=-O2 "$@"
}

# One stage is enough for C: libgcc needs to know glibc's version, but none of its files.
nios2_gcc() {
	nios2_configure_gcc --without-headers --with-newlib --disable-{shared,threads} \
		CFLAGS="$NIOS2_HOST_FLAGS" CXXFLAGS="$NIOS2_HOST_FLAGS"
	make -j"$JOBS" MAKEINFO=true configure-gcc
	# Debian strips the manuals, and this stamp's rule compares two of them.
	sed -i 's/^s-tm-texi:.*/s-tm-texi:\n\ttouch $@\nunused-tm-texi:/' gcc/Makefile
	make -j"$JOBS" MAKEINFO=true all-gcc all-target-libgcc
	make MAKEINFO=true install-gcc install-target-libgcc
}

nios2_kernel_headers() {
	make -C "$LINUX_SOURCE" O="$PWD" ARCH=nios2 -j"$JOBS" headers
	find usr/include -name '*.h' -printf '%P\n' |
		cpio -pdu -D usr/include "$NIOS2_SYSROOT/usr/include"
}

nios2_glibc() {
	debian_tarball glibc-source 'glibc-*.tar.xz' glibc
	# Character-set modules and locales are a third of the build, and the board uses neither.
	sed -i -E '/^all-subdirs =/,/^$/s/\b(iconvdata|localedata|timezone|po|manual)\b//g' \
		glibc/Makeconfig
	nios2_configure glibc --host=$NIOS2_TARGET --prefix=/usr \
		--with-headers="$NIOS2_SYSROOT/usr/include" --enable-kernel=4.4 \
		--disable-{nscd,build-nscd,crypt,timezone-tools,profile} --without-{selinux,gd} \
		CFLAGS='-O2 -pipe' CXX=false
	make -j"$JOBS" CXX=
	make -j"$JOBS" CXX= DESTDIR="$NIOS2_SYSROOT" install
}

# GCC was built without the C library's headers, so its limits.h does not chain to the real one.
nios2_limits() {
	local header

	header=$($NIOS2_TARGET-gcc -print-file-name=include-fixed/limits.h)
	grep -q include_next "$header" ||
		sed -i '1i #ifndef _GCC_LIMITS_H_\n#define _GCC_LIMITS_H_\n#include_next <limits.h>\n#endif' \
			"$header"
}

# In a dynamic program, pthread_exit() and cancellation load the unwinder from libgcc_s. It needs
# glibc, but of a second GCC only some generated headers: the first can compile it.
nios2_libgcc() {
	local source=$PWD/gcc/libgcc

	nios2_configure_gcc --enable-{shared,threads} CFLAGS=-O0 CXXFLAGS=-O0
	make -j"$JOBS" MAKEINFO=true configure-gcc all-build-libiberty
	make -j"$JOBS" -C gcc --assume-old={specs,xgcc} libgcc.mvars \
		{tconfig,tm,options,insn-constants,insn-modes,version}.h
	mkdir -p $NIOS2_TARGET/libgcc gcc/include
	cd $NIOS2_TARGET/libgcc || return
	# libgcc asks the compiler for the thread model, and the first one was built without any.
	sed -i 's/^target_thread_file=.*/target_thread_file=posix/' "$source/configure"
	"$source/configure" --host=$NIOS2_TARGET --build="$(gcc -dumpmachine)" --enable-shared \
		--with-target-subdir=$NIOS2_TARGET --disable-gcov CFLAGS=-O2
	make -j"$JOBS" libgcc_s.so
	install libgcc_s.so.1 "$NIOS2_SYSROOT/lib"
}

nios2_zlib() {
	debian_source zlib
	cd zlib || return
	CHOST=$NIOS2_TARGET CFLAGS=-O2 ./configure --static --prefix=/usr
	make -j"$JOBS" libz.a
	install -m 644 zlib.h zconf.h "$NIOS2_SYSROOT/usr/include"
	install -m 644 libz.a "$NIOS2_SYSROOT/usr/lib"
}

nios2_libiberty() {
	debian_source libiberty
	nios2_configure libiberty/libiberty --host=$NIOS2_TARGET CFLAGS=-O2
	make -j"$JOBS"
	install -D -m 644 -t "$NIOS2_SYSROOT/usr/include/libiberty" ../libiberty/include/*.h
	install -m 644 libiberty.a "$NIOS2_SYSROOT/usr/lib"
}

nios2_zstd() {
	debian_source libzstd
	make -j"$JOBS" -C libzstd/lib libzstd.a CC=$NIOS2_TARGET-gcc AR=$NIOS2_TARGET-ar \
		ZSTD_LEGACY_SUPPORT=0 ZSTD_LIB_DICTBUILDER=0 CFLAGS='-Os -ffunction-sections'
	install -m 644 libzstd/lib/{zstd,zstd_errors}.h "$NIOS2_SYSROOT/usr/include"
	install -m 644 libzstd/lib/libzstd.a "$NIOS2_SYSROOT/usr/lib"
}

# Of libdw only the reader, and the two objects outside it that reading DIEs and lines needs.
nios2_elfutils() {
	local link=dwelf_dwarf_gnu_debugaltlink.o close=eblclosebackend.o

	debian_source elfutils
	nios2_configure elfutils --host=$NIOS2_TARGET --disable-{debuginfod,libdebuginfod,demangler} \
		--without-{bzlib,lzma,zstd} CFLAGS='-O2 -Wno-error'
	make -j"$JOBS" -C lib
	make -j"$JOBS" -C libelf libelf.a
	make -C libdwelf $link
	make -C libebl $close
	make -j"$JOBS" -C libdw libdw.a libdw_a_DEPENDENCIES= \
		libdw_a_LIBADD="../libdwelf/$link ../libebl/$close"
	install -m 644 ../elfutils/{libelf/{libelf,gelf}.h,libdw/dwarf.h} "$NIOS2_SYSROOT/usr/include"
	install -D -m 644 -t "$NIOS2_SYSROOT/usr/include/elfutils" ../elfutils/libdw/libdw.h version.h
	install -m 644 libelf/libelf.a libdw/libdw.a "$NIOS2_SYSROOT/usr/lib"
}

nios2_dwelf_header() {
	debian_source elfutils
	install -m 644 elfutils/libdwelf/libdwelf.h "$NIOS2_SYSROOT/usr/include/elfutils"
}

nios2_toolchain() {
	local part

	need_packages g++ bison flex gawk m4 python3 cpio dpkg-dev xz-utils zlib1g-dev \
		libgmp-dev libmpfr-dev libmpc-dev
	PATH=$NIOS2_PREFIX/bin:$PATH
	step nios2-binutils nios2_binutils
	step nios2-gcc nios2_gcc
	provide_linux_source
	for part in kernel_headers glibc limits libgcc zlib libiberty elfutils dwelf_header zstd; do
		step "nios2-${part/_/-}" "nios2_$part"
	done
}
