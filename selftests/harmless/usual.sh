#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The cases with the usual sled and with none, and with the C library's own functions hooked.

# shellcheck source=selftests/harmless/cases.sh
. ./cases.sh

# Only the children exec.
library_children() {
	unharmed "$BIN/children" -f fork -f vfork -f posix_spawn -f execve &&
		expect_calls fork 10 vfork 10 posix_spawn 10 execve 0 && expect_returned fork posix_spawn
}

library_jumps() {
	unharmed "$BIN/leaps" -f '*setjmp' -f '*longjmp' -f '*sigprocmask' -f pthread_sigmask &&
		expect_calls __sigsetjmp 198 && expect_callers traced_after 'traced_catch;traced_after'
}

entries_only() {
	unharmed "$BIN/$1" --entry-only && expect "calls that returned" 0 "$(field '*' returned)"
}

check_kind "${BIN##*/}"
check_kind moved
check "functions that are watched can be traced as well" library_children
check "so can those of a jump" library_jumps
check "entries only: children stay out of the trace" entries_only children
check "entries only: a handler swaps to another coroutine" entries_only 'interrupts swap'

tap_done
