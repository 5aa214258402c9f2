#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --trigger with a condition ends a flight recording at the first call for which that holds.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# ends_at MODE 'FUNCTION COUNT' OPTION...: the count is of the calls up to the trigger.
ends_at() {
	mode=$1 counts=$2
	shift 2
	# shellcheck disable=SC2086 # a list of words
	record "$mode" "$@" && expect_calls $counts && grep '"cause": "condition"' "$REPORT"
}

hanging() {
	attach naps --trigger 'nap:ms>1000' && finish_recording
	set -- $?
	end_target
	[ "$1" = 0 ] && expect_calls nap 3 && grep '"condition": "ms>1000".*"open": true' "$REPORT"
}

never() {
	record serve --trigger 'store:ret<-1' && expect_calls store 1000 &&
		grep '"cause": "target_gone"' "$REPORT"
}

check "the first failure" ends_at serve 'store 200 idle 199' --trigger 'store:errno==EIO'
check "record says so" said "store met the condition 'errno==EIO' in thread"
check "and so do the views" shows "written when store met the condition 'errno==EIO'" report
check "replay marks that one call" shows 'store\(\) = -1 EIO; /\* TRIGGER' replay
check_equal "... alone" 1 "$(grep -c TRIGGER "$TAP_TMP/view")"
check "a text with a colon and a digit, beside a time limit" ends_at serve 'handle 2' \
	--trigger 'nap:5ms' --trigger 'handle:request->topic=="*[:0]" || request->topic==a:5'
check "a call that is left by a jump" ends_at jumps 'attempt 7' --trigger 'attempt:number==6'
check "a duration alone" ends_at serve 'idle 1' --trigger 'idle:duration<1h'
check "--min-duration keeps the call that is the trigger" ends_at serve 'store 1' \
	--min-duration 1h --trigger 'store:ret<0'
check "with --when" ends_at serve 'handle 10' --when 'handle:length==9' --trigger 'store:ret<0'
check "in a library that is loaded later" in_plugin ends_at plugin 'plugin_filter 91' \
	--allow-later --trigger 'plugin_filter:ret<0'
check "a call that does not return" hanging
check "a condition that never holds" never

tap_done
