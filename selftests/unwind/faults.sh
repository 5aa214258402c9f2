#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A signal handler sees a fault in a moved instruction as it does untraced, and may go on from it.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

has_moved() {
	grep 'hooked 0 by a sled, [1-9][0-9]* by moving' "$MESSAGES"
}

# A call that is tried again counts once, and so does that of a handler which is traced too.
handles() {
	set -- "$1" place retry table skip
	launch "$@" && has_moved && as_alone "$@" &&
		expect_calls t_load 7 t_second 6 t_skipped 1 t_unprotect 10 && expect_returned t_skipped t_unprotect
}

stripped() {
	"$SLEDTRACE" list --hooks -f 't_*' bin/faults-static >"$TAP_TMP/hooks" &&
		OPTIONS="--hooks $TAP_TMP/hooks" handles bin/faults-stripped
}

# The second recording finds the stubs and the guide of the first.
attached() {
	set -- bin/faults-dynamic place @start retry @inside @again place retry skip
	start_paused "$@" && start_recording "$FILTER" && resume @inside && stop_recording &&
		expect_calls t_load 5 && resume @again && start_recording "$FILTER" && resume &&
		finish_target && finish_recording && as_alone "$@" && expect_calls t_load 6 t_skipped 1
}

divides() {
	launch bin/faults-dynamic divide && has_moved && as_alone bin/faults-dynamic divide &&
		expect_calls t_divide 1
}

cramped() {
	set -- bin/faults-cramped place retry skip
	record_whole "$@" && expect_end 'target_exited 0' && as_alone "$@" && expect_calls t_unprotect 10 &&
		grep "cannot watch 'cramped'.*may handle faults" "$MESSAGES" &&
		grep "cannot hook 't_.*may fault" "$MESSAGES"
}

# unseen PROGRAM
unseen() {
	launch "$1" hide fault fault && has_moved && as_alone "$1" hide fault fault && expect_calls t_load 2
}

unseen_stripped() {
	"$SLEDTRACE" list --hooks -f 't_*' bin/faults-static >"$TAP_TMP/hooks" &&
		OPTIONS="--hooks $TAP_TMP/hooks" unseen bin/faults-stripped
}

# installed HOW CALLS: of the handler that is traced.
installed() {
	start_paused bin/faults-dynamic "$1" @start fault && start_recording "$FILTER" && resume &&
		finish_target && finish_recording && grep 'at home' "$OUTPUT" &&
		expect_calls t_load 1 t_unseen_handler "$2"
}

comes_hooked() {
	set -- bin/faults-dynamic hide-traced fault fault
	record_whole "$@" && as_alone "$@" && expect_calls t_load 2 t_unseen_handler 2 &&
		grep 'only entries of a signal handler' "$MESSAGES"
}

comes_cramped() {
	start_paused bin/faults-dynamic @start hide-cramped fault && start_recording "$FILTER" && resume &&
		finish_target && grep 'at home' "$OUTPUT" && recording_fails 'handler of faults'
}

# A thread faults all the while, and so is often in a stub as the hooks come out.
storm() {
	start_paused bin/faults-dynamic hide storm @start && code=$(code_checksum "$target") || return
	for _ in 1 2 3 4; do
		start_recording -f t_load && stop_recording &&
			expect "the code" "$code" "$(code_checksum "$target")" &&
			start_recording -f t_load && kill_recorder || return
	done
	"$SLEDTRACE" detach -p "$target" && expect "the code" "$code" "$(code_checksum "$target")" &&
		resume && finish_target && ! grep elsewhere "$OUTPUT"
}

# It comes while the gate is closed, and so while no notice can be posted.
comes_and_goes() {
	start_paused bin/faults-dynamic probe @start || return
	for _ in 1 2 3 4; do
		start_recording -f t_load && stop_recording || return
	done
	resume && finish_target && ! grep elsewhere "$OUTPUT"
}

in_child() {
	launch bin/faults-dynamic child && has_moved && grep 'at home' "$OUTPUT"
}

# sees_hooks PROGRAM REASON
sees_hooks() {
	record_whole "$1" retry && as_alone "$1" retry && grep "$2" "$MESSAGES" && grep "cannot hook 't_.*may fault" "$MESSAGES"
}

for program in bin/faults-dynamic bin/faults-static bin/faults-arm; do
	[ ! -f "$program" ] || check "handlers that go by the address, ${program#*-}" handles "$program"
done
check "the same with no symbols" stripped
check "the same in a process that is running" attached
check "a handler that no search finds" unseen bin/faults-dynamic
check "the same in a static program" unseen bin/faults-static
check "or in one with no symbols" unseen_stripped
check "one that was installed before the attach" installed hide 0
check "and that is traced too" installed hide-traced 1
check "or that comes later, and has a hook already" comes_hooked
check "no fault is seen in a stub as the hooks come out" storm
check "nor by a handler that comes as they go in" comes_and_goes
check "nor by one that a child takes from a table" in_child
check "nothing that may fault moves if a handler may resume by setcontext()" \
	sees_hooks bin/faults-resuming 'may resume by setcontext'
check "or reads the instruction" sees_hooks bin/faults-decoding 'reads the instruction'
if [ -f bin/faults-cramped ]; then
	check "a division by zero" divides
	check "if a handler cannot be watched, what may fault does not move" cramped
	check "if such a one comes later, the recording ends in time" comes_cramped
fi
tap_done
