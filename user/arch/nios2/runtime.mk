# SPDX-License-Identifier: GPL-2.0
# One runtime serves every core. Where there is no multiplier, the kernel emulates "mul".
RUNTIME_CFLAGS := -march=r1 -mhw-mul -mno-hw-mulx -mno-hw-div -mgpopt=none -G0
