#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --min-duration. On a loaded machine any call may be long, so none is expected to be absent.

# shellcheck source=selftests/flight/lib.sh
. ./lib.sh

# streams.c checks the limit to the tick.
only_long_calls() {
	at_most calls 1000 "$(field calls)"
}

drops_the_short() {
	record 'outer 20000' --min-duration 20ms --buffer 1M "$@" && expect_calls outer 1 nap 1 &&
		expect_returned outer nap && only_long_calls && grep -F '"--min-duration 20ms"' "$REPORT"
}

keeps_the_open() {
	record 'crash 1000' --min-duration 1h && expect_calls stall 1 crash 1 &&
		expect calls 2 "$(field calls)"
}

has_entry() {
	"$SLEDTRACE" report --json -i "$TRACE" 2>/dev/null | grep -q '"name": "stall".*"calls": 1,'
}

writes_before_the_end() {
	attach hang --min-duration 20ms || return
	for _ in $(seq 600); do
		has_entry && break
		sleep 0.1
	done
	kill_recorder
	has_entry
}

follows() {
	record 'family 20000' --follow --min-duration 20ms --buffer 1M && expect_calls outer 2 nap 2 &&
		only_long_calls
}

check "short calls never reach the file" drops_the_short
check "the same with the system call's clock" drops_the_short --clock syscall
check "the same in a flight recorder" drops_the_short --flight 64K
check "calls that are open at a crash are kept" keeps_the_open
check "a long call's entry is written while it runs" ending_target writes_before_the_end
check "it serves every process under --follow" follows
tap_done
