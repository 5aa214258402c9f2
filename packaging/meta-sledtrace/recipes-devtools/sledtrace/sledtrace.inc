# SPDX-License-Identifier: GPL-2.0
#
# BitBake itself has not run these recipes: only their commands have been, with Debian's compiler.
# See Documentation/installing.rst.

LICENSE = "GPL-2.0-only"
LIC_FILES_CHKSUM = "file://COPYING;md5=b234ee4d69f5fce4486a80fdaf4a4263"

SRC_URI = "${SLEDTRACE_URI}"
SRCREV = "${SLEDTRACE_REV}"
PV = "0.1.0+git"
S = "${WORKDIR}/git"

COMPATIBLE_HOST = "(arm|aarch64)-.*-linux(-gnueabi)?$"
