#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# All that --why records with BPF.

# shellcheck source=selftests/why/lib.sh
. ./lib.sh

has_source bpf || skip_all "$(grep 'going on without' "$MESSAGES")"

FUTEX='syscall futex[_a-z0-9]*'
BY_HELPER='blocked - by=helper/[0-9]+ traced'

# The holder's ID is that of the thread that ends the wait.
is_held() {
	has "$1 $FUTEX on=$2 lock=$3 holder=" "@waits $FUTEX on=$2 lock=$3 holder=helper " || return
	holder=$(sed -n "s/^$1 .* holder_tid=\([0-9]*\) .*/\1/p" "$EVENTS" | head -n 1)
	has "$1 $BY_HELPER by_pid=[0-9]+ by_tid=$holder "
}

names_mutexes() {
	is_held scene_mutex 'plain_lock\+0' mutex && is_held scene_member 'device\+64' mutex &&
		is_held scene_heap '\?\+0' mutex && is_held scene_robust 'robust_lock\+0' mutex &&
		is_held scene_pi 'pi_lock\+0' pi
}

names_other_waits() {
	is_held scene_reader 'table_lock\+8' rwlock && is_held scene_writer 'table_lock\+12' rwlock &&
		has "scene_condition $FUTEX on=news\+[0-9]+ lock=wait holder=\?" \
			"scene_semaphore $FUTEX on=tickets\+0 lock=wait holder=\?" \
			"scene_condition $BY_HELPER" "scene_semaphore $BY_HELPER"
}

names_files() {
	has "scene_fifo syscall read on=(.*/)?fifo result=1" "scene_fifo $BY_HELPER" \
		"scene_fifo syscall read on=/dev/zero result=1" \
		"scene_pipe syscall p?poll[_a-z0-9]* on=pipe" \
		"scene_error syscall f?access[at2]* on=/no/such/file result=-2 "
}

names_mappings() {
	at_least_events 64 'scene_anonymous fault - on= at=' &&
		at_least_events 64 'scene_file fault - on=(.*/)?pages at='
}

names_strangers() {
	stranger="by=stranger/$(printed priority) foreign by_pid=$(printed stranger) "
	has "scene_pipe blocked - $stranger" "scene_pipe runnable .* woken" "@ run - $stranger" || return
	cpu=$(sed -n 's/^scene_preempted runnable .* cpu=\([0-9]*\) .*/\1/p' "$EVENTS" | head -n 1)
	has "@ run - $stranger.* cpu=$cpu " && lacks '@stranger '
}

sees_interrupts() {
	has 'scene_sleep syscall [a-z_]*nanosleep' 'scene_sleep blocked [a-zA-Z].* interrupt=' \
		'scene_spin interrupt [a-zA-Z]' || grep 'scene_sleep blocked - by=ktimers' "$EVENTS"
}

sees_everything() {
	record_scenes "$@" && has 'method bpf sources 0x7f' && names_mutexes && names_other_waits &&
		names_files && names_mappings && sees_interrupts
}

# Whether it is read by the index or from a copy that was cut.
keeps_to_a_window() {
	# shellcheck disable=SC2046 # two numbers
	set -- $(sed -n 's/^scene_member syscall .* lock=mutex .* from=\([0-9]*\) ns=/\1 /p' "$EVENTS")
	"$SLEDTRACE" cut -i "$TRACE" -o "$TRACE.cut" --time "$(($1 + $2 / 2))ns+1000ns" &&
		list_events "$TRACE" '' $(($1 + $2 / 2)) 1000 && sort "$EVENTS" >"$EVENTS.window" &&
		has "scene_member $FUTEX on=device" "@.* on=device.* ns=$2\$" && lacks 'scene_mutex' &&
		list_events "$TRACE.cut" && sort "$EVENTS" | diff "$EVENTS.window" -
}

splits_waiting() {
	make_report && at_least "blocked" 2000000 "$(field scene_mutex blocked_ns)" &&
		at_least "preempted" 1 "$(field scene_preempted preempted_ns)"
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
		"@forever syscall read on=pipe"
}

ends_in_deadlock() {
	get_stuck 0 --why && stop_recording && list_events && shows_deadlock &&
		has '@[a-z]* syscall read on=pipe.* result=1 .*earlier' '@forever blocked .*earlier' \
			'@[a-z]* blocked - by=waits/[0-9]+ traced .*earlier'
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

check "it records every source" record_scenes --why -- "$WAITS"
check "none is left out" has 'method bpf sources 0x7f'
check "a mutex has its symbol, its holder and its waker" names_mutexes
check "so has a written rwlock; a condition and a semaphore have no holder" names_other_waits
check "a descriptor has the name that it had then" names_files
check "a fault has the mapping that was there then" names_mappings
check "a waker and a preempter are named in any process" names_strangers
check "interrupts are seen, and are told from wakers" sees_interrupts
if [ -n "$(printed page)" ]; then
	check "faults are major as the kernel counts them" counts_major_faults
else
	skip "faults are major as the kernel counts them" "there is no userfaultfd"
fi
if [ -n "$(printed real-time)" ]; then
	check "a priority is lent, and given back" has '@[a-z]* priority - by=waits/69 traced .* priority=69 ' \
		'@[a-z]* priority - priority=1[0-3][0-9] ' 'scene_pi blocked .* priority=69 '
else
	skip "a priority is lent, and given back" "this user has no real-time priorities"
fi
check "the times of --off-cpu come with it" splits_waiting
check "a window and a cut have the same events" keeps_to_a_window
check "in flight, with the system call's clock" sees_everything --why --flight 8M --clock syscall \
	-- "$WAITS"
check "that clock's calls are left out" lacks '.* syscall clock_gettime'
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
check "lost events are marked" ending_target marks_losses
tap_done
