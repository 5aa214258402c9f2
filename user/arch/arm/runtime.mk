# SPDX-License-Identifier: GPL-2.0
# One runtime serves every board from ARMv6 on, and never touches a floating-point register.
RUNTIME_CFLAGS := -marm -march=armv6j -mcpu=arm1136j-s -mfloat-abi=soft
