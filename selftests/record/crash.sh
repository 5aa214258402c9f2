#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The trace of a crash holds the last calls, and the frames that were still open.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

open_frames() {
	"$SLEDTRACE" replay -i "$TRACE" | sed -n 's/.*| #[0-9]*  *//p' | tr '\n' ' '
}

last_calls_are_there() {
	expect_calls step 1234 && expect "open frames" "$1" "$(open_frames)"
}

attached() {
	start_target "$BIN/crash" && start_recording "$@" && go || return
	wait "$target"
	expect "the target's status" 139 $? && finish_recording &&
		last_calls_are_there "dereference parse_field parse_message "
}
check "a crash after an attach" attached
check "the same with the direct transport" attached --transport direct

launched() {
	"$SLEDTRACE" record -o "$TRACE" -- "$BIN/crash" 2>"$MESSAGES" && make_report &&
		last_calls_are_there "dereference parse_field parse_message main " &&
		expect end "target_killed 11" "$(field end) $(field end_status)" &&
		grep 'killed by signal 11' "$MESSAGES"
}
check "a crash of a command, with its signal" launched

tap_done
