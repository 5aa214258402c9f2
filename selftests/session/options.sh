#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The options of a recording work together, on every process.

# shellcheck source=selftests/session/lib.sh
. ./lib.sh

# The reader may come to either new worker first.
trigger() {
	begin --follow -p "$target" --trigger nap:10ms --min-duration 5s && step HUP && step USR1 &&
		finish_recording &&
		printed worker | tail -n 2 |
		grep -x "$(sed -n 's/.*nap took .* in thread \([0-9]*\);.*/\1/p' "$MESSAGES")" &&
		expect_calls work 0 && at_least naps 1 "$(field nap calls)"
}
check "a trigger fires in a new child, whatever --min-duration is" pool trigger

snapshots() {
	begin -p "$target,$first,$second" --flight 1M && step USR1 && kill -USR1 "$recorder" &&
		await_message 'wrote .*\.1,' && kill -ABRT "$second" && await_message 'wrote .*\.2,' &&
		step USR1 && stop_recording && expect_calls work 3020 &&
		lists ': 1001 calls$' 2 "$TRACE.1" &&
		lists ': 1001 calls; killed by signal 6' 1 "$TRACE.2" &&
		grep "written when process $second crashed" "$INFO"
}
check "a signal and a crash each write a file, and the recording goes on" pool snapshots

# accounts_for CALLS
accounts_for() {
	expect "kept and forgotten calls" "$1" $(($(field calls) + $(forgotten)))
}

churn() {
	begin --follow -p "$target" --flight 64K -f work && step USR2 && step USR1 && end_pool &&
		accounts_for 2610 && lists ': 1000 calls' 2 &&
		at_least "calls of the latest children" 2110 "$(field calls)"
}
check "old children are forgotten, and do not crowd out the living" pool churn

churn_off_cpu() {
	begin --follow -p "$target" --flight 64K --off-cpu -f work && step USR2 && end_pool &&
		accounts_for 600 && at_least "calls of the latest children" 100 "$(field calls)"
}
check "nor do their switches crowd out their calls" pool churn_off_cpu

small_file() {
	begin -p "$target,$first,$second" --flight 1M --max-size 16K && step USR1 && step USR1 &&
		stop_recording && accounts_for 4024 && at_most size 16384 "$(wc -c <"$TRACE")" &&
		at_least "kept calls" 500 "$(field calls)" && expect ending interrupted "$(field end)" &&
		at_least "the last naps" 2 "$(field nap returned)"
}
check "--max-size keeps the latest of a flight recording" pool small_file

full_file() {
	begin -p "$target,$first,$second" --max-size 16K && step USR1 && finish_recording &&
		expect ending max_size "$(field end)" && at_most size 16384 "$(wc -c <"$TRACE")"
}
check "and ends any other" pool full_file

selection() {
	begin --follow -p "$target" --thread "$second" --args work@int=int && step USR1 && end_pool &&
		expect_calls work 1000 && lists 'nothing to hook' 2 &&
		"$SLEDTRACE" replay -i "$TRACE" | grep 'work(999).* 999000'
}
check "--thread and --args" pool selection

# Returns 4 if that source is missing.
off_cpu() {
	begin --follow -p "$target" "--off-cpu=$1" || return
	has_off_cpu || { stop_recording && return 4; }
	step USR1 && step HUP && step USR1 && end_pool && is_exact 4220 && naps_blocked 4
}

# Both masters have the same IDs in their own namespaces, and only one of them has a worker nap.
namespaces() {
	# A child may be slow to truncate what the last round has left there.
	rm -f "$TAP_TMP/a" "$TAP_TMP/b"
	unshare -pf --kill-child "$POOL" 1 >"$TAP_TMP/a" &
	a=$!
	unshare -pf --kill-child "$POOL" 1 >"$TAP_TMP/b" &
	b=$!
	wait_for ready "$TAP_TMP/a" "$a" && wait_for ready "$TAP_TMP/b" "$b" &&
		begin -p "$NAME" "--off-cpu=$1" && kill -USR1 "$(cut -d' ' -f1 "/proc/$a/task/$a/children")" &&
		wait_for step "$TAP_TMP/a" "$a" && stop_recording && expect_calls work 1010 &&
		naps_blocked 1 && at_least "work running" 1 "$(field work running_ns)"
	set -- $?
	kill -KILL "$a" "$b"
	wait "$a" "$b" 2>/dev/null
	return "$1"
}

for source in bpf perf; do
	pool off_cpu $source >"$TAP_TMP/log" 2>&1
	case $? in
	0) pass "--off-cpu=$source" ;;
	4) skip "--off-cpu=$source" "this kernel or user has no such source" && continue ;;
	*) fail "--off-cpu=$source" "$(cat "$TAP_TMP/log")" ;;
	esac
	if unshare -pf true 2>/dev/null && [ -e "/proc/$$/task/$$/children" ]; then
		check "--off-cpu=$source, in two PID namespaces" namespaces $source
	else
		skip "--off-cpu=$source, in two PID namespaces" "none can be made"
	fi
done

uprobes() {
	begin -p "$target,$first,$second" --method uprobe -f work && step USR1 && stop_recording &&
		is_exact 2010 && lists ': 1000 calls' 2
}
if "$SLEDTRACE" doctor | grep -q 'they serve the functions'; then
	check "uprobes" pool uprobes
else
	skip "uprobes" "this kernel or user has none"
fi

tap_done
