#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --max-overhead drops the hot functions and no others, while threads are calling them. See
# programs/spin.c.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

await_drop() {
	wait_for "^sledtrace: dropped .*\\b$1\\b" "$MESSAGES" "$recorder"
}

# begin 'PROGRAM [ARGUMENT]' OPTION...: up to where hot() has been dropped.
begin() {
	program=$1
	shift
	# shellcheck disable=SC2086 # a list of words
	start_target $program && start_recording "$@" && go && await_drop hot
}

second_phase() {
	go && wait_for '^second phase' "$OUTPUT" "$target"
}

end() {
	go && finish_target && finish_recording
}

is_dropped() {
	grep -q "\"function\": \"$1\"[^}]*dropped_at_ns" "$REPORT"
}

# is_whole FUNCTION: but for any calls that were lost, as they may be on a busy machine.
is_whole() {
	! is_dropped "$1" && at_most "calls of $1" "$(printed "$1")" "$(field "$1" calls)" &&
		at_least "calls of $1" "$(printed "$1")" $(($(field "$1" calls) + $(field lost))) &&
		! grep '"uncounted"' "$REPORT"
}

# try NAME TEST [ARGUMENT]...
try() {
	name=$1
	shift
	check "$name" run "$@"
}

run() {
	"$@" && return
	cat "$MESSAGES"
	kill_recorder
	end_target
	return 1
}

hot_ones() {
	begin "$BIN/spin" --max-overhead 10% "$@" && await_drop named && second_phase && end &&
		is_dropped hot && is_whole cold && ! is_dropped batch &&
		"$SLEDTRACE" report -i "$TRACE" | grep '^ *>[0-9]* .* hot .*(dropped at '
}
try "the hot functions are dropped, and the others stay exact" hot_ones
if has_module; then
	try "with the direct transport" hot_ones --transport direct
	try "without the module" hot_ones --attach ptrace
fi

late_library() {
	begin "$BIN/spin $BIN/plugin.so" --max-overhead 10% && second_phase &&
		await_drop plugin_hot && end && is_whole plugin_cold &&
		expect "times hooked" 1 "$(grep -c 'hooked .* in plugin.so' "$MESSAGES")"
}
try "it keeps watching, also in a library that comes later" late_library

# kept OPTION...
kept() {
	begin "$BIN/spin" --max-overhead 10% --flight 64K "$@" &&
		wait_for 'never dropped' "$MESSAGES" "$recorder" && second_phase && end &&
		is_dropped hot && ! is_dropped named && ! is_dropped cold
}
try "a function that -f spells out is kept" kept -f 'h*t' -f named -f 'c*d'
try "so is one of --args" kept --args named@unsigned
try "and one of a trigger" kept --trigger named:1h

left_out() {
	begin "$BIN/spin" --max-overhead 10% --depth 1 && second_phase && end && ! is_dropped batch &&
		"$SLEDTRACE" report -i "$TRACE" | grep 'takes no level of --depth'
}
try "calls that --depth leaves out count too" left_out

child() {
	begin "$BIN/spin" --max-overhead 10% --follow && await_drop named && second_phase && end &&
		"$SLEDTRACE" info -i "$TRACE" | grep "^process $(printed child) .*: 2 calls"
}
try "a new child does without what has been dropped" child

brief_children() {
	"$SLEDTRACE" record -o "$TRACE" --follow --max-overhead 10% -f 'tin[y]' -f outer -- \
		sh -c "for i in 1 2 3 4 5 6; do $BIN/loop 400; done" && make_report && is_dropped tiny &&
		at_most "calls of tiny" $((5 * 800000)) "$(field tiny calls)"
}
check "even if each child ends before it is looked at" brief_children

by_default() {
	begin bin/plain/spin && grep 'keep the overhead under 10%; .* budget' "$MESSAGES" &&
		second_phase && end && is_whole cold
}
try "with no -f and no sleds, there is a budget" by_default

restored() {
	start_target "$BIN/spin" && before=$(code_checksum "$target") &&
		start_recording --max-overhead 10% && go && await_drop hot && stop_recording &&
		expect "the code" "$before" "$(code_checksum "$target")" && second_phase && go &&
		finish_target
}
try "the code is restored at the end" restored

switched_off() {
	"$SLEDTRACE" record -o "$TRACE" --max-overhead off -- bin/plain/loop 3 2>"$MESSAGES" &&
		make_report && expect_calls tiny 6000 && ! grep budget "$MESSAGES"
}
check "which 'off' does away with" switched_off

for value in 0 0.5 2000% ten 10x -5%; do
	check "'$value' is no budget" fails_with "is not a percentage" \
		"$SLEDTRACE" record --max-overhead "$value" -- true
done
check "--etm needs every call" fails_with "leave out .*--max-overhead" \
	"$SLEDTRACE" record --max-overhead 10% --etm -- true

tap_done
