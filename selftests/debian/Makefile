# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := programs.py
TEST_PROGS_EXTENDED := ../elf/common.py
TEST_FILES := work

include ../lib.mk
