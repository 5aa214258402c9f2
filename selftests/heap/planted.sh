#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Planted leaks are found to the byte, where there is the least to go by.

# shellcheck source=selftests/heap/lib.sh
. ./lib.sh

UNSTRIPPED=bin/bare
[ -d $UNSTRIPPED ] || UNSTRIPPED=$BIN

names_afterwards() {
	start_target "$BIN/stripped" && run_target && grep -q '"stripped+0x[0-9a-f]*"' "$REPORT" &&
		! grep -q by_malloc "$REPORT" && make_report --sysroot "$UNSTRIPPED" &&
		leaks_as_printed
}

check "a stripped program is unwound, and named afterwards" names_afterwards
check "a static program" leaks_are_exact bin/static/leaks
if "$SLEDTRACE" list -f _start bin/static/leaks 2>/dev/null | grep -qw _start; then
	check "the entry point has its name" grep -q '"main", .*"_start[_c]*"]' "$REPORT"
else
	skip "the entry point has its name" "this C library does not mark _start as a function"
fi
tap_done
