# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Records programs/pool.c, under a name that no other process has. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

NAME=pool$$
POOL=$TAP_TMP/$NAME
INFO=$TAP_TMP/info
# A command that the pool is run by.
WRAPPER=
cp "$BIN/pool" "$POOL"

said() {
	grep -- "$1" "$MESSAGES" || { cat "$MESSAGES" && false; }
}

# pool TEST [ARGUMENT]...: runs TEST with $target, the master, and its workers $first and $second.
pool() {
	steps=0
	recorder=
	rm -f "$TRACE"*
	# shellcheck disable=SC2086 # a list of words
	start_target $WRAPPER "$POOL" 2 || return
	# shellcheck disable=SC2034 # The tests use them.
	{ read -r _ first && read -r _ second; } <"$OUTPUT"
	"$@"
	set -- $?
	[ "$1" = 0 ] || cat "$MESSAGES"
	[ "$1" = 0 ] || [ -z "$recorder" ] || kill_recorder
	end_target
	return "$1"
}

# begin OPTION...: sets $recorder, once its hooks are live.
begin() {
	: >"$MESSAGES"
	"$SLEDTRACE" record -o "$TRACE" "$@" 2>>"$MESSAGES" &
	recorder=$!
	await_message '^sledtrace: tracing [0-9]* function'
}

await_message() {
	wait_for "$1" "$MESSAGES" "$recorder"
}

# step SIGNAL: has the master serve it.
step() {
	steps=$((steps + 1))
	kill "-$1" "$target" && wait_for "^step $steps\$" "$OUTPUT" "$target"
}

# end_pool: the recording must end with it.
end_pool() {
	kill -TERM "$target" && finish_target && finish_recording
}

# is_exact CALLS: of work(), in one row, and with no doubt about it.
is_exact() {
	expect_calls work "$1" && expect rows 1 "$(grep -c '"name": "work"' "$REPORT")" &&
		! grep uncounted "$REPORT" && ! grep warning "$MESSAGES"
}

processes() {
	grep '^process ' "$INFO" | grep -v ', thread '
}

# lists PATTERN COUNT [TRACE]: how many lines of 'info' about processes match.
lists() {
	"$SLEDTRACE" info -i "${3-$TRACE}" >"$INFO" &&
		expect "processes with '$1'" "$2" "$(processes | grep -c "$1")" && return
	cat "$INFO"
	return 1
}

forgotten() {
	sed -n 's/.*"forgotten": \([0-9]*\).*/\1/p' "$REPORT"
}

# naps_blocked COUNT: that many threads have a nap of 20 ms, and have blocked for most of it.
naps_blocked() {
	"$SLEDTRACE" report --json --threads -i "$TRACE" >"$INFO" && grep '"name": "nap"' "$INFO" &&
		expect "threads that blocked" "$1" \
			"$(grep -c '"name": "nap".*"blocked_ns": [0-9]\{8,\}.*"switches_complete": true' "$INFO")"
}

has_off_cpu() {
	! grep -q 'going on without --off-cpu' "$MESSAGES"
}

is_root() {
	[ "$(id -u)" = 0 ]
}

# as_root NAME COMMAND...
as_root() {
	if is_root; then check "$@"; else skip "$1" "it needs root"; fi
}
