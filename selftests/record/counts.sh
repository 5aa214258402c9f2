#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Four threads make 300,000 calls. Two start before the attach and two after.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

exact_counts() {
	program=bin/$1/counts
	shift
	trace_running "$program" "$@" &&
		expect_calls outer 100000 inner 200000 &&
		expect_returned outer inner &&
		expect_same_output "$program"
}

for flavour in $(flavours); do
	check "$flavour: every count is exact" exact_counts "$flavour" -f outer -f 'inn*'
done

# Only the transport is under test here, and system calls are slow in an emulator.
direct() {
	exact_counts "$(cat bin/usual)" -x main -x 'work*' --transport direct &&
		expect transport direct "$(field transport)"
}
case ${SLEDTRACE_TARGET-} in
*cortex-a9*) ;;
*) check "every count is exact with the direct transport" direct ;;
esac

path_is() {
	trace_running "$BIN/sleeper" && expect path "$1" "$(field attach) $(field transport)"
}
case ${SLEDTRACE_TARGET-} in
*--no-module* | host) check "ptrace is chosen" path_is "ptrace direct" ;;
arm* | x86_64*) check "the perf transport is chosen" path_is "module perf" ;;
nios2* | vendor-kernel) check "the direct transport is chosen" path_is "module direct" ;;
esac

tap_done
