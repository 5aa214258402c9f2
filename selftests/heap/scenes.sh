#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Threads, processes, libraries, and stacks that make no sense.

# shellcheck source=selftests/heap/lib.sh
. ./lib.sh

case ${SLEDTRACE_TARGET:-host} in host*) ROUNDS=100000 ;; *) ROUNDS=3000 ;; esac

threads_trade() {
	scene_is_exact "threads $ROUNDS" "$@" && expect "unmatched frees" 0 "$(heap_field unmatched_frees)"
}

threads_end() {
	scene_is_exact endings && expect "unmatched frees" "$(printed old)" "$(heap_field unmatched_frees)"
}

two_processes() {
	start_target "$BIN/scenes" churn 10 && first=$target &&
		start_target "$BIN/scenes" churn 10 && start_recording --heap -p "$first" &&
		kill -USR1 "$first" && go && wait "$first" && finish_target && finish_recording &&
		grep "\"bytes\": 123, \"blocks\": 1, .*\"pid\": $first," "$REPORT" &&
		grep "\"bytes\": 123, \"blocks\": 1, .*\"pid\": $target," "$REPORT"
}

# cut_has_one_heap PID, of the trace of two_processes
cut_has_one_heap() {
	"$SLEDTRACE" cut -i "$TRACE" -p "$1" -o "$TRACE.cut" &&
		"$SLEDTRACE" report --leaks --json -i "$TRACE.cut" >"$REPORT" &&
		grep "\"bytes\": 123, \"blocks\": 1, .*\"pid\": $1," "$REPORT" &&
		! grep '"pid": ' "$REPORT" | grep -v "\"pid\": $1,"
}

cuts_heaps_apart() {
	two_processes && cut_has_one_heap "$first" && cut_has_one_heap "$target"
}

starts_command() {
	"$SLEDTRACE" record --heap -o "$TRACE" -- "$BIN/scenes" churn 100 >"$OUTPUT" 2>"$MESSAGES" &&
		make_report && leaks_as_printed
}

# With a stack kept for each allocation, the recorder would take 60 MB.
stays_small() {
	start_target "$BIN/scenes" churn $((4 * ROUNDS)) && start_recording --heap &&
		before=$(memory "$recorder" VmHWM) && go && finish_target || return
	peak=$(memory "$recorder" VmHWM 2>/dev/null)
	finish_recording && leaks_as_printed &&
		expect peak 1000123 "$(heap_field peak_bytes)" &&
		at_most "the size of the trace" 200000 "$(wc -c <"$TRACE")" &&
		at_most "the recorder's growth in KiB" 12000 $((${peak:-$before} - before))
}

step() {
	go && wait_for "^step $1" "$OUTPUT" "$target"
}

admits_losses() {
	start_target "$BIN/scenes" steps 20000 &&
		start_recording --heap --no-wait --buffer 64K --transport direct &&
		kill -STOP "$recorder" && step 1 && kill -CONT "$recorder" && stop_recording &&
		expect estimate true "$(heap_field estimate)" && at_least lost 1 "$(heap_field lost)" &&
		"$SLEDTRACE" report --leaks -i "$TRACE" | grep '^# bytes and blocks are estimates: .* lost' &&
		"$SLEDTRACE" export --format flamegraph -i "$TRACE" | grep -q 'drip: ~1000 bytes'
	set -- $?
	end_target
	return "$1"
}

records_step() {
	start_recording --heap && step "$1" && stop_recording &&
		expect bytes "${1}000" "$(heap_field bytes)"
}

leaves_no_tables() {
	start_target "$BIN/scenes" steps && records_step 1 && size=$(memory "$target" VmSize) &&
		start_recording --heap && step 2 && kill_recorder && step 3 &&
		records_step 4 && at_most "the process's size" $((size + 32)) "$(memory "$target" VmSize)"
	set -- $?
	end_target
	return "$1"
}

check "threads free and reuse each other's blocks" threads_trade
check "the same with the clock of the kernel, and small rings" threads_trade --clock syscall \
	--buffer 64K --transport direct
check "what the C library frees for a thread that ends is not counted" threads_end
check "corrupt and foreign stacks do no harm" scene_is_exact stacks
check "libraries come and go at one address" scene_is_exact "plugins $BIN/first.so $BIN/second.so"
check "a child has a heap of its own" scene_is_exact family --follow
check "two processes, which cut takes apart" cuts_heaps_apart
check "a command" starts_command
check_tool_memory "memory goes by the live blocks, and the peak is exact" stays_small
check "lost events make an estimate" admits_losses
check "the tables are taken back, also after a recorder was killed" leaves_no_tables
tap_done
