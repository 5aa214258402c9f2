#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Processes that are followed behave as they do alone, however the recording ends.

# shellcheck source=selftests/follow/lib.sh
. ./lib.sh

check "signals, job control and wait statuses" works 50 signals
check "an ignored signal does not interrupt a read" works 10 ignores 0
check "nor one with a timeout" works 10 ignores 1000
check "ignored signals neither cut a write short nor put off a deadline" works 10 nagged
check "children that are killed at birth" works 10 stillborn

cancelled() {
	follow bin/canceller && grep 'cleaned up' "$OUTPUT"
}
if bin/canceller | grep -q 'cleaned up'; then
	check "a thread that is cancelled in a repaired call runs its cleanups" cancelled
else
	skip "a thread that is cancelled in a repaired call runs its cleanups" "it runs none alone"
fi

bereaved() {
	"$SLEDTRACE" record --follow -o "$TRACE" -- "$FAMILY" bereaved | grep 'counted yyyyy'
}

# A slow or busy machine may not look in time, and must then say so.
signalled() {
	"$SLEDTRACE" record --follow -o "$TRACE" -- "$FAMILY" bereaved 50 2>&1 |
		grep 'counted yyyyy\|may have put off a timeout'
}
if [ "$(uname -m)" = nios2 ] || ! grep -q se.exec_start /proc/self/sched; then
	skip "the time before a child's end counts towards a timeout" "this kernel does not show it"
else
	check "the time before a child's end counts towards a timeout" bereaved
	check "so does the time before any other ignored signal" signalled
fi

unseen() {
	"$SLEDTRACE" record --follow -o "$TRACE" -- "$FAMILY" unseen | grep 'counted y'
}
if [ "$(id -u)" = 0 ] && [ -e /proc/sys/kernel/perf_event_paranoid ]; then
	check "even if the tracer has had no time to look" unseen
else
	skip "even if the tracer has had no time to look" "it needs root and perf events"
fi

stopped() {
	follow "$FAMILY" stopped && [ "$(field stopped tracer_ns)" -gt 0 ] &&
		[ "$(field stopped tracer_ns)" -le "$(field stopped total_ns)" ]
}
check "the stop for a signal is shown as the tracer's time" stopped

lingering() {
	sed -n 's/^lingering //p' "$OUTPUT"
}

restored() {
	rm -f "$STOP"
	start_target "$FAMILY" linger "$STOP" && before=$(code_checksum "$target") &&
		start_recording --follow && go || return
	until [ "$(lingering | wc -l)" = 3 ]; do
		is_alive "$recorder" && sleep 0.1 || return
	done
	[ "$(code_checksum "$target")" != "$before" ] && stop_recording && expect_work 30
	result=$?
	for pid in $(lingering); do
		expect "code of $pid" "$before" "$(code_checksum "$pid")" &&
			expect "tracer of $pid" 0 "$(memory "$pid" TracerPid)" || result=1
	done
	: >"$STOP"
	finish_target && expect statuses 2 "$(grep -c '^status 0$' "$OUTPUT")" && return "$result"
}
check "a signal ends the recording, and restores every process" restored

# storm ENDING: that many recordings end at any moment, among forks and execs.
storm() {
	rm -f "$STOP"
	start_target "$FAMILY" storm "$STOP" && go || return
	result=0
	for round in $(seq "$(scaled 20 3)"); do
		start_recording --follow && sleep "0.$(scaled 0 '')$((round % 9 + 1))" && "$1" || result=1
		[ "$result" = 0 ] || break
	done
	: >"$STOP"
	finish_target && grep unharmed "$OUTPUT" && return "$result"
}
check "the tracer is killed" storm kill_recorder
check "the tracer is interrupted" storm stop_recording

# The kills fall anywhere in the attach, and in the passing on of ignored signals.
killed_among_writes() {
	rm -f "$STOP"
	start_target "$FAMILY" writer "$STOP" && go || return
	for round in $(seq "$(scaled 40 5)"); do
		"$SLEDTRACE" record --follow -p "$target" -o "$TRACE" 2>/dev/null &
		recorder=$!
		until [ "$(memory "$target" TracerPid)" != 0 ] || ! is_alive "$recorder"; do :; done
		for _ in $(seq "$((round * 20))"); do kill -WINCH "$target"; done
		kill_recorder
		is_alive "$target" || break
	done
	: >"$STOP"
	finish_target && grep unharmed "$OUTPUT"
}

# Rarely a signal still cuts one; Documentation/follow.rst has a window in which it can.
seldom_cut() {
	killed_among_writes || { diag "a write was cut short, so once more" && killed_among_writes; }
}
check "a killed tracer cuts no write short" seldom_cut

tracer_inside() {
	follow "$FAMILY" run "$@" && grep 'traced a child' "$OUTPUT" && expect_calls work 10 &&
		expect_untraced 'uses ptrace'
}
check "a program that uses ptrace is let go" tracer_inside bin/debugger
check "also if a library makes the call" tracer_inside bin/debugger-user

tracer_later() {
	follow "$FAMILY" run "$@" && grep 'traced a child' "$OUTPUT" && expect_calls work 10 &&
		said 'uses ptrace, for which a process is no longer followed' &&
		grep '"uncounted": true' "$REPORT"
}
check "or one that is loaded later" tracer_later bin/launcher bin/libdebugger.so
check "one that makes the call by its number gets the children that it asks for" \
	tracer_later bin/debugger-by-number
check "also if it otherwise never waits" with --no-wait tracer_later bin/debugger-by-number
check "also if it has no hooks" with '-f work' tracer_later bin/debugger-by-number
check "or loads its library with none" with '-f work' tracer_later bin/launcher bin/libdebugger.so

entry_point() {
	follow "$FAMILY" run bin/entry-user && grep 'the same entry' "$OUTPUT" &&
		expect "files with work()" 2 "$(grep -c '"name": "work"' "$REPORT")"
}
check "a library's constructor finds the program's own entry point" entry_point

# The first child fills the pipe. The recorder buffers for a pipe that lags by up to two seconds.
blocked() {
	mkfifo "$TAP_TMP/pipe" && start_target "$FAMILY" run /bin/sh -c \
		"$FAMILY leaf 200000; sleep 2.1; $FAMILY leaf 1000000; $FAMILY signals; echo through" ||
		return
	: >"$MESSAGES"
	"$SLEDTRACE" record --follow -p "$target" -o "$TAP_TMP/pipe" 2>>"$MESSAGES" &
	recorder=$!
	{
		wait_for 'tracing' "$MESSAGES" "$recorder" && go && wait_for '^through' "$OUTPUT" "$target"
		result=$?
		cat >"$TRACE"
	} <"$TAP_TMP/pipe"
	finish_target && finish_recording && [ "$result" = 0 ] && grep 'handled 40' "$OUTPUT" &&
		said 'runs untraced: the recorder was blocked' && grep '"uncounted": true' "$REPORT" &&
		[ "$(field lost)" -gt 0 ] && [ "$(field work calls)" -ge $((1000000 - $(field lost))) ]
}
check "a blocked output holds up neither children nor signals" blocked

tap_done
