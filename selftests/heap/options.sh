#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The views of a heap, and --heap with other options.

# shellcheck source=selftests/heap/lib.sh
. ./lib.sh

PAGE=$TAP_TMP/page

shows() {
	pattern=$1
	shift
	"$SLEDTRACE" "$@" -i "$TRACE" >"$PAGE" && grep -Eq -- "$pattern" "$PAGE" || ! cat "$PAGE"
}

is_greatest_first() {
	sed -n 's/^ *{"bytes": \([0-9]*\), .*"stack".*/\1/p' "$REPORT" | sort -c -n -r
}

# The recorder writes what it has ten times a second.
has_written() {
	for _ in $(seq 600); do
		make_report 2>/dev/null && [ "$(heap_field bytes)" = "$1" ] && return
		sleep 0.1
	done
	return 1
}

grows_in_steps() {
	start_target "$BIN/scenes" steps && start_recording --heap && go && has_written 1000 &&
		expect "a trace with no end is an estimate" true "$(heap_field estimate)" &&
		go && has_written 3000 && stop_recording
	set -- $?
	end_target
	[ "$1" = 0 ] && cat "$REPORT" && grep '"ns": [0-9]*, "bytes": 1000, "blocks": 1' "$REPORT" &&
		grep '"ns": [0-9]*, "bytes": 3000, "blocks": 2' "$REPORT"
}

window_has_later_block() {
	first=$(sed -n '/"ns": .*"bytes": 1000,/{s/.*"ns": \([0-9]*\),.*/\1/; p; q}' "$REPORT")
	window=$((first + 1000000))ns+1000
	make_report --time "$window" && expect bytes 2000 "$(heap_field bytes)" &&
		"$SLEDTRACE" cut -i "$TRACE" --time "$window" -o "$TRACE.cut" && mv "$TRACE.cut" "$TRACE" &&
		make_report && expect "bytes of the cut" 2000 "$(heap_field bytes)"
}

refuses_plain_trace() {
	trace_running "$BIN/leaks" -f family
	fails_with "record it with --heap" "$SLEDTRACE" report --leaks -i "$TRACE"
}

check "a recording" leaks_are_exact "$BIN/leaks"
check "the greatest leak comes first" is_greatest_first
check "the table" shows '^ +2001040 +10  [.1-9]{10}  by_realloc$' report --leaks
check "a stack that is cut short is marked" shows '^ +\[cut short\]$' report --leaks
check "the report of calls points to --leaks" shows "report --leaks" report
check "folded stacks have bytes" shows ';main;family;by_calloc 1020$' export --format folded --leaks
check "so has the flame graph, if there are no calls" \
	shows '<title>by_calloc: 1020 bytes \([0-9.]+%\), 10 blocks<' export --format flamegraph
check "a dry run lists the allocators" sh -c \
	"'$SLEDTRACE' record --heap --dry-run -- '$BIN/leaks' | grep -w posix_memalign"
check "growth over time" grows_in_steps
check "--time and cut choose blocks by when they were allocated" window_has_later_block
check "with --flight" leaks_are_exact "$BIN/leaks" --flight 64K -f 'by_*'
check "with --min-duration and --compress" leaks_are_exact "$BIN/leaks" --min-duration 1ms \
	--compress -f 'by_*'
check "with --beneath, --depth and --args" leaks_are_exact "$BIN/leaks" -f 'by_*' -f malloc \
	--beneath by_malloc --depth 2 --args malloc@ulong=ptr
check "with --attach ptrace" leaks_are_exact "$BIN/leaks" --attach ptrace
check "--entry-only is refused" fails_with "leave out --entry-only" \
	"$SLEDTRACE" record --heap --entry-only -o "$TRACE" -- "$BIN/leaks"
check "--leaks needs a heap" refuses_plain_trace
tap_done
