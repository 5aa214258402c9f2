# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Runs programs/host.c under a recording. A test script sources only this.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

TRACE=$TAP_TMP/trace
OUTPUT=$TAP_TMP/output
MESSAGES=$TAP_TMP/messages
REPORT=$TAP_TMP/report

# scaled NATIVE EMULATED
scaled() {
	if [ "${SLEDTRACE_TARGET:-host}" = host ]; then echo "$1"; else echo "$2"; fi
}

# wait_for PATTERN FILE PID: until FILE has PATTERN; fails if PID ends first.
wait_for() {
	./await "$@"
}

# start_host WORD...: sets $target, which has yet to obey them.
start_host() {
	: >"$OUTPUT"
	WAIT_FOR_GO=1 ./host "$@" >>"$OUTPUT" 2>&1 &
	target=$!
	wait_for '^ready' "$OUTPUT" "$target"
}

# attach [OPTION]...: sets $recorder.
attach() {
	: >"$MESSAGES"
	"$SLEDTRACE" record -p "$target" -o "$TRACE" "$@" 2>>"$MESSAGES" &
	recorder=$!
	wait_for '^sledtrace: tracing [0-9]* functions' "$MESSAGES" "$recorder"
}

# go_to N: lets the host run to its Nth "wait".
go_to() {
	kill -USR1 "$target" && wait_for "^waiting $1\$" "$OUTPUT" "$target"
}

finish_host() {
	kill -USR1 "$target" && wait "$target" && return
	echo "the host ended with status $?:" && cat "$OUTPUT"
	return 1
}

finish_recording() {
	wait "$recorder" && cat "$MESSAGES" && "$SLEDTRACE" report --json -i "$TRACE" >"$REPORT"
}

# trace 'WORDS' [OPTION]...: records all that the host does.
trace() {
	# shellcheck disable=SC2086 # a list of words
	start_host $1 && shift && attach "$@" && finish_host && finish_recording
}

# expect WHAT EXPECTED ACTUAL
expect() {
	[ -n "$2" ] && [ "$2" = "$3" ] && return
	echo "$1: expected '$2', got '$3'"
	return 1
}

field() {
	./json-field "$@" <"$REPORT"
}

# expect_calls FUNCTION COUNT [FUNCTION COUNT]...: exactly those, and no doubt about it.
expect_calls() {
	while [ $# -gt 0 ]; do
		expect "calls of $1" "$2" "$(field "$1" calls)" || return
		shift 2
	done
	expect "lost calls" 0 "$(field lost)" && ! grep uncounted "$REPORT" "$MESSAGES"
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
