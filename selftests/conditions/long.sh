#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --when with millions of calls.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# Each call of bulk() has 24 MB of events beneath it. Only the second holds. If a ring overflows
# during the first, those calls count as lost too.
too_much_to_hold() {
	attach bulk --when 'bulk:ret<0' && wait_for '^done' "$OUTPUT" "$target" &&
		peak=$(memory "$recorder" VmHWM) && stop_recording &&
		expect "calls of bulk" 1 "$(field bulk returned)" &&
		accounted=$(($(field parse calls) + $(field lost))) &&
		at_least "kept and lost" 4000000 "$accounted" &&
		at_most "kept and lost" 7999999 "$accounted" &&
		at_least lost 1 "$(field lost)" && said 'no room to hold' &&
		shows 'earlier calls were not kept' replay --min-duration 1 && at_most KiB 50000 "$peak"
}

known_early() {
	attach bulk --when 'bulk:duration>1ns' && wait_for '^done' "$OUTPUT" "$target" &&
		stop_recording && has 'bulk 2 parse 8000000'
}

never_dropped() {
	attach bulk --max-overhead 1% --when 'pars?:field<1000000' &&
		wait_for '^done' "$OUTPUT" "$target" && stop_recording && has 'parse 2000000'
}

check_tool_memory "what there is no room to hold is counted as lost" ending_target too_much_to_hold
check "a call that is known to hold is not held" ending_target known_early
check "--max-overhead drops no function that has a condition" ending_target never_dropped

tap_done
