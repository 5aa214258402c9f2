# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Records programs/scenes.c. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

SCENES=$BIN/scenes
export NAP_NS=50000000

said() {
	grep -E -- "$1" "$MESSAGES" || { cat "$MESSAGES" && false; }
}

# attach 'MODE [COUNT]' [OPTION]...: sets $target and $recorder, and lets the target go.
attach() {
	# shellcheck disable=SC2086 # a list of words
	start_target "$SCENES" $1 && shift && start_recording "$@" && go
}

# record 'MODE [COUNT]' [OPTION]...: runs it to its end.
record() {
	scene=$1
	shift
	# shellcheck disable=SC2086
	"$SLEDTRACE" record -o "$TRACE" "$@" -- "$SCENES" $scene >"$OUTPUT" 2>"$MESSAGES" ||
		{ cat "$MESSAGES" && return 1; }
	make_report
}

# flight NAME: from the report's description of the flight recorder.
flight() {
	grep '"flight": ' "$REPORT" | sed -n "s/.*\"$1\": \"\{0,1\}\([^\",}]*\).*/\1/p"
}

# accounts_for CALLS
accounts_for() {
	expect "kept, forgotten and lost calls" "$1" \
		$(($(field calls) + $(flight forgotten) + $(field lost)))
}

# ending_target COMMAND...
ending_target() {
	"$@"
	set -- $?
	end_target
	return "$1"
}
