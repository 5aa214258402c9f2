#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A function that makes 2,000 tiny calls is shown with about its untraced time. That is checked only
# under --icount, where a time is a count of instructions. Elsewhere something must be taken out.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# In a run of a fifth of this, one busy tick of the kernel's timer can be a tenth of the time.
ROUNDS=200

# The best of three, since the kernel tidies up after the last recording during one of them.
untraced() {
	for _ in 1 2 3; do "$program" "$ROUNDS"; done | sort -n -k 2 | head -n 1
}

# measure FLAVOUR [OPTION]...
measure() {
	program=bin/$1/loop
	shift
	untraced >"$OUTPUT" &&
		"$SLEDTRACE" record -o "$TRACE" -f outer -f tiny "$@" -- "$program" "$ROUNDS" &&
		make_report && expect_calls outer "$ROUNDS" || return
	alone=$(printed elapsed) shown=$(field outer corrected_total_ns) measured=$(field outer total_ns)
	echo "$program $*: $alone ns untraced, $measured measured, $shown shown" >>"$TAP_TMP/figures"
}

within_a_tenth() {
	at_least "its time" $((alone * 9 / 10)) "$shown" &&
		at_most "its time" $((alone * 11 / 10)) "$shown"
}

# Such hooks take 200 times as long as the call, and the timer's interrupts during them remain.
within_1_percent_of_the_overhead() {
	at_least "its time" $((alone - measured / 100)) "$shown" &&
		at_most "its time" $((alone + measured / 100)) "$shown"
}

# corrected BOUND FLAVOUR [OPTION]...: in two recordings of three. Now and then the kernel has work of
# its own, as long as a run.
corrected() {
	bound=$1
	shift
	case ${SLEDTRACE_TARGET-} in
	*--icount*)
		passed=0
		for _ in 1 2 3; do
			measure "$@" || return
			"$bound" && passed=$((passed + 1))
			[ "$passed" -eq 2 ] && return
		done
		return 1
		;;
	# No hook takes less than a quarter of a nanosecond.
	*) measure "$@" && at_least "the correction" $((ROUNDS * 500)) $((measured - shown)) ;;
	esac
}

check "a sled" corrected within_a_tenth dynamic
check "moved instructions" corrected within_a_tenth plain
check "-pg" corrected within_a_tenth pg
check "the direct transport" corrected within_a_tenth dynamic --transport direct
check "calls that --depth leaves out" corrected within_a_tenth dynamic --depth 1
# Nios II counts CPU time in jiffies, which leaves an interrupted turn of the reader's in doubt.
case ${SLEDTRACE_TARGET-} in
nios2*) filtered=within_1_percent_of_the_overhead ;;
*) filtered=within_a_tenth ;;
esac
check "calls that --min-duration leaves out" corrected $filtered dynamic --min-duration 10us
check "with --off-cpu" corrected within_a_tenth dynamic --off-cpu
if has_module; then
	check "without the module" corrected within_a_tenth dynamic --attach ptrace
fi
ROUNDS=40
check "with values" corrected within_1_percent_of_the_overhead dynamic --args tiny@unsigned=unsigned
diag <"$TAP_TMP/figures"

tap_done
