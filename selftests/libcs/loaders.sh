#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2119
#
# Copies of musl stand in for a build with no room in its notifier, and for a library like bionic.

# shellcheck source=selftests/libcs/lib.sh
. ./lib.sh

export PLUGIN="$PWD/bin/named/plugin.so"

short_notifier() {
	trace_scenes running bin/short/scenes && is_whole && scenes_are_exact && plugin_is_exact
}

unknown_library() {
	trace_scenes running bin/unknown/scenes && is_called_untested && counts_are_exact &&
		expect_calls plugin_catch_one 10 &&
		expect "diverted returns" 0 "$(field '*' returned)"
}

unknown_loader() {
	trace_scenes running bin/short-unknown/scenes && is_called_untested && counts_are_exact &&
		grep 'libraries that are loaded later will not be traced' "$MESSAGES"
}

keeps_cancellation() {
	fails_with 'pthread_cancel\(\) would miss' "$SLEDTRACE" record -o "$TRACE" --method patch \
		-f __syscall_cp_asm -- bin/named/static
}

check "a notifier that is shorter than a branch is hooked where it is called" short_notifier
check "an unknown library gets entries only, and its loader is found" unknown_library
if [ "$(uname -m)" = aarch64 ]; then
	skip "a loader that cannot be hooked is reported" "every function has room for a branch"
else
	check "a loader that cannot be hooked is reported" unknown_loader
fi
check "the routine in which threads are cancelled is not moved" keeps_cancellation

tap_done
