#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --when with millions of calls.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# The target keeps its ring from filling, so nothing is lost there however slow the recorder is.
run_bulk() {
	attach paced --buffer 1M --transport direct "$@" && wait_for '^done' "$OUTPUT" "$target"
}

# Each call of bulk() has 24 MB of events beneath it. Only the second holds.
too_much_to_hold() {
	run_bulk --when 'bulk:ret<0' && peak=$(memory "$recorder" VmHWM) && stop_recording &&
		expect "calls of bulk" 1 "$(field bulk returned)" &&
		expect "kept and lost" 4000000 $(($(field parse calls) + $(field lost))) &&
		at_least lost 1 "$(field lost)" && said 'no room to hold' &&
		shows 'earlier calls were not kept' replay --min-duration 1 && at_most KiB 50000 "$peak"
}

known_early() {
	run_bulk --when 'bulk:duration>1ns' && stop_recording && has 'bulk 2 parse 8000000'
}

never_dropped() {
	run_bulk --max-overhead 1% --when 'pars?:field<1000000' && stop_recording && has 'parse 2000000'
}

check_tool_memory "what there is no room to hold is counted as lost" ending_target too_much_to_hold
check "a call that is known to hold is not held" ending_target known_early
check "--max-overhead drops no function that has a condition" ending_target never_dropped

tap_done
