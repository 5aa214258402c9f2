#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --why with BPF: beside other options, at the ends of a recording, and with a full ring.

# shellcheck source=selftests/why/lib.sh
. ./lib.sh

has_source bpf || skip_all "$(grep 'going on without' "$MESSAGES")"

sees_everything() {
	record_scenes "$@" && has 'method bpf sources 0x7f' && names_mutexes && names_other_waits &&
		names_files && names_mappings && sees_interrupts
}

leaves_out_uprobes_calls() {
	record_scenes --why --method uprobe -f pthread_mutex_unlock -- "$WAITS" &&
		"$SLEDTRACE" report -i "$TRACE" | grep pthread_mutex_unlock &&
		has "scene_mutex $FUTEX" && lacks '[^ ]* syscall (-|u(ret)?probe) '
}

names_later() {
	CHOSEN='*' record_scenes --why -- "$WAITS-stripped" && lacks '.* on=plain_lock' &&
		mkdir "$TAP_TMP/root" && cp "$WAITS" "$TAP_TMP/root/waits-stripped" &&
		list_events "$TRACE" "$TAP_TMP/root" && has '.* on=device\+64 lock=mutex'
}

shows_deadlock() {
	has "scene_deadlock $FUTEX on=right_lock\+0 lock=mutex holder=right" \
		"@left $FUTEX on=right_lock\+0 lock=mutex holder=right" \
		"@right $FUTEX on=left_lock\+0 lock=mutex holder=left" "@left blocked" \
		"@forever blocked" || return
	! proc_knows_syscalls || has "@forever syscall read on=pipe"
}

ends_in_deadlock() {
	get_stuck 0 --why && stop_recording && list_events && shows_deadlock &&
		has '@forever blocked .*earlier' '@early blocked - by=waits/[0-9]+ traced .*earlier' || return
	! proc_knows_syscalls || has '@early syscall read on=pipe.* earlier'
}

# The storm pushes all else out of the window.
snapshot_shows_deadlock() {
	get_stuck 3000 --why --flight 64K && kill -USR1 "$recorder" &&
		wait_for 'wrote .*\.1, ' "$MESSAGES" "$recorder" && stop_recording &&
		list_events "$TRACE.1" && shows_deadlock &&
		has '@left syscall .* open' '@left blocked .* open' '@waits lost .*forgotten' &&
		list_events && shows_deadlock
}

trigger_shows_deadlock() {
	get_stuck 0 --why --trigger scene_deadlock:1s && finish_recording && list_events &&
		shows_deadlock
}

marks_losses() {
	start_target "$WAITS" deadlock 50000 && start_recording -f 'scene_*' --why &&
		kill -STOP "$recorder" && go && wait_for '^stuck' "$OUTPUT" "$target"
	kill -CONT "$recorder"
	stop_recording && grep 'events of --why were lost' "$MESSAGES" && list_events && has '@ lost'
}

follows_into_another_process() {
	mkfifo "$TAP_TMP/pair" && start_target "$WAITS" pair "$TAP_TMP/pair" || return
	reader=$target
	{ start_target "$WAITS" pair "$TAP_TMP/pair" "$reader" &&
		start_recording -p "$reader" -f 'scene_*' --why && kill -USR1 "$reader" && go &&
		finish_target && wait "$reader"; } || { kill -KILL "$reader"; return 1; }
	finish_recording && "$SLEDTRACE" explain --json -i "$TRACE" -f scene_answer | tee "$EVENTS" &&
		has ".*\"read\", \"file\": \".*pair\".*\"thread\": \"writer\", \"pid\": $target," \
			'.*"of": "writer".*nanosleep'
}

check "in flight, with the system call's clock" sees_everything --why --flight 8M --clock syscall \
	-- "$WAITS"
check "that clock's calls are left out" lacks '.* syscall clock_gettime'
if "$SLEDTRACE" doctor | grep -q '^uprobes *yes'; then
	check "so are those of a uprobe" leaves_out_uprobes_calls
else
	skip "so are those of a uprobe" "there are no uprobes"
fi
if unshare -pf true 2>/dev/null; then
	check "in a followed child with a PID namespace" sees_everything --why --follow \
		-- unshare -pf "$WAITS"
else
	skip "in a followed child with a PID namespace" "this user cannot make one"
fi
if [ -x bin/compat/waits ] && grep -q '^KernelPageSize: *4 kB' /proc/self/smaps; then
	check "in a 32-bit program" sees_everything --why -- bin/compat/waits
fi
check "--sysroot names the locks of a stripped program" names_later
check "waits from before the recording, and past its end" ending_target ends_in_deadlock
check "in a snapshot, also from before its window" ending_target snapshot_shows_deadlock
check "and at a trigger" ending_target trigger_shows_deadlock
check "a wait is followed into a second process" ending_target follows_into_another_process
check "lost events are marked" ending_target marks_losses
tap_done
