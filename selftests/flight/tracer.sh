#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Time that the tracer causes is shown as its own, and a call that hangs has its time.

# shellcheck source=selftests/flight/lib.sh
. ./lib.sh

export PLUGIN="$PWD/bin/libplugin.so"

shows() {
	"$SLEDTRACE" "$@" -i "$TRACE" >"$TAP_TMP/view" || return
	grep -E -- "$pattern" "$TAP_TMP/view" || { cat "$TAP_TMP/view" && false; }
}

# in_view PATTERN COMMAND...
in_view() {
	pattern=$1 && shift && shows "$@"
}

loads() {
	record load --allow-later -f load -f stall -f plugged "$@" && expect_calls load 1 stall 1 &&
		at_least "our time in load" 1 "$(field load tracer_ns)" &&
		at_most "the same" "$(field load total_ns)" "$(field load tracer_ns)" &&
		in_view 'waited .* for the tracer to look at libraries' replay &&
		in_view '^load;\[tracer\] [1-9]' export --format folded --raw
}

stalls_the_others() {
	loads --attach "$@" && at_least "our time in stall" 1 "$(field stall tracer_ns)" &&
		in_view 'waited .* for the tracer to let it run' replay
}

tells_a_trigger() {
	loads --trigger load:1ns && expect "our time" "$(field load tracer_ns)" "$(flight tracer_ns)" &&
		said 'of that was waiting for the tracer' && said 'a library was being hooked'
}

sleeps() {
	awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$target/status"
}

# The thread never sleeps, but for the stopped recorder.
reader_is_not_blocking() {
	attach toil --off-cpu --buffer 64K --transport direct --min-duration 1ms &&
		wait_for '^toiling' "$OUTPUT" "$target" && before=$(sleeps) && kill -STOP "$recorder" ||
		return
	while [ "$(sleeps)" -le "$before" ]; do sleep 0.02; done
	kill -CONT "$recorder" && stop_recording &&
		at_least "our time" 1 "$(field stall tracer_ns)" &&
		at_most blocked $(($(field stall tracer_ns) / 2)) "$(field stall blocked_ns)"
}

# lasted NS: the one call of stall is open, and every view gives it that long at least.
lasted() {
	expect open 1 "$(field stall open)" && at_least total "$1" "$(field stall total_ns)" &&
		at_least longest "$1" "$(field stall max_open_ns)" &&
		in_view '>~?[0-9.]+ (ms|s) .*#0 +stall' replay &&
		in_view '>~?[0-9.]+ (ms|s) .*stall +\(1 still open' report &&
		in_view '^stall [0-9]{8}' export --format folded
}

hangs_past_its_trigger() {
	attach hang --trigger stall:20ms "$@" && finish_recording && lasted 520000000 &&
		expect duration "$(flight duration_ns)" "$(field stall total_ns)" &&
		in_view 'stall had not returned after' info && in_view 'stall.*TOO SLOW' replay
}

hangs_blocked() {
	hangs_past_its_trigger --off-cpu || return
	said 'going on without' || {
		at_least waiting $(($(field stall total_ns) / 2)) "$(field stall waiting_ns)" &&
			at_most waiting "$(field stall total_ns)" "$(field stall waiting_ns)"
	}
}

# The scene says when it has hung for 50 ms.
start_hanging() {
	attach linger "$@" && wait_for '^lingering' "$OUTPUT" "$target"
}

hangs_at_the_end() {
	start_hanging "$@" && stop_recording && lasted "$NAP_NS"
}

# A snapshot is taken at a tick, which is also when the recorder looks for the threads.
hangs_until_killed() {
	start_hanging --flight 64K && kill -USR1 "$recorder" &&
		wait_for 'wrote .*\.1, ' "$MESSAGES" "$recorder" && end_target && finish_recording &&
		lasted "$NAP_NS" && mv "$TRACE.1" "$TRACE" && make_report && lasted "$NAP_NS"
}

dead_threads_do_not_hang() {
	record die && expect open 1 "$(field stall open)" && expect total 0 "$(field stall total_ns)"
}

check "the wait in dlopen is ours" loads
check "also under --min-duration" loads --min-duration 1ns
check "so is the time for which ptrace stops the other threads" stalls_the_others ptrace
check "in a flight recording too" stalls_the_others ptrace --flight 1M
check "and under --follow" stalls_the_others ptrace --follow
if [ -c /dev/sledtrace ]; then
	check "so are the module's pauses of all CPUs" stalls_the_others module
else
	skip "so are the module's pauses of all CPUs" "the module is not loaded"
fi
check "a slow call's message says how much of it is ours" tells_a_trigger
if record idle --off-cpu && ! grep -q 'going on without' "$MESSAGES"; then
	check "a wait for the reader is not called blocked" ending_target reader_is_not_blocking
else
	skip "a wait for the reader is not called blocked" "--off-cpu does not work here"
fi
check "a call that hangs past its trigger has that time" ending_target hangs_past_its_trigger
check "and --off-cpu calls it waiting" ending_target hangs_blocked
check "a call that is open at the end has its time" ending_target hangs_at_the_end
check "also under --follow" ending_target hangs_at_the_end --follow
check "or in a snapshot, or when its process is killed" ending_target hangs_until_killed
check "but not if its thread has ended in it" dead_threads_do_not_hang
tap_done
