#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Each chunk of events can be decoded alone, and gives what a reading of the whole file gives.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# decodes_alone UNSYNCED: so many chunks may begin with no sync note.
decodes_alone() {
	found=$(bin/syncs <"$TRACE") || return
	# shellcheck disable=SC2086 # a list of numbers
	set -- "$1" $found
	at_least "chunks with a sync note" 2 "$2" && at_most "chunks with none" "$1" "$3" &&
		at_least "open calls in sync notes" 1 "$4"
}

traced() {
	unsynced=$1 program=$2
	shift 2
	trace_running "$BIN/$program" "$@" && decodes_alone "$unsynced"
}

six_bytes() {
	traced 0 counts -f outer -f inner "$@" || return
	# An emulated system call is so slow that few events share an epoch.
	grep -q 'clock clock_gettime' "$MESSAGES" ||
		at_most "tenths of a byte for each call" 65 $(($(wc -c <"$TRACE") * 10 / $(field calls)))
}

# Under a selection, calls that are lost have frames too. Each stop cuts the blocks elsewhere.
across_gaps() {
	start_target "$BIN/busy" &&
		start_recording -f outer -f inner --depth 9 --transport direct --buffer 64K --no-wait && go || return
	for _ in 1 2 3; do
		kill -STOP "$recorder" && sleep 0.1 && kill -CONT "$recorder" && sleep 0.1
	done
	kill -TERM "$target"
	finish_target && finish_recording && decodes_alone 0
}

check "a call takes six bytes" six_bytes
check "deep calls, jumps, tail calls and coroutines" traced 0 jumps
check "across gaps" across_gaps
check "after the duration filter" traced 1 jumps --min-duration 1us
check "from a flight recorder" traced 1 jumps --flight 256K

tap_done
