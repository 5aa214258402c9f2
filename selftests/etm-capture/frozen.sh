#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# record --etm, with trace of the branches that the hooked program takes while it is recorded.

# shellcheck source=lib.sh
. ./lib.sh

TREE=$TAP_TMP/tree
BAD_ROUND='control_step() { read_sensor();'
program=controller start='' flag='' helper='' others=''

# 32-bit ARM kernels have the PTM driver; arm64 has only that of ETMv4.
[ "$(uname -m)" = aarch64 ] && oldest=4 || oldest=3

start_controller() {
	: >"$TAP_TMP/addresses"
	LD_BIND_NOW=1 ./"$program" "$@" >"$TAP_TMP/addresses" &
	target=$!
	eventually test -s "$TAP_TMP/addresses"
	# shellcheck source=/dev/null
	. "$TAP_TMP/addresses"
}

start_tool() {
	: >"$LOG"
	"$SLEDTRACE" "$@" -d 120 -p "$target$others" -o "$TRACE" 2>"$LOG" &
	capture=$!
	./await 'tracing\|capturing' "$LOG" "$capture" || { cat "$LOG"; stop_target; return 1; }
}

start_unit() {
	./unit "$target" "$start" "$flag" "$1" &
	unit=$!
}

await_target() {
	./await ready "$TAP_TMP/addresses" "$target"
}

start_recording() {
	start_tool record -f read_sensor -f log_value -f control_step -f recover ${storage:+"$storage"} "$@"
}

end_rounds() {
	wait "$capture"
	status=$?
	kill -KILL "$target" 2>/dev/null
	wait "$unit" "$target" 2>/dev/null
	"$SLEDTRACE" replay -i "$TRACE" >"$TREE"
	[ "$status" = 0 ] || cat "$LOG"
	return "$status"
}

# slow_round 0|helper ETM-OPTION MODE...
#
# Stepping takes as long as the host likes, so the reader is stopped until the slow call is over.
slow_round() {
	padded=$1 option=$2
	shift 2
	start_controller "$@" && start_recording --trigger recover:0.5 "$option" || return
	kill -STOP "$capture"
	[ "$padded" = 0 ] || padded=$helper
	start_unit "$padded"
	await_target
	kill -CONT "$capture"
	end_rounds && grep 'recover took' "$LOG"
}

# round N: its calls in one line, without the comments. The first round is -1.
round() {
	awk -v wanted=$(($1 + 2)) '/control_step\(/ { inside = ++seen == wanted }
		inside { print } /} \/\* control_step/ { inside = 0 }' "$TREE" |
		sed 's/^[^|]*| //; s|/\*[^*]*\*/||g' | xargs
}

# tree_has PATTERN
tree_has() {
	grep -q "$1" "$TREE" || { echo "no line has '$1'"; head -60 "$TREE"; tail -20 "$TREE"; return 1; }
}

# Each round that is traced has its own phase, also those between the slow one and the freeze.
phases_are_in_place() {
	awk -F '[()]' '/control_step\(/ { round = seen++ - 1 }
		/phase[0-2]\(/ && $1 !~ "phase" round % 3 { print "round " round ":" $0; bad = 1 }
		END { exit bad }' "$TREE"
}

# shows_planted MODE...
#
# The program runs on until the freeze. If that falls just before a hook, the last few instructions
# have no event to be placed by.
shows_planted() {
	slow_round 0 --etm "$@" && tree_has 'has all of the slow call\(; [0-9] more had no .*\)*$' &&
		phases_are_in_place &&
		same "control_step() { read_sensor(); phase1(); }" "$(round 1)" || return
	# The C library may have symbols for what nanosleep() calls, or not.
	same "$BAD_ROUND phase2(); recover() { planted() { helper(); log_value(); SLEEP } } }" \
		"$(round 2 | sed 's/[_a-z0-9]*nanosleep.*} } }$/SLEEP } } }/')"
}

only_hooks_give_times() {
	tree_has '^ *|  *helper(); /\* [0-9]* instructions \*/$' &&
		tree_has '^ *|  *} /\* planted \*/ /\* [0-9]* instructions \*/$' &&
		tree_has '[0-9] [num]s *|  *log_value();$' && tree_has 'TOO SLOW' &&
		! "$SLEDTRACE" report -i "$TRACE" | grep planted
}

timeline_has_instants() {
	"$SLEDTRACE" export --format chrome -i "$TRACE" | grep '"name":"planted"' >"$TAP_TMP/events" &&
		same 1 "$(wc -l <"$TAP_TMP/events")" &&
		grep '"ph":"i".*"caller":"recover","ended within ns"' "$TAP_TMP/events"
}

pipe_has_the_hooked_calls() {
	"$SLEDTRACE" replay -i - <"$TRACE" >"$TREE" && tree_has "hardware trace is left out" &&
		same "$BAD_ROUND recover() { log_value(); } }" "$(round 2)"
}

# Nothing is as long as an hour, but the calls that have an end outside the trace might be.
short_calls_can_be_hidden() {
	"$SLEDTRACE" replay -i "$TRACE" --min-duration 0.45 >"$TREE" && tree_has 'planted() {' &&
		"$SLEDTRACE" replay -i "$TRACE" --min-duration 3600 >"$TREE" && tree_has run_rounds &&
		! grep 'planted\|phase1' "$TREE"
}

# The buffer holds about half of the slow call's calls of helper().
reach_is_told() {
	slow_round helper --etm=64K long || return
	tree_has "reaches back at least [0-9.]* m*s, and has only part of the slow call\(; [0-9] more had no .*\)*$" &&
		tree_has '} /\* planted \*/ /\* at least [0-9]* instructions, began earlier' &&
		tree_has "hardware trace begins" && phases_are_in_place &&
		same "control_step() { read_sensor(); }" "$(round 1)"
}

open_calls() {
	sed -n 's/.*| #[0-9]* *\([a-z_]*\).*/\1/p' "$TREE" | xargs
}

crash_has_unhooked_frames() {
	start_controller crash && start_recording --etm && start_unit 0 && end_rounds &&
		same "planted recover control_step run_rounds" "$(open_calls)"
}

# Each file has the hardware trace since the one before.
snapshot_has_helper() {
	snapshots=$((snapshots + 1))
	kill -USR1 "$capture" && ./await "data.$snapshots, and" "$LOG" "$capture" &&
		"$SLEDTRACE" replay -i "$TRACE.$snapshots" | grep 'helper()'
}

signal_freezes_and_goes_on() {
	snapshots=0
	start_controller hang && start_recording --etm || return
	start_unit 0
	await_target && snapshot_has_helper && ! snapshot_has_helper
	result=$?
	kill -INT "$capture"
	end_rounds && [ "$result" = 0 ] && same 2 "$snapshots"
}

# Without context IDs, only the switch records can name the thread.
capture_names_the_thread() {
	start_controller crash busy && start_tool etm capture --via perf && start_unit 0 && end_rounds &&
		tree_has "^# thread $target (controller)" && tree_has 'helper();'
}

among_several() {
	sleep 600 &
	others=,$!
	shows_planted slow && grep -- "--etm traces process $target;" "$LOG"
	set -- $?
	kill "${others#,}"
	others=''
	return "$1"
}

# Nothing plays the unit here.
command_without_trace() {
	"$SLEDTRACE" record --etm --attach ptrace -o "$TRACE" -f main -- ./controller 2>"$LOG"
	grep "the hardware trace is empty" "$LOG" && "$SLEDTRACE" replay -i "$TRACE" >"$TREE" &&
		tree_has "hardware trace is not shown" && tree_has "main()"
}

refused_untouched() {
	start_controller slow
	before=$(cat "/proc/$target/maps")
	rm -f "$TRACE"
	fails_with "$("$SLEDTRACE" doctor | grep -o 'it takes an ARM chip.*')" \
		"$SLEDTRACE" record -p "$target" --trigger control_step:1 --etm -o "$TRACE" &&
		same "$before" "$(cat "/proc/$target/maps")" && [ ! -e "$TRACE" ]
	status=$?
	stop_target
	return "$status"
}

check "--etm is refused before the attach where there is no CoreSight" refused_untouched
check "a size that perf cannot take is refused" fails_with "power of two" \
	"$SLEDTRACE" record -p 1 --etm=100K
check "so is a choice that hides hooked calls" fails_with "leave out --min-duration" \
	"$SLEDTRACE" record -p 1 --etm --depth 2

standin protocol="$oldest"
check "the first of several processes has hardware trace" among_several
check "an unhooked function shows inside the slow call" shows_planted slow
check "only hooked calls have times" only_hooks_give_times
check "the timeline has it as an instant" timeline_has_instants
check "--min-duration keeps what may be long" short_calls_can_be_hidden
check "a pipe still gives the hooked calls" pipe_has_the_hooked_calls
check "a crash has the unhooked function in its backtrace" crash_has_unhooked_frames
check "SIGUSR1 freezes the trace too" signal_freezes_and_goes_on
check "etm capture names a thread while another shares the sink" capture_names_the_thread
check "a command can be started, and an empty trace is told" command_without_trace
check "a buffer that has wrapped says how far it reaches" reach_is_told

standin protocol=4 el2=1 sink=tmc_etr sink_size=131072
storage=--compress
check "ETMv4 at EL2, with an ETR, into a compressed trace" shows_planted slow
storage=
standin protocol=4 el2=1 ete=1 sink=trbe
program=no-sleds
check "ETE with a TRBE for each CPU, and hooks that move instructions" shows_planted slow
start_target
finish
