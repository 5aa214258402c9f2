#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Return addresses are left alone on request.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

# returns PLACE PROGRAM [OPTION]...
returns() {
	place=$1 program=$2 && shift 2
	"$SLEDTRACE" record -o "$TRACE" -f 't_*' "$@" -- "$program" >"$OUTPUT" 2>"$MESSAGES" &&
		make_report && expect "the return" "$place" "$(cat "$OUTPUT")" &&
		expect_calls t_returns_home 1
}

check "a hook diverts the return" returns elsewhere bin/walker
check "--entry-only does not" returns home bin/walker --entry-only
tap_done
