# SPDX-License-Identifier: GPL-2.0
SUMMARY = "Function tracer for embedded Linux"

require sledtrace.inc

# binutils is there for libiberty.
DEPENDS = "binutils elfutils zlib zstd"

inherit bash-completion

# The code that runs inside the traced process needs GCC.
TOOLCHAIN = "gcc"

PACKAGECONFIG ??= "${@bb.utils.contains('DISTRO_FEATURES', 'minidebuginfo', 'xz', '', d)}"
PACKAGECONFIG[bpf] = "BPF=1,BPF=0,bpftool-native clang-native libbpf"
PACKAGECONFIG[tui] = "NCURSES=1,NCURSES=0,ncurses,ncurses-terminfo-base"
PACKAGECONFIG[xz] = "LZMA=1,LZMA=0,xz"

EXTRA_OEMAKE = "PREFIX=${prefix} BINDIR=${bindir} MANDIR=${mandir} DWARF=1 STATIC=0"
EXTRA_OEMAKE += "LIBDIR=${libdir} INCLUDEDIR=${includedir}"
EXTRA_OEMAKE += "HOSTCC='${BUILD_CC}' HOSTCFLAGS='${BUILD_CFLAGS}' HOSTLDFLAGS='${BUILD_LDFLAGS}'"
EXTRA_OEMAKE += "CROSS_COMPILE_COMPAT= ${PACKAGECONFIG_CONFARGS}"

do_compile() {
	oe_runmake tool library manual
}

do_install() {
	oe_runmake DESTDIR=${D} install
}

RRECOMMENDS:${PN} = "sledtrace-module"
