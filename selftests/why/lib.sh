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
