#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Which processes -p stands for, and what is said if there are none, or they cannot be traced.

# shellcheck source=selftests/session/lib.sh
. ./lib.sh

refuses() {
	pattern=$1
	shift
	fails_with "$pattern" "$SLEDTRACE" record -o "$TRACE" -d 1ms "$@" && [ ! -e "$TRACE" ]
}

mistakes() {
	refuses "no process is named 'no$NAME'" -p "$target" -p "no$NAME" &&
		refuses "there is no process 4194001" -p "$target,4194001" &&
		refuses "'$target,' is not a process ID" -p "$target," &&
		refuses "no function in .* matches 'typo'" -p "$NAME" -f typo &&
		refuses "no function in these processes matches 'typo'" -p "$NAME" -f work -f typo &&
		refuses "none of the processes has a thread .* 'typo'" -p "$NAME" --thread "$first" \
			--thread typo &&
		refuses "not chosen; name it with -f" -p "$NAME" -f work --beneath nap &&
		refuses "-x excludes every" -p "$NAME" -x '*'
}
check "a name, an ID or a pattern that matches nothing is an error" pool mistakes

ourselves() {
	cp "$SLEDTRACE" "$TAP_TMP/own$$" &&
		fails_with "no process is named" "$TAP_TMP/own$$" record -p "own$$" -o "$TRACE" -d 1ms
}
check "a name never stands for the tool itself" ourselves

nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

forbidden() {
	fails_with "no process that is named '$NAME' may be traced" \
		nobody "$SLEDTRACE" record -p "$NAME" -o /dev/null -d 1ms &&
		grep 'no permission' "$TAP_TMP/.error"
}
as_root "so is a name of processes that we may not trace" pool forbidden

long_name() {
	begin -p "$NAME-with-a-long-name" && step USR1 && stop_recording && expect_calls work 2010 &&
		rm "$TRACE" && refuses "no process is named" -p "$NAME-with-a-long-tail"
}
POOL=$POOL-with-a-long-name
ln -s "$NAME" "$POOL"
check "a name of over 15 characters is matched whole" pool long_name
POOL=$TAP_TMP/$NAME

taken() {
	"$SLEDTRACE" record -p "$first" -o /dev/null 2>"$TAP_TMP/other" &
	other=$!
	wait_for tracing "$TAP_TMP/other" "$other" && begin -p "$first,$second" && step USR1 &&
		stop_recording && expect_calls work 1000 && grep '"uncounted": true' "$REPORT" &&
		said "process $first .* runs untraced: .*already being recorded" &&
		lists 'not traced: .*already being recorded' 1 && rm "$TRACE" &&
		refuses 'already being recorded' -f work -p "$first,$$" &&
		refuses 'already being recorded' -f work -p "$$,$first"
	set -- $?
	kill "$other" && wait "$other" && return "$1"
}
check "one that cannot be hooked leaves the others, and the trace says why" pool taken

# The limit leaves room for some of the nine.
crowded() {
	cp "$POOL" "$TAP_TMP/many$$" && start_target "$TAP_TMP/many$$" 8 || return
	prlimit --nofile=40:40 "$SLEDTRACE" record -p "many$$" -o "$TRACE" -d 1ms 2>"$MESSAGES" &&
		said 'untraced: .*limit of open files' && ! grep 'Too many\|exited or' "$MESSAGES"
	set -- $?
	end_target
	return "$1"
}
check "processes beyond the limit of open files run untraced" crowded

elders() {
	begin --follow -p "$target" && said 'in 3 processes' && step USR1 && step HUP && end_pool &&
		is_exact 2210 && lists "(running, child of $target)" 2
}
check "--follow takes the children that exist already" pool elders

other_program() {
	begin -p "$NAME" && step ALRM && step USR1 && end_pool && is_exact 2010 &&
		lists 'true: another program' 1
}
as_root "by name, a child that runs another program is let go" pool other_program

id_and_name() {
	begin -p "$target" -p "$NAME" && step USR2 && end_pool && is_exact 600
}
as_root "a name covers the children of a process whose ID is given too" pool id_and_name

spawned() {
	cp "$BIN/spawner" "$TAP_TMP/spawn$$" && start_target "$TAP_TMP/spawn$$" || return
	begin -p "spawn$$" && go && finish_target && finish_recording && is_exact 2
	set -- $?
	end_target
	return "$1"
}
as_root "and those of a program that spawns itself, with no fork" spawned

newcomer() {
	begin -p "$NAME" || return
	WAIT_FOR_GO=1 "$POOL" 0 >"$TAP_TMP/late" &
	late=$!
	wait_for ready "$TAP_TMP/late" "$late" && await_message 'found by its name only after' &&
		kill -USR1 "$late" && wait_for step "$TAP_TMP/late" "$late" && stop_recording &&
		lists '(found).*: 10 calls' 1 && grep '"uncounted": true' "$REPORT"
	set -- $?
	kill -KILL "$late"
	return "$1"
}
check "a process of that name that another starts is found, and marked" pool newcomer

fleeting() {
	begin -p "$NAME" && "$1" && stop_recording && grep '"uncounted": true' "$REPORT" &&
		said 'ran too briefly\|is not seen\|found by its name only after'
}
mkdir "$TAP_TMP/other-place" && cp /bin/true "$TAP_TMP/other-place/$NAME" &&
	ln -s "$NAME" "$TAP_TMP/other-place/link"
check "one that ends before it is found is not passed over in silence" \
	pool fleeting "$TAP_TMP/other-place/$NAME"
check "nor one that only its program's name matches" pool fleeting "$TAP_TMP/other-place/link"

unfollowed() {
	: >"$MESSAGES"
	$WRAPPER "$SLEDTRACE" record -o "$TRACE" -p "$NAME" 2>>"$MESSAGES" &
	recorder=$!
	await_message ' tracing ' && said 'hooked only once they are found' &&
		grep '^TracerPid:.0$' "/proc/$target/status" && step HUP &&
		await_message 'found by its name only after' && stop_recording &&
		grep '"uncounted": true' "$REPORT" && "$SLEDTRACE" info -i "$TRACE" | grep '(found, child'
}
WRAPPER="setpriv --bounding-set -sys_ptrace"
as_root "so are new workers, if the master cannot be followed" pool unfollowed
WRAPPER=

dry() {
	"$SLEDTRACE" record --follow -p "$NAME" --dry-run >"$INFO" &&
		expect "lines with work" 1 "$(grep -cw work "$INFO")"
}
check "--dry-run shows each program once" pool dry

live() {
	"$SLEDTRACE" top -p "$NAME" -d 1ms </dev/null >"$INFO" 2>"$MESSAGES" && grep 'time limit' "$INFO"
}
check "top takes a name" pool live

tap_done
