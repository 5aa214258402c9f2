#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A Go program runs as it does alone, and each call counts once although its stack had to grow.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

[ -f bin/goroutines ] || skip_all "there is no Go compiler for this architecture"

# What Go leaves to a function that has no stack check, less that function's return address.
HEADROOM=792

same_sum() {
	cat "$MESSAGES"
	expect "the result" "$RESULT" "$(grep -h '^sum' "$OUTPUT" "$MESSAGES")"
}

checked_calls_are_exact() {
	expect_calls main.descend 12040 main.wide 40 main.survive 40
}

# launched NAME OPTION...
launched() {
	name=$1 && shift
	"$SLEDTRACE" record -o "$TRACE" "$@" -- "bin/$name" >"$OUTPUT" 2>"$MESSAGES"
	same_sum && make_report && checked_calls_are_exact &&
		expect_calls main.fibonacci 1973 main.leaf 12040 &&
		grep -q "only the entries of .* in $name.*: it is Go code" "$MESSAGES"
}

# Its goroutines have been preempted all over fibonacci() by then.
# shellcheck disable=SC2119 # it pauses nowhere else
attached() {
	start_paused bin/goroutines @start && start_recording "$@" && stop_recording &&
		start_recording "$@" && resume && finish_target && finish_recording && same_sum &&
		checked_calls_are_exact
}

faults_stay_home() {
	"$SLEDTRACE" record --dry-run --method patch -f 'main.*' -- bin/goroutines 2>&1 |
		grep 'could not recover from a fault'
}

headroom() {
	"$SLEDTRACE" record -o "$TRACE" -f t_leaf --entry-only --buffer 64K -- bin/headroom \
		>"$OUTPUT" && make_report && cat "$OUTPUT" &&
		expect_calls t_leaf 200000 && [ "$(printed used)" -le "$HEADROOM" ]
}

record_main() {
	"$SLEDTRACE" record -o "$TRACE" --method patch -f main.main "$@"
}

sandboxes() {
	record_main -- bin/go-harmless &&
		fails_with 'may enter seccomp .main.main' record_main -- bin/go-constant &&
		fails_with 'may enter seccomp .main.main' record_main -- bin/go-variable &&
		record_main --ignore-seccomp -- bin/go-variable
}

RESULT=$(bin/goroutines 2>&1)
if [ "$(uname -m)" = aarch64 ]; then
	check "hooks are refused" fails_with "does not fit on a goroutine" \
		"$SLEDTRACE" record -o "$TRACE" --method patch -f 'main.*' -- bin/goroutines
else
	check "its own functions" launched goroutines -f 'main.*' --method patch
	check "every function, stripped" launched goroutines-stripped -f '*'
	check "attached twice, by ptrace" attached -f 'main.*' --method patch --attach ptrace
	check "code that may enter seccomp is refused, whatever its filter looks like" sandboxes
	check "a hook fits in what Go keeps spare" headroom
	diag "$(cat "$OUTPUT")"
fi
# Elsewhere a function starts by loading its arguments from the stack, and only that moves.
[ "$(uname -m)" != x86_64 ] || check "an instruction that may fault is not moved" faults_stay_home
if [ "$(uname -m)" = armv7l ]; then
	skip "stripped, by uprobes" "ARM's kernel logs a warning when a signal comes during a uprobe"
elif has_uprobes; then
	# See Documentation/arm64.rst.
	[ "$(uname -m)" != aarch64 ] || export GOMAXPROCS=1
	check "stripped, by uprobes" launched goroutines-stripped -f 'main.*' --method uprobe
else
	skip "stripped, by uprobes" "this kernel has none for us"
fi
tap_done
