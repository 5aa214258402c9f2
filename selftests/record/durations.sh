#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A 50 ms sleep is reported as the program itself measures it, on each clock.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# The shortest of several: a stall between the program's clock and ours is not our error.
within_5_percent() {
	trace_running "$BIN/sleeper" "$@" && expect_calls nap 5 || return
	ours=$(field nap min_ns) theirs=$(printed shortest)
	echo "reported $ours ns, measured $theirs ns"
	[ "$ours" -ge 50000000 ] && [ "$ours" -ge $((theirs * 95 / 100)) ] &&
		[ "$ours" -le $((theirs * 105 / 100)) ]
}

clock_is() {
	"$SLEDTRACE" info -i "$TRACE" | grep "^clock  *$1"
}

check "the default clock is within 5%" within_5_percent
case ${SLEDTRACE_TARGET-} in
*noclock* | *cortex-a9*--no-module*) check "it is the system call" clock_is clock_gettime ;;
*cortex-a9*) check "it is the kernel's timer" clock_is "SP804 timer" ;;
*imx6*) check "it is the kernel's timer" clock_is "i.MX GPT" ;;
nios2*) check "it is the patched kernel's timer" clock_is "interval timer" ;;
arm*) check "it is the generic timer" clock_is "generic timer" ;;
esac

check "the system call's clock is within 5%" within_5_percent --clock syscall
check "info names that clock" clock_is clock_gettime

has_overhead() {
	"$SLEDTRACE" info -i "$TRACE" | grep -E '^overhead +[1-9][0-9.]* [nu]s per call'
}
check "info gives the measured overhead" has_overhead

tap_done
