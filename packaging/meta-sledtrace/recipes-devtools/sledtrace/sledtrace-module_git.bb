# SPDX-License-Identifier: GPL-2.0
SUMMARY = "Kernel module of the sledtrace function tracer"

require sledtrace.inc

inherit module

# Straight to kbuild: the project's Makefile gives O= another meaning.
EXTRA_OEMAKE += "-C ${STAGING_KERNEL_DIR} M=${S}"
MAKE_TARGETS = "modules"
