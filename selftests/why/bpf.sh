#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# All that --why records with BPF, in one recording.

# shellcheck source=selftests/why/lib.sh
. ./lib.sh

has_source bpf || skip_all "$(grep 'going on without' "$MESSAGES")"

names_strangers() {
	stranger="by=stranger/$(printed priority) foreign by_pid=$(printed stranger) "
	has "scene_pipe blocked - $stranger" "scene_pipe runnable .* woken" "@ run - $stranger" || return
	cpu=$(sed -n 's/^scene_preempted runnable .* cpu=\([0-9]*\) .*/\1/p' "$EVENTS" | head -n 1)
	has "@ run - $stranger.* cpu=$cpu " && lacks '@stranger '
}

names_who_is_yielded_to() {
	"$SLEDTRACE" explain --json -i "$TRACE" -f scene_yield | grep '"preempted".*"thread": "stranger"'
}

sees_first_waits() {
	grep -m 1 '^@helper ' "$EVENTS" | grep '^@helper runnable .* woken '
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

check "it records every source" record_scenes --why -- "$WAITS"
check "none is left out" has 'method bpf sources 0x7f'
check "a mutex has its symbol, its holder and its waker" names_mutexes
check "so has a written rwlock; a condition and a semaphore have no holder" names_other_waits
check "a descriptor has the name that it had then" names_files
check "a fault has the mapping that was there then" names_mappings
check "a waker and a preempter are named in any process" names_strangers
check "so is the task that a thread yields to" names_who_is_yielded_to
if [ "$(readlink /proc/self/ns/pid)" = 'pid:[4026531836]' ]; then
	check "a new thread begins with a wait for a CPU" sees_first_waits
else
	skip "a new thread begins with a wait for a CPU" "this is an inner PID namespace"
fi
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
tap_done
