# SPDX-License-Identifier: GPL-2.0
# One runtime serves every core from ARMv8.0 on. It never touches a vector register, nor x18, where
# a signal handler may expect its shadow call stack.
RUNTIME_CFLAGS := -march=armv8-a -mcmodel=tiny -mgeneral-regs-only -ffixed-x18 \
	-mno-outline-atomics -mbranch-protection=none
