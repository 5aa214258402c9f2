#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A reader that does not read never hangs the target, and no loss is hidden.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# More than the perf rings and the thread rings hold.
ROUNDS=100000
MADE=$((4 * 3 * ROUNDS))

adds_up() {
	recorded=$(($(field outer calls) + $(field inner calls))) lost=$(field lost)
	echo "$recorded recorded, $lost lost"
	[ "$lost" -gt 0 ] && [ "$recorded" -gt 0 ] && expect calls "$1" $((recorded + lost))
}

# The target makes all its calls while the recorder is stopped.
record_unread() {
	start_target "$BIN/counts" "$ROUNDS" && start_recording -f outer -f inner "$@" || return
	kill -STOP "$recorder"
	go && finish_target
	status=$?
	kill -CONT "$recorder"
	finish_recording && [ "$status" -eq 0 ]
}

stopped_reader() {
	record_unread "$@" && adds_up "$MADE" && expect_same_output "$BIN/counts" "$ROUNDS"
}

waits_are() {
	test "$(field waits)" "$@"
}

check "recorded and lost calls add up" stopped_reader
check "the waits are shown" waits_are -gt 0
check "the user is warned" grep "warning: $(field lost) calls were lost" "$MESSAGES"
check "they add up with the direct transport" stopped_reader --transport direct
check "they add up with --no-wait" stopped_reader --transport direct --no-wait
check "and then nothing waits" waits_are -eq 0

# Whole rings of events are still on their way when the file is full.
backlog_at_the_limit() {
	record_unread --max-size 20K && expect ending max_size "$(field end)" && ! grep overwrote "$MESSAGES"
}
check "--max-size takes no backlog for damage" backlog_at_the_limit

# A ring's events come in one piece, which fits only once it is compressed.
calls_that_fit() {
	record_unread --transport direct --buffer 256K --max-size 128K "$@" >&2 &&
		[ "$(wc -c <"$TRACE")" -le 131072 ] && echo $(($(field outer calls) + $(field inner calls)))
}

compressed_to_the_limit() {
	plain=$(calls_that_fit) && compressed=$(calls_that_fit --compress) || return
	echo "$plain calls fit, and $compressed if they are compressed"
	[ "$compressed" -gt $((plain * 6 / 5)) ]
}
check "--max-size counts compressed bytes" compressed_to_the_limit

# Nothing reads the pipe until the target has made all its calls, which the rings cannot hold.
stalled_output() {
	mkfifo "$TAP_TMP/pipe" "$TAP_TMP/cue" || return
	{ read -r _ <"$TAP_TMP/cue" && cat >"$TRACE"; } <"$TAP_TMP/pipe" &
	reader=$! file=$TRACE TRACE=$TAP_TMP/pipe
	start_target "$BIN/counts" 6000 &&
		start_recording -f outer -f inner --transport direct --buffer 64K &&
		go && finish_target
	TRACE=$file
	echo >"$TAP_TMP/cue"
	wait "$reader" && finish_recording && expect calls "72000 0" "$(field calls) $(field lost)"
}
check "an output that stalls loses nothing" stalled_output

resumed_reader() {
	start_target "$BIN/busy" && start_recording --transport direct -f outer -f inner || return
	go
	for _ in 1 2 3; do
		kill -STOP "$recorder" && sleep 1 && kill -CONT "$recorder" && sleep 0.3
	done
	kill -TERM "$target"
	finish_target && finish_recording && adds_up "$(printed calls)" && [ "$(field gaps)" -ge 3 ] &&
		expect "calls left open" 0 "$(field outer open)"
}
check "recording resumes after each gap, in step" resumed_reader

too_many_threads() {
	trace_running "$BIN/counts" -f outer -f inner --max-threads 1 && adds_up 300000
}
check "threads past --max-threads are counted as lost" too_many_threads

tap_done
