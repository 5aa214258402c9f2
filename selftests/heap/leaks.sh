#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Planted leaks are found to the byte, with their stacks, however the program is built.

# shellcheck source=selftests/heap/lib.sh
. ./lib.sh

counts_once() {
	leaks_are_exact "$BIN/own-malloc" && expect allocations 21 "$(heap_field allocations)" &&
		expect frees 14 "$(heap_field frees)" &&
		expect "unmatched frees" 0 "$(heap_field unmatched_frees)"
}

# Its delete jumps to free(), with another address than it was given. Only the ten exceptions that
# new has thrown were allocated unseen.
own_operators() {
	leaks_are_exact "$BIN/pool" && at_most "unmatched frees" 10 "$(heap_field unmatched_frees)"
}

with_calls() {
	leaks_are_exact bin/sleds/leaks "$@" && "$SLEDTRACE" report --json -i "$TRACE" >"$REPORT" &&
		expect_calls by_malloc 10 recurse 501 && expect_returned family by_malloc
}

with_traced_allocators() {
	with_calls -f by_malloc -f recurse -f family -f '*alloc*' -f free -f '*memalign*' \
		--method patch && expect_returned malloc realloc free
}

admits_missing_hook() {
	start_target "$BIN/nosy" && run_target && cat "$MESSAGES" &&
		grep -q "estimate, since 'calloc' in nosy cannot be hooked: .*return address" "$MESSAGES" &&
		expect estimate true "$(heap_field estimate)" &&
		"$SLEDTRACE" report --leaks -i "$TRACE" | grep '^ *~2100  *~7 .* grow$'
}

# The list has the allocators, and the names come afterwards.
by_hook_list() {
	"$SLEDTRACE" list --hooks "$@" bin/static/leaks >"$TAP_TMP/hooks" &&
		start_target "$BIN/static-stripped" && run_target --hooks "$TAP_TMP/hooks" -x '*' &&
		make_report --sysroot bin/static
}

static_and_stripped() {
	fails_with "finds no malloc" "$SLEDTRACE" record --heap -o "$TRACE" -- "$BIN/static-stripped" &&
		by_hook_list -f '*alloc*' -f '*memalign' -f '*free*' && leaks_as_printed &&
		by_hook_list -f malloc -f free && expect estimate true "$(heap_field estimate)"
}

for flavour in $(flavours); do
	[ "$flavour" = static ] ||
		check "every allocator and every shape of frame: $flavour" leaks_are_exact "bin/$flavour/leaks"
done
check "stacks pass through the pads of traced calls" with_calls --object leaks
check "the allocators can be traced as well" with_traced_allocators
check "a static program with no symbols needs a whole hook list" static_and_stripped
check "a program's own allocator is hooked, and its nested calls count once" counts_once
check "an allocator that cannot be hooked makes an estimate" admits_missing_hook
if [ -f "$BIN/operators" ]; then
	check "every form of new and delete" leaks_are_exact "$BIN/operators"
	check "the same in a static program" leaks_are_exact bin/static/operators
	check "the same with the program's own new" own_operators
else
	skip "new and delete" "there is no C++ compiler for this architecture"
fi
tap_done
