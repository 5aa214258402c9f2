# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Runs programs/family.c alone and followed. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

FAMILY=$BIN/family
INFO=$TAP_TMP/info
STOP=$TAP_TMP/stop
export FAMILY STOP

# Further options for every recording.
options=

# scaled NATIVE EMULATED
scaled() {
	if [ "${SLEDTRACE_TARGET:-host}" = host ]; then echo "$1"; else echo "$2"; fi
}

said() {
	grep -- "$1" "$MESSAGES" || { cat "$MESSAGES" && false; }
}

# run_alone COMMAND...: the pipe makes it wait for all descendants.
run_alone() {
	{ "$@"; echo $? >"$TAP_TMP/status"; } | cat >"$TAP_TMP/alone"
}

# same_as_alone: the output, and the status that the trace gives the first process.
same_as_alone() {
	grep -v '^ready$' "$OUTPUT" | diff "$TAP_TMP/alone" - &&
		expect ending target_exited "$(field end)" &&
		expect status "$(cat "$TAP_TMP/status")" "$(field end_status)"
}

# follow COMMAND...: runs it alone and then recorded, to the same effect.
follow() {
	run_alone "$@"
	# shellcheck disable=SC2086 # a list of words
	"$SLEDTRACE" record --follow $options -o "$TRACE" -- "$@" >"$OUTPUT" 2>"$MESSAGES" ||
		{ cat "$MESSAGES" && return 1; }
	make_report && same_as_alone
}

# attach_to COMMAND...: sets $target and $recorder, and lets the target go.
attach_to() {
	# shellcheck disable=SC2086
	start_target "$@" && start_recording --follow $options && go
}

follow_running() {
	run_alone "$@"
	attach_to "$@" || return
	wait "$target"
	finish_recording && same_as_alone
}

# expect_work COUNT: exactly those calls, in one row, and no doubt about it.
expect_work() {
	expect_calls work "$1" && expect rows 1 "$(grep -c '"name": "work"' "$REPORT")" &&
		! grep uncounted "$REPORT" && ! grep warning "$MESSAGES"
}

# works COUNT MODE...
works() {
	count=$1
	shift
	follow "$FAMILY" "$@" && expect_work "$count"
}

# expect_processes PATTERN COUNT: how many lines of 'info' about processes match.
expect_processes() {
	"$SLEDTRACE" info -i "$TRACE" >"$INFO" &&
		expect "processes with '$1'" "$2" "$(grep -c "^process [0-9]* .*$1" "$INFO")" && return
	cat "$INFO"
	return 1
}

# expect_untraced REASON: the recorder and the trace both tell of one such process.
expect_untraced() {
	said "runs untraced: .*$1" && grep '"uncounted": true' "$REPORT" &&
		expect "untraced processes" 1 "$(field untraced_processes)" &&
		expect_processes "not traced: .*$1" 1
}

# with OPTIONS COMMAND...
with() {
	options=$1
	shift
	"$@"
	set -- $?
	options=
	return "$1"
}
