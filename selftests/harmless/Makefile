# SPDX-License-Identifier: GPL-2.0
PROGRAMS := children coroutines crowd interrupts leaps sandboxes state

TEST_PROGS := usual.sh sleds.sh
TEST_PROGS_EXTENDED := cases.sh

include ../record/kinds.mk
