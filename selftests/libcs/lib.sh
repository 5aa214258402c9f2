# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
#
# Runs programs/scenes.c, and knows what its trace must hold.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# The two ways to begin a recording share out the two ways to attach.
ATTACH=ptrace
! has_module || ATTACH=module

# links: the ways in which the program has been linked.
links() {
	for link in dynamic static static-pie; do
		[ ! -e "bin/named/$link" ] || echo $link
	done
}

# trace_command PROGRAM [OPTION]...
trace_command() {
	program=$1
	shift
	"$SLEDTRACE" record -o "$TRACE" "$@" -- "$program" >"$OUTPUT" 2>"$MESSAGES" &
	recorder=$!
	finish_recording
}

# trace_scenes running|command PROGRAM [OPTION]...: chooses the functions by name.
trace_scenes() {
	how=$1
	shift
	"trace_$how" "$@" -f 'in_*_thread' -f cancel_thread -f 'in_[pc]*' -f start_child \
		-f 'jump_[aot]*' -f after_jump -f '*catch_*' -f '*pass_on' -f '*throw_one'
}

# No warning, and nothing that the trace leaves in doubt.
is_whole() {
	! grep 'uncounted\|cannot watch\|not recognised\|may unwind' "$MESSAGES" &&
		! grep uncounted "$REPORT"
}

# is_left FUNCTION COUNT: by a jump or an exception, each time.
is_left() {
	expect "calls of $1 that were left" "$2" "$(field "$1" unwound)"
}

is_called_untested() {
	grep 'C library is not recognised and untested' "$MESSAGES" &&
		expect uncounted true "$(field uncounted)"
}

# The children's calls stay out, and each short thread is one of its own.
counts_are_exact() {
	expect "what the program printed" 'total 2040' "$(tail -n 1 "$OUTPUT")" &&
		expect_calls in_old_thread 2000 in_short_thread 20 start_child 10 in_parent 10 \
			in_child 0 jump_about 10 jump_out 10 after_jump 10 catch_one 10 pass_on 10 \
			throw_one 10 cancel_thread 1 &&
		at_least threads 23 "$("$SLEDTRACE" info -i "$TRACE" | grep -c '^thread [0-9]')"
}

# lands_in_place [OPTION]...: the call after a jump is not beneath the one that was left.
lands_in_place() {
	"$SLEDTRACE" export -i "$TRACE" --format folded "$@" >"$TAP_TMP/paths" &&
		grep -q 'jump_about;after_jump' "$TAP_TMP/paths" &&
		! grep 'jump_out;.*after_jump' "$TAP_TMP/paths"
}

# scenes_are_exact [OPTION]...: those of a view.
scenes_are_exact() {
	counts_are_exact &&
		expect_returned in_old_thread in_short_thread start_child jump_about catch_one \
			cancel_thread &&
		is_left jump_out 10 && is_left pass_on 10 && is_left throw_one 10 &&
		lands_in_place "$@"
}

plugin_is_exact() {
	expect_calls plugin_catch_all 1 plugin_catch_one 10 plugin_throw_one 10 &&
		expect_returned plugin_catch_all plugin_catch_one && is_left plugin_pass_on 10
}
