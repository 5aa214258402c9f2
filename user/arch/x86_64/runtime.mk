# SPDX-License-Identifier: GPL-2.0
# One runtime serves every processor, and never touches a vector or floating-point register.
RUNTIME_CFLAGS := -march=x86-64 -mgeneral-regs-only -fcf-protection=none -fno-tree-vectorize
