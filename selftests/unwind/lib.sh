# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Runs programs/scenario.h's programs alone and traced. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

LD_LIBRARY_PATH=$PWD/bin
GMON_OUT_PREFIX=$TAP_TMP/gmon
export LD_LIBRARY_PATH GMON_OUT_PREFIX

# as_alone PROGRAM SCENARIO...: the traced run has printed what this one does.
as_alone() {
	"$@" </dev/null >"$TAP_TMP/alone" && [ -s "$OUTPUT" ] && diff "$TAP_TMP/alone" "$OUTPUT"
}

has_uprobes() {
	"$SLEDTRACE" doctor 2>&1 | grep -q '^uprobes *yes'
}

# The functions to trace. A stripped program has no names to choose by.
set_filter() {
	case $1 in */stripped/* | *-stripped | */unreachable) FILTER=-xnothing ;; *) FILTER='-ft_*' ;; esac
}

# record_whole PROGRAM SCENARIO...: records it from its start to any end, with $OPTIONS.
record_whole() {
	set_filter "$1"
	# shellcheck disable=SC2086 # several words, or none
	"$SLEDTRACE" record -o "$TRACE" "$FILTER" ${OPTIONS-} -- "$@" >"$OUTPUT" 2>"$MESSAGES"
	set -- $?
	cat "$MESSAGES"
	expect "the status of record" 0 "$1" && make_report
}

# expect_end 'HOW STATUS': of the program, as the trace has it.
expect_end() {
	expect "the program's end" "$1" "$(field end) $(field end_status)"
}

# launch PROGRAM SCENARIO...: the same. It must be recorded with exits, and end well.
launch() {
	record_whole "$@" && expect_end 'target_exited 0' &&
		! grep 'only.*entries\|cannot be told of all stubs' "$MESSAGES"
}

# expect_unwound FUNCTION COUNT [FUNCTION COUNT]...: so many calls, and none has returned.
expect_unwound() {
	expect_calls "$@" || return
	while [ $# -gt 0 ]; do
		expect "unwound calls of $1" "$2" "$(field "$1" unwound)" || return
		shift 2
	done
}

# Each way of walking has got past several hooked calls.
has_frames() {
	cat "$OUTPUT" && grep -q '^_Unwind_Backtrace' "$OUTPUT" &&
		awk '/^(_Unwind_Backtrace|unw_step|backtrace)/ && NF < 8 { exit 1 }' "$OUTPUT"
}

# only_entries REASON PROGRAM SCENARIO...: a line says so, and so does the trace.
only_entries() {
	reason=$1 && shift
	record_whole "$@" && expect_end 'target_exited 0' && as_alone "$@" &&
		grep "only.* entries.*$reason" "$MESSAGES" && "$SLEDTRACE" info -i "$TRACE" | grep "$reason"
}

# sampled PROGRAM: one that samples.c has made.
sampled() {
	launch "$1" && cat "$OUTPUT" && expect "wrong backtraces" 0 "$(printed wrong)" &&
		[ "$(printed outer)" -ge 1 ] && [ "$(printed places)" -ge 5 ]
}

# start_paused PROGRAM SCENARIO...: sets $target, which then waits for resume.
start_paused() {
	rm -f "$TAP_TMP/input" && mkfifo "$TAP_TMP/input" && : >"$OUTPUT" || return
	set_filter "$1"
	"$@" <"$TAP_TMP/input" >>"$OUTPUT" 2>&1 &
	target=$!
	exec 3>"$TAP_TMP/input"
	wait_for '^@start' "$OUTPUT" "$target"
}

# resume [PLACE]: lets the target run, until it pauses at PLACE.
resume() {
	echo >&3
	[ $# -eq 0 ] || wait_for "^$1" "$OUTPUT" "$target"
}
