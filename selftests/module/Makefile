# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := ioctls
TEST_GEN_FILES := sleds
TEST_PROGS := version.sh
TEST_GEN_MODULES := other_abi.ko

include ../lib.mk
