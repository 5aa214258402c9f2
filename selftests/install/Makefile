# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := help.sh library.sh packages.sh recipes.sh
TEST_PROGS_EXTENDED := complete.sh installed.sh
TEST_GEN_FILES := ticks
TEST_FILES := buildroot.mk openwrt.mk ticks.c

include ../lib.mk

$(OUTPUT)/ticks: CFLAGS := -O0
