#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A signal handler's backtrace is right at any instruction of a stub, a trampoline or a pad.
# QEMU delivers signals only between its blocks of code, so a board is sampled at fewer places.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

for program in bin/samples-*; do
	for option in --clock=auto --clock=syscall --entry-only; do
		OPTIONS="$option --no-wait"
		check "${program#*-} hooks, $option" sampled "$program"
		diag "interrupted at $(printed places) places"
	done
done
tap_done
