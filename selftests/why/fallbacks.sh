#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What --why records without BPF. A look at /proc can come late, so these wait for it by snapshots.

# shellcheck source=selftests/why/lib.sh
. ./lib.sh

shows_deadlock() {
	proc_knows_syscalls || { has "@left blocked .* open" && lacks '.* syscall '; return; }
	has "scene_deadlock $FUTEX on=right_lock\+0 lock=mutex holder=right .* sampled" \
		"@right $FUTEX on=left_lock\+0 lock=mutex holder=left .* open" "@left blocked .* open" \
		"@forever syscall read on=pipe.* open"
}

samples_deadlock() {
	get_stuck 0 "--why=$1" --flight 1M || return
	for n in 1 2 3 4 5 6 7 8 9 10; do
		kill -USR1 "$recorder" && wait_for "wrote .*\\.$n, " "$MESSAGES" "$recorder" &&
			list_events "$TRACE.$n" && shows_deadlock >"$TAP_TMP/missing" && break
	done
	stop_recording && list_events "$TRACE.$n" && shows_deadlock && has "method $1" &&
		grep -- '--why: .*no wakers' "$MESSAGES" && "$SLEDTRACE" info -i "$TRACE" | grep 'no wakers'
}

sees_switches_and_faults() {
	has 'method perf sources 0x21' 'scene_mutex blocked' 'scene_preempted runnable' &&
		at_least_events 64 'scene_anonymous fault - on= at=' &&
		at_least_events 64 'scene_file fault - on=.*/pages at=' && lacks '.* by='
}

by_perf() {
	record_scenes --why=perf -- "$WAITS" && sees_switches_and_faults || return
	[ -z "$(printed page)" ] || counts_major_faults
}

without_root() {
	fresh_scenes && chmod 755 "$TAP_TMP" && cp "$WAITS" "$(command -v "$SLEDTRACE")" "$SCENES" &&
		setpriv --reuid 65534 --regid 65534 --clear-groups "$SCENES/${SLEDTRACE##*/}" record --why \
			-o "$SCENES/trace" -f 'scene_*' -- "$SCENES/waits" all "$SCENES" 2>"$MESSAGES" &&
		grep 'BPF would tell more' "$MESSAGES" && list_events "$SCENES/trace" &&
		sees_switches_and_faults
}

check "/proc shows a deadlock" ending_target samples_deadlock proc
check "two different sources are refused" fails_with 'name different sources' \
	"$SLEDTRACE" record --why=proc --off-cpu=perf -- "$WAITS"
if has_source perf; then
	check "so does perf" ending_target samples_deadlock perf
	check "perf has switches, and faults with their mappings" by_perf
	if [ "$SLEDTRACE_TARGET" = host ] && [ "$(id -u)" = 0 ] &&
		[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]; then
		check "it is what a user without root gets" without_root
	else
		skip "it is what a user without root gets" "that needs setpriv, root and a kernel that allows it"
	fi
else
	check "without perf, /proc is the default" record_scenes --why -- "$WAITS"
	check "and the trace says so" has 'method proc'
fi
tap_done
