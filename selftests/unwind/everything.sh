#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Unwinding works when the unwinder, the C library and the C++ library are hooked themselves.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

# traced PROGRAM SCENARIO...: with $OPTIONS, which choose the functions.
traced() {
	set -f
	# shellcheck disable=SC2086 # several words
	"$SLEDTRACE" record -o "$TRACE" $OPTIONS -- "$@" >"$OUTPUT" 2>"$MESSAGES"
	set +f
	cat "$MESSAGES"
	make_report && as_alone "$@" && ! grep misplaced "$REPORT"
}

exceptions() {
	traced "$1" basic libraries cancel fork && expect_calls t_catch 4 t_throw 3 t_call 3
}

exceptions_have_exits() {
	exceptions "$1" && expect_returned t_catch && expect_unwound t_destroy 2 __cxa_throw 4
}

cancellation() {
	traced "$1" cancel callers && expect_calls t_middle 2 t_descend 700 &&
		expect_returned t_descend
}

for flavour in bare bare-static; do
	OPTIONS='-f * --method patch'
	[ ! -f "bin/$flavour/throws" ] ||
		check "exceptions, $flavour" exceptions_have_exits "bin/$flavour/throws"
	check "cancellation and backtrace(), $flavour" cancellation "bin/$flavour/cancels"
done

# Thumb code takes no uprobe.
if has_uprobes && [ "$(uname -m)" != armv7l ]; then
	OPTIONS='-f t_* --method uprobe'
	check "exceptions, by uprobes" exceptions bin/bare/throws
	check "cancellation and backtrace(), by uprobes" traced bin/bare/cancels cancel callers
	check "the same with no landing pads" traced bin/plain-cancels cancel callers
fi
tap_done
