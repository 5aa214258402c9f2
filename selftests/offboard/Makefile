# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := traces.sh demo.sh
TEST_FILES := profiled.c

include ../lib.mk
