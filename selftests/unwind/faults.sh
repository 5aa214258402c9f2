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

for program in bin/faults-dynamic bin/faults-static bin/faults-arm; do
	[ ! -f "$program" ] || check "handlers that go by the address, ${program#*-}" handles "$program"
done
check "the same with no symbols" stripped
check "the same in a process that is running" attached
if [ -f bin/faults-cramped ]; then
	check "a division by zero" divides
	check "if a handler cannot be watched, what may fault does not move" cramped
fi
tap_done
