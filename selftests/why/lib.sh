# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Records programs/waits.c with --why, and reads the result. A test script sources only this.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

WAITS=$BIN/waits
EVENTS=$TAP_TMP/events
SCENES=$TAP_TMP/scenes

# list_events [TRACE [ARGUMENT]...]: as events.c prints them.
list_events() {
	[ $# != 0 ] || set -- "$TRACE"
	bin/events "$@" >"$EVENTS" || ! grep -B3 '^that event' "$EVENTS"
}

# has PATTERN...: each matches an event. If not, those of the same function or thread are shown.
has() {
	for pattern; do
		grep -Eq -- "^$pattern" "$EVENTS" && continue
		echo "nothing matches '$pattern' among:"
		grep -E -- "^${pattern%% *} " "$EVENTS" | grep -v ' interrupt [^=]*interrupt=' | tail -n 20
		return 1
	done
}

lacks() {
	! grep -E -- "^$1" "$EVENTS"
}

# at_least_events COUNT PATTERN
at_least_events() {
	at_least "events like '$2'" "$1" "$(grep -Ec -- "^$2" "$EVENTS")"
}

counts_major_faults() {
	has "scene_major fault - on= at=$(printed page) " 'scene_major fault - on=(.*/)?uncached ' &&
		expect "major faults" "$(printed major)" "$(grep -c '^scene_major fault .* major' "$EVENTS")"
}

fresh_scenes() {
	rm -rf "$SCENES" && mkdir -m 777 "$SCENES"
}

# record_scenes [OPTION]... -- [LAUNCHER]... PROGRAM
record_scenes() {
	fresh_scenes
	"$SLEDTRACE" record -o "$TRACE" -f "${CHOSEN:-scene_*}" "$@" all "$SCENES" >"$OUTPUT" \
		2>"$MESSAGES"
	grep '^stranger' "$OUTPUT" || { cat "$MESSAGES" && return 1; }
	list_events
}

# get_stuck STORM [OPTION]...: sets $target and $recorder, and returns once there is a deadlock.
get_stuck() {
	start_target "$WAITS" deadlock "$1" && shift && start_recording -f 'scene_*' "$@" && go &&
		wait_for '^stuck' "$OUTPUT" "$target"
}

# ending_target COMMAND...
ending_target() {
	"$@"
	set -- $?
	end_target
	wait
	return "$1"
}

# The boards have these, so there a refusal is a failure.
has_source() {
	case $SLEDTRACE_TARGET in
	arm* | x86_64*) ;;
	*) "$SLEDTRACE" record -o "$TRACE" -f main "--why=$1" -- "$WAITS" 2>"$MESSAGES"
		! grep -q 'going on without' "$MESSAGES" ;;
	esac
}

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
		"scene_several syscall p?poll[_a-z0-9]* on=/dev/null result=1" \
		"scene_several syscall p?poll[_a-z0-9]* on=\? result=0" \
		"scene_several syscall [_a-z]*select[_a-z0-9]* on=/dev/null result=1" \
		"scene_several syscall [_a-z]*select[_a-z0-9]* on=(.*/)?fifo result=0" \
		"scene_error syscall f?access[at2]* on=/no/such/file result=-2 "
}

names_mappings() {
	at_least_events 64 'scene_anonymous fault - on= at=' &&
		at_least_events 64 'scene_file fault - on=(.*/)?pages at='
}

sees_interrupts() {
	has 'scene_sleep syscall [a-z_]*nanosleep' 'scene_sleep blocked [a-zA-Z].* interrupt=' \
		'scene_spin interrupt [a-zA-Z]' || grep 'scene_sleep blocked - by=ktimers' "$EVENTS"
}

# 32-bit ARM has this from Linux 5.15.
proc_knows_syscalls() {
	! grep -q "/proc does not tell" "$MESSAGES"
}
