#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --off-cpu, from each source. Load only adds preemption, so the bounds here hold under any.

# shellcheck source=selftests/flight/lib.sh
. ./lib.sh

# The two spinners each use 200 ms, on one CPU, though an emulator takes some of it to start them.
check_contention() {
	expect_calls spin 2 nap 1 && at_least "nap blocked" $((NAP_NS / 2)) "$(field nap blocked_ns)" &&
		at_least "spin running" 100000000 "$(field spin running_ns)" &&
		at_least "spin preempted" 100000000 "$(field spin preempted_ns)" &&
		at_least "spin preempted" "$(field spin blocked_ns)" "$(field spin preempted_ns)"
}

splits() {
	record contend "$@" && check_contention && ! grep '"switches_complete": false' "$REPORT"
}

splits_in_a_namespace() {
	: >"$OUTPUT"
	WAIT_FOR_GO=1 unshare -pf "$SCENES" contend >>"$OUTPUT" &
	parent=$!
	wait_for '^ready' "$OUTPUT" "$parent" &&
		target=$(grep -ls "^PPid:.$parent\$" /proc/[0-9]*/status | cut -d/ -f3) &&
		start_recording "$@" && go && wait "$parent" && finish_recording && check_contention
}

# while_stopped COMMAND...: lets the target go with nobody to read the rings. The pause is for the
# kernel to free the threads that have ended.
while_stopped() {
	kill -STOP "$recorder"
	go && "$@" && sleep 0.3
	set -- $?
	kill -CONT "$recorder"
	return "$1"
}

# lacks_switches TRACE: in each thread.
lacks_switches() {
	"$SLEDTRACE" report --json --threads -i "$1" >"$REPORT" || return
	for name in take_turns nap; do
		expect "complete rows of $name" 0 \
			"$(grep -c "\"$name\".*\"switches_complete\": true" "$REPORT")" &&
			grep "\"$name\".*\"switches_complete\": false" "$REPORT" || return
	done
}

tells_of_losses() {
	start_target "$SCENES" thrash 15000 && start_recording "$@" && while_stopped finish_target &&
		finish_recording && said 'switches were lost' && lacks_switches "$TRACE"
}

# No thread has run since the loss.
snapshot_tells_of_losses() {
	start_target "$SCENES" thrash-rounds 15000 && start_recording --flight 8M "$@" &&
		while_stopped wait_for '^round 1' "$OUTPUT" "$target" && kill -USR1 "$recorder" &&
		wait_for 'wrote .*\.1, ' "$MESSAGES" "$recorder" && stop_recording &&
		lacks_switches "$TRACE.1"
}

goes_on_without() {
	record 'outer 10' --off-cpu && said 'going on without --off-cpu' && expect_calls nap 1 &&
		! grep waiting_ns "$REPORT"
}

# The boards have both, so there a refusal is a failure.
has_source() {
	case $SLEDTRACE_TARGET in
	arm* | x86_64*) ;;
	*) record idle "--off-cpu=$1" && ! grep -q 'going on without' "$MESSAGES" ;;
	esac
}

for source in bpf perf; do
	if ! has_source $source; then
		skip "$source" "$(head -n 1 "$MESSAGES")"
		[ $source = bpf ] || check "the recording goes on without" goes_on_without
		continue
	fi
	check "$source: calls are split into running, blocked and preempted" splits --off-cpu=$source
	check "$source: in a flight recorder, with the system call's clock" splits --off-cpu=$source \
		--flight 1M --clock syscall
	if unshare -pf true 2>/dev/null; then
		check "$source: in a PID namespace" splits_in_a_namespace --off-cpu=$source
	else
		skip "$source: in a PID namespace" "this user cannot make one"
	fi
	check "$source: lost switches are told of" tells_of_losses --off-cpu=$source
	check "$source: in a snapshot too" ending_target snapshot_tells_of_losses --off-cpu=$source
done
tap_done
