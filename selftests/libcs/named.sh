#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2119
#
# Threads, children, jumps, exceptions and a plug-in, in programs that have their symbols.

# shellcheck source=selftests/libcs/lib.sh
. ./lib.sh

export PLUGIN="$PWD/bin/named/plugin.so"

# scenes running|command LINK ATTACH
scenes() {
	trace_scenes "$1" "bin/named/$2" --attach "$3" || return
	is_whole && scenes_are_exact && expect_calls jump_to_start 1 &&
		expect "its returns" 0 "$(field jump_to_start returned)" || return
	[ "$1" = running ] || expect_returned in_constructor || return
	[ "$2" != dynamic ] || plugin_is_exact
}

# everything LINK: the C library's functions too.
everything() {
	trace_running "bin/named/$1" -f '*' && scenes_are_exact
}

for link in $(links); do
	check "$link, attached by $ATTACH" scenes running "$link" $ATTACH
	check "$link, started with ptrace" scenes command "$link" ptrace
	check "$link, with every function hooked" everything "$link"
done

handler() {
	trace_command bin/handler -f throw_handler -f catch_fault && grep 'caught 10' "$OUTPUT" &&
		is_left throw_handler 10 && expect_returned catch_fault
}
if bin/handler 2>&1 | grep -q 'caught 10'; then
	check "an exception leaves a traced signal handler" handler
else
	skip "an exception leaves a traced signal handler" "that fails here even untraced"
fi

tap_done
