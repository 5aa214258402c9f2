#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# As samples.sh, with an unwinder that reads the same tables in a way of its own.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

[ -f bin/frames-host ] || skip_all "Debian has no other unwinders for this build"

# On ARM it searches the disk for debug files at each step.
case $(uname -m) in arm*) export FEW_SAMPLES=1 ;; esac

OPTIONS=--no-wait
for program in bin/nongnu-samples-*; do
	check "${program##*-} hooks" sampled "$program"
done
OPTIONS='--no-wait --clock=syscall'
check "hooks that ask the kernel for the time" sampled bin/nongnu-samples-nops
tap_done
