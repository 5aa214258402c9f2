# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := host.py board.py
TEST_PROGS_EXTENDED := ../views/tracegen.py ../views/console.py
TEST_FILES := anywhere.py motord.c plugin.c

include ../lib.mk
