#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --flight and --trigger. Rings are large enough for all of a scene, so that load loses nothing.

# shellcheck source=selftests/flight/lib.sh
. ./lib.sh

keeps_the_latest() {
	record 'outer 20000' --flight 64K --buffer 1M "$@" && accounts_for 40003 &&
		expect cause target_gone "$(flight cause)" &&
		at_most size 80000 "$(wc -c <"$TRACE")" && at_least kept 2000 "$(field work calls)" &&
		expect_calls outer 1 busy 1 nap 0 && expect_returned outer busy work leaf &&
		at_least "what came before busy" "$NAP_NS" \
			$(($(field outer total_ns) - $(field busy total_ns)))
}

is_compressed() {
	record 'outer 20000' --flight 1M --buffer 1M --compress && expect_calls work 20000 leaf 20000 &&
		at_most size 120000 "$(wc -c <"$TRACE")"
}

keeps_all_that_fits() {
	record 'outer 1000' --flight 1M && expect forgotten 0 "$(flight forgotten)" &&
		expect_calls outer 1 nap 1 work 1000 leaf 1000
}

spares_the_quiet() {
	record 'quiet 20000' --flight 64K --buffer 1M && accounts_for 40002 && expect_calls nap 1 &&
		at_least forgotten 30000 "$(flight forgotten)" &&
		at_least nap "$NAP_NS" "$(field nap total_ns)"
}

ends_with_the_slow_call() {
	attach 'slow 20000' --flight 64K --buffer 1M --trigger 'leaf:1h' --trigger 'sta?l:20ms' \
		--trigger stall:1h "$@" && finish_recording && is_alive "$target" &&
		said "stall .* in thread $target.*; its limit is 20.000 ms" &&
		expect cause slow_call "$(flight cause)" && expect function stall "$(flight function)" &&
		expect_calls stall 1 nap 1 || return
	# On a loaded machine, the call may have been given up on.
	said 'had not returned' || { expect_calls after 0 && accounts_for 40003 &&
		expect duration "$(field stall max_ns)" "$(flight duration_ns)" &&
		said "$("$SLEDTRACE" info -i "$TRACE" | grep -o 'stall took .* in thread' || echo none!)"; }
}

notices_a_hang() {
	attach hang --trigger stall:20ms "$@" && finish_recording && said 'stall had not returned .* was blocked' &&
		expect_calls stall 1 && expect returns 0 "$(field stall returned)"
}

ignores_the_dead() {
	record die --trigger stall:400ms && expect cause target_gone "$(flight cause)" &&
		expect_calls stall 1
}

shows_a_crash() {
	record 'crash 20000' --flight 64K --buffer 1M && said 'killed by signal 11' &&
		accounts_for 40003 && expect_calls stall 1 crash 1 &&
		expect returns 0 "$(field crash returned)"
}

# A parent that does not wait leaves the zombie, which every kernel lets us ask.
tells_the_signal_of_a_stranger() {
	: >"$OUTPUT"
	WAIT_FOR_GO=1 sh -c '"$0" crash & echo "pid $!"; exec sleep 300' "$SCENES" >>"$OUTPUT" &
	parent=$!
	wait_for '^ready' "$OUTPUT" "$parent" && wait_for '^pid' "$OUTPUT" "$parent" &&
		target=$(printed pid) && start_recording --flight 64K && go && finish_recording &&
		said 'killed by signal 11' && expect status 11 "$(field end_status)"
	set -- $?
	kill "$parent"
	return "$1"
}

# snapshot ROUND
snapshot() {
	wait_for "^round $1" "$OUTPUT" "$target" && kill -USR1 "$recorder" &&
		wait_for "wrote .*\.$1, " "$MESSAGES" "$recorder" &&
		"$SLEDTRACE" report --json -i "$TRACE.$1" >"$REPORT" &&
		expect cause signal "$(flight cause)" && accounts_for $((10001 * $1))
}

writes_on_a_signal() {
	echo earlier >"$TRACE"
	attach 'rounds 5000' --flight 64K --buffer 1M && snapshot 1 && go && snapshot 2 &&
		expect "the output so far" earlier "$(cat "$TRACE")" && stop_recording &&
		expect cause ended "$(flight cause)" && accounts_for 20002
}

outlives_the_signal() {
	attach 'rounds 5000' --buffer 1M && wait_for '^round 1' "$OUTPUT" "$target" &&
		kill -USR1 "$recorder" && wait_for 'SIGUSR1 is ignored' "$MESSAGES" "$recorder" &&
		go && wait_for '^round 2' "$OUTPUT" "$target" && stop_recording &&
		expect calls 20002 "$(field calls)"
}

stays_the_same_size() {
	attach "churn $1" --flight 64K --buffer 64K --transport direct &&
		wait_for '^round 1' "$OUTPUT" "$target" || return
	before=$(resident_kib "$recorder")
	for round in 2 3 4; do
		go && wait_for "^round $round" "$OUTPUT" "$target" || return
	done
	at_most KiB $((before + 48)) "$(resident_kib "$recorder")" && stop_recording &&
		accounts_for $((4 * 202 * $1))
}

pipes() {
	"$SLEDTRACE" record --flight 64K --buffer 1M -o - -- "$SCENES" outer 20000 | cat >"$TRACE" &&
		make_report && accounts_for 40003
}

check "the latest calls are kept, and those still open have their true entries" keeps_the_latest
check "the same with the system call's clock" keeps_the_latest --clock syscall --transport direct
check "nothing is forgotten while there is room" keeps_all_that_fits
check "a flight recording can be compressed" is_compressed
check "a quiet thread's call survives beside a busy thread" spares_the_quiet
check "a slow call ends the recording, and the file" ending_target ends_with_the_slow_call
check "a call that never returns is noticed" ending_target notices_a_hang
check "also under --min-duration" ending_target notices_a_hang --min-duration 10ms
check "the open call of a dead thread is not slow" ignores_the_dead
check "a crash leaves its open calls" shows_a_crash
check "the signal is named for a process that we did not start" tells_the_signal_of_a_stranger
check "SIGUSR1 writes numbered files, and nothing else is written" ending_target writes_on_a_signal
check "a plain recording outlives SIGUSR1" ending_target outlives_the_signal
check_tool_memory "memory does not grow as threads come and go" ending_target stays_the_same_size \
	"$([ "${SLEDTRACE_TARGET:-host}" = host ] && echo 2000 || echo 50)"
check "the file can go to standard output" pipes
tap_done
