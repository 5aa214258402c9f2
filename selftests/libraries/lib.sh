# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Runs programs/host.c under a recording. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# scaled NATIVE EMULATED
scaled() {
	if [ "${SLEDTRACE_TARGET:-host}" = host ]; then echo "$1"; else echo "$2"; fi
}

# start_host WORD...: sets $target, which has yet to obey them.
start_host() {
	start_target ./host "$@"
}

# attach [OPTION]...: sets $recorder.
attach() {
	start_recording "$@"
}

# go_to N: lets the host run to its Nth "wait".
go_to() {
	kill -USR1 "$target" && wait_for "^waiting $1\$" "$OUTPUT" "$target"
}

finish_host() {
	go && finish_target
}

# trace 'WORDS' [OPTION]...: records all that the host does.
trace() {
	# shellcheck disable=SC2086 # a list of words
	start_host $1 && shift && attach "$@" && finish_host && finish_recording
}

# expect_calls FUNCTION COUNT [FUNCTION COUNT]...: exactly those, and no doubt about it.
expect_calls() {
	bin/json-field --calls "$@" <"$REPORT" && ! grep uncounted "$REPORT" "$MESSAGES"
}

# expect_doubt: both the recorder and the trace say that calls may be missing.
expect_doubt() {
	said 'calls may be uncounted' && grep '"uncounted": true' "$REPORT" &&
		"$SLEDTRACE" report -i "$TRACE" 2>&1 | grep 'an unknown number missed'
}

said() {
	grep -q -- "$1" "$MESSAGES"
}

# expect_checksum WORD...: what the host printed is what it prints for these alone.
expect_checksum() {
	expect checksum "$(./host "$@" | grep ^checksum)" "$(grep ^checksum "$OUTPUT")"
}

# expect_places COUNT: "where" has printed that many different addresses.
expect_places() {
	expect "different addresses" "$1" "$(grep '^at ' "$OUTPUT" | sort -u | grep -c .)"
}

# check_if FILE NAME COMMAND...: a test that needs a library which only some builds have.
check_if() {
	file=$1
	shift
	if [ -f "$file" ]; then check "$@"; else skip "$1" "there is no $file for this architecture"; fi
}
