#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# An open call hands no pad to code that reads its return address, whenever that code has come and
# however the recording has ended.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

KEPT=returns/kept
OPTIONS=

# open_call ARGUMENT...: starts the program and a recording, and waits until the call is open.
open_call() {
	# shellcheck disable=SC2086 # several words, or none
	start_target "$KEPT" "$@" && code=$(code_checksum "$target") &&
		start_recording -f 't_*' $OPTIONS && go && wait_for '^inside' "$OUTPUT" "$target"
}

saw_no_pad() {
	go && wait_for '^over' "$OUTPUT" "$target" && cat "$OUTPUT" &&
		expect "true return addresses" 2 "$(grep -c ': home' "$OUTPUT")"
}

is_restored() {
	expect "the code" "$code" "$(code_checksum "$target")"
}

detach() {
	"$SLEDTRACE" detach -p "$target"
}

# scene COMMAND...: leaves nothing running, whatever comes of it.
scene() {
	"$@"
	set -- $?
	end_target
	kill -CONT "$recorder" 2>/dev/null
	wait "$recorder" 2>/dev/null
	return "$1"
}

# after END WAIT READER
after() {
	open_call "$2" "$3" && "$1" && saw_no_pad && detach && is_restored && go && finish_target
}

kill_and_detach() {
	kill_recorder && detach
}

# Another ring size takes another runtime. Here the reader has a hook, and no function jumps.
kill_and_record() {
	kill_recorder && start_recording -f own_reader --buffer 1M
}

under_another() {
	open_call spins own && kill_and_record && saw_no_pad && stop_recording && is_restored
}

# A sleeping thread's pad is certain to be on its stack.
leaves_nothing() {
	open_call sleeps own && until is_asleep; do sleep 0.1; done && stop_recording &&
		is_restored && ! grep guards "$MESSAGES" && detach 2>&1 | grep 'has no hooks' && saw_no_pad
}

is_asleep() {
	! grep -q '^State:.R' /proc/"$target"/task/*/status
}

# gives_up_pad WAIT READER: the guards go, and so the reader that comes later has none.
gives_up_pad() {
	open_call "$1" "$2" && stop_recording && is_restored && ! grep guards "$MESSAGES" && saw_no_pad
}

# meets_new_code WAIT
meets_new_code() {
	open_call "$1" protected && saw_no_pad && stop_recording
}

# The recorder is stopped, so the library is sure to run first.
unseen() {
	OPTIONS=--no-wait open_call sleeps "$1" && kill -STOP "$recorder" && saw_no_pad &&
		kill -CONT "$recorder" && stop_recording
}

unseen_library() {
	unseen plugin && grep 'have no durations' "$MESSAGES" && expect_returned t_plain
}

# The loader waits after all, if it cannot reach a pad.
in_register() {
	OPTIONS=--no-wait open_call spins plugin && saw_no_pad && stop_recording
}

# generated READER MESSAGE
generated() {
	open_call sleeps "$1" && saw_no_pad && go && finish_target && finish_recording &&
		grep "$2" "$MESSAGES" && expect_calls t_jumps 2 && expect_returned t_plain &&
		expect "entries of t_jumps" 2 "$(field t_jumps entry_only)"
}

mid_attach() {
	start_target "$KEPT" reloads && go && wait_for '^inside' "$OUTPUT" "$target" || return
	for _ in 1 2 3; do
		start_recording -f 't_*' && stop_recording || return
	done
	go && finish_target && grep 'every call: home' "$OUTPUT"
}

check "the end of a recording takes the pad of a sleeping thread, and the guards" scene leaves_nothing
check "and that of a running thread" scene gives_up_pad spins mapped
check "a coroutine gives its own up as it is suspended" scene gives_up_pad yields mapped
check "no pad reaches a reader after kill -9" scene after kill_recorder sleeps own
check "or after kill -9 and detach" scene after kill_and_detach spins own
check "or under another recording" scene under_another
check "a library is loaded after kill -9" scene after kill_recorder sleeps plugin
check "or while the recorder is stuck" scene unseen_library
check "or under --no-wait, while another thread runs" scene in_register
check "or in the midst of the attach" scene mid_attach
check "code has been generated before the attach" scene generated early 'pointer to generated code'
KEPT=returns/kept-execstack
check "also beside an executable stack" scene generated early-mapped 'pointer to generated code'
KEPT=returns/kept
check "or is generated during the recording" scene generated protected 'only entries of some functions'
check "while the open call runs" scene meets_new_code spins
check "or is suspended" scene meets_new_code yields
check "or while the recorder is stuck" scene unseen mapped
check "or after kill -9" scene after kill_recorder sleeps mapped

# Each pad that stays adds two frames.
signed_frames() {
	open_call "$1" && stop_recording && go && finish_target &&
		at_most "frames beyond the calls" 8 "$(printed 'more frames:')"
}

if [ -x returns/kept-signed ]; then
	KEPT=returns/kept-signed
	check "a signed pad reaches no reader" scene after stop_recording sleeps own
	check "nor one that is loaded after the recording" scene after stop_recording sleeps plugin
	check "no signature keeps a pad in a new unwinder's sight" scene signed_frames descends
	check "even if the function jumps through a pointer" scene signed_frames hands-on
	check "a running thread's reaches no generated code" scene meets_new_code spins
	KEPT=returns/kept
fi

recall_in_hook() {
	trace_running returns/stepped -f 't_*' && cat "$OUTPUT" &&
		at_least forks 40 "$(printed forks)" && expect failures 0 "$(printed failures)"
}

if [ -x returns/stepped ]; then
	check "return addresses are put back at each instruction of a hook" recall_in_hook
else
	skip "return addresses are put back at each instruction of a hook" \
		"the test sets no breakpoints on this architecture"
fi
tap_done
