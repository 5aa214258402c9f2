# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Records programs/service.c. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

PROGRAM=$BIN/service
USUAL='-f handle -f parse -f store -f idle -f descend -f attempt -f bulk -f nap'
ALL=$USUAL

# record MODE [OPTION]...: runs it to its end.
record() {
	mode=$1
	shift
	# shellcheck disable=SC2086 # a list of words
	"$SLEDTRACE" record -o "$TRACE" $ALL "$@" -- "$PROGRAM" "$mode" >"$OUTPUT" 2>"$MESSAGES" ||
		{ cat "$MESSAGES" && return 1; }
	make_report
}

# attach MODE [OPTION]...: sets $target and $recorder, and lets the target go.
attach() {
	# shellcheck disable=SC2086
	start_target "$PROGRAM" "$1" && shift && start_recording $ALL "$@" && go
}

# has 'FUNCTION COUNT...': the trace has those calls and no others. "unjudged" counts as a function.
has() {
	# shellcheck disable=SC2086
	set -- $1
	total=0 unjudged=0
	if [ "$1" = unjudged ]; then unjudged=$2 && shift 2; fi
	for word; do
		case $word in [0-9]*) total=$((total + word)) ;; esac
	done
	{ [ $# = 0 ] || expect_calls "$@"; } && expect "all calls" "$total" "$(field calls)" &&
		expect "unjudged calls" "$unjudged" "$(sed -n 's/.*"unjudged": \([0-9]*\).*/\1/p' "$REPORT" |
			grep . || echo 0)"
}

# keeps MODE 'FUNCTION COUNT...' OPTION...
keeps() {
	mode=$1 counts=$2
	shift 2
	record "$mode" "$@" && has "$counts"
}

# with PROGRAM COMMAND...
with() {
	PROGRAM=$1
	shift
	"$@"
	set -- $?
	PROGRAM=$BIN/service
	return "$1"
}

# only 'OPTION...' COMMAND...: with those in place of the usual -f.
only() {
	ALL=$1
	shift
	set -f
	"$@"
	set -- $?
	set +f
	ALL=$USUAL
	return "$1"
}

# in_plugin COMMAND...
in_plugin() {
	with bin/loader only '-f plugin_filter' "$@"
}

# shows PATTERN VIEW [OPTION]...
shows() {
	pattern=$1
	shift
	"$SLEDTRACE" "$@" -i "$TRACE" >"$TAP_TMP/view" 2>&1
	grep -E -- "$pattern" "$TAP_TMP/view" || { head -n 30 "$TAP_TMP/view" && false; }
}

said() {
	grep -E -- "$1" "$MESSAGES" || { cat "$MESSAGES" && false; }
}

# ending_target COMMAND...
ending_target() {
	"$@"
	set -- $?
	end_target
	return "$1"
}
