#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The main job on a board's files, which have no symbols, no section headers and no build IDs:
# record whatever is found, and get the names afterwards from the builds that have them.

# shellcheck source=selftests/libcs/lib.sh
. ./lib.sh

export PLUGIN="$PWD/bin/stripped/plugin.so"

make_report() {
	"$SLEDTRACE" report --json -i "$TRACE" --sysroot bin/named >"$REPORT"
}

counts() {
	trace_running bin/stripped/counts -f '*' --object counts && is_whole &&
		expect_calls outer 100000 inner 200000 && expect_returned outer inner &&
		expect_same_output bin/stripped/counts
}

# scenes running|command LINK ATTACH
scenes() {
	later=
	[ "$2" != dynamic ] || later='--object plugin.so --allow-later'
	# shellcheck disable=SC2086 # a list of options
	"trace_$1" "bin/stripped/$2" --attach "$3" -f '*' --object "$2" $later || return
	is_whole && scenes_are_exact --sysroot bin/named || return
	[ "$1" = running ] || expect_returned in_constructor || return
	[ "$2" != dynamic ] || plugin_is_exact
}

check "four threads make 300,000 calls" counts
for link in $(links); do
	check "$link, attached by ptrace" scenes running "$link" ptrace
	check "$link, started with $ATTACH" scenes command "$link" $ATTACH
done

tap_done
