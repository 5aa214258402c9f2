# SPDX-License-Identifier: GPL-2.0

LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://COPYING;md5=b234ee4d69f5fce4486a80fdaf4a4263"

SRC_URI = "${SLEDTRACE_URI};destsuffix=source"
SRCREV = "${SLEDTRACE_REV}"
# Only Kirkstone needs SRCPV.
PV = "0.1.0+git${SRCPV}"
# Sources are unpacked in WORKDIR up to Scarthgap. From Whinlatter, S may not name that variable.
S = "${@d.getVar('UNPACKDIR') or d.getVar('WORKDIR')}/source"

COMPATIBLE_HOST = "(arm|aarch64)-.*-linux(-gnueabi|-musl|-musleabi)?$"
