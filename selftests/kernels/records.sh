#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A short tour for a tool that was built in an unusual way.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

[ -x bin/uprobes ] || skip_all "it is about 32-bit ARM"

counts() {
	trace_running bin/uprobes -f 'sled_*' -f 'probed_*' "$@" &&
		expect_calls sled_outer 1000 probed_leaf 2000 && expect_returned sled_outer probed_leaf
}

launches() {
	"$SLEDTRACE" record -o "$TRACE" -f 'sled_*' "$@" -- bin/uprobes && make_report &&
		expect_calls sled_outer 1000 sled_inner 2000
}

check "it attaches by ptrace" counts --attach ptrace
check "it attaches with the module" counts --attach module
check "it starts and follows a program" launches --follow --off-cpu=perf --compress
tap_done
