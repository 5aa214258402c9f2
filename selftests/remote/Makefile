# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := host.py fuzz.py board.py arm64.py
TEST_PROGS_EXTENDED := ../views/tracegen.py ../views/console.py
TEST_GEN_FILES := sledtrace-sanitized
TEST_FILES := anywhere.py motord.c plugin.c

include ../lib.mk
