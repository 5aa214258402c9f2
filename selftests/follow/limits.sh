#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Many children, children that cannot be traced, and mistakes.

# shellcheck source=selftests/follow/lib.sh
. ./lib.sh

calls=$(scaled 1000000 20000)
check "busy children at one time lose nothing" works $((6 * calls)) crowd 6 "$calls"

losses() {
	with "--no-wait --buffer 64K --transport direct" follow "$FAMILY" crowd 3 "$calls" &&
		expect "recorded and lost" "$(($1 + 3 * calls))" $(($(field calls) + $(field lost)))
}
others() {
	follow "$FAMILY" crowd 3 0 && losses "$(field calls)"
}
check "with --no-wait, recorded and lost calls add up" others

# What the recorder holds: descriptors, threads and mappings.
holdings() {
	echo "$(find "/proc/$recorder/fd" | wc -l) $(memory "$recorder" Threads)" \
		"$(wc -l <"/proc/$recorder/maps")"
}

# after_round N: the target has stopped, and the recorder has let go of its children.
after_round() {
	wait_for "^round $1\$" "$OUTPUT" "$target" || return
	until grep -q '^State:.[tT]' "/proc/$target/status" &&
		[ "$(find "/proc/$recorder/fd" -lname '/proc/*' | wc -l)" -le 3 ]; do
		sleep 0.1
	done
}

bounded() {
	children=$(scaled 100 8)
	attach_to "$FAMILY" many 2 "$children" stop && after_round 1 || return
	before=$(holdings) size=$(memory "$recorder" VmData)
	kill -CONT "$target" && after_round 2 || return
	after=$(holdings) growth=$(($(memory "$recorder" VmData) - size))
	kill -CONT "$target" && finish_target && finish_recording && expect_work $((children * 65)) &&
		expect descriptors "${before%% *}" "${after%% *}" &&
		echo "$before, then $after; grew by $growth KiB" &&
		[ "${after##* }" -le $((${before##* } + 8)) ] && [ "$growth" -lt 2048 ]
}
check_tool_memory "short-lived children leave nothing in the tracer" bounded

sandbox() {
	follow "$FAMILY" sandbox && expect_calls work 10 && expect_untraced seccomp &&
		follow "$FAMILY" sandbox exec && expect_calls work 10 &&
		expect_processes '(exec.*not traced: .*seccomp.*exited with status 7' 1
}
if "$FAMILY" sandbox | grep -q 0x700; then
	check "a child whose seccomp filter forbids hooks" sandbox
else
	skip "a child whose seccomp filter forbids hooks" "this kernel has no seccomp"
fi

foreign() {
	follow "$FAMILY" run bin/foreign "$FAMILY" leaf 100 && expect_calls work 10 &&
		expect_untraced 'another architecture, so its children are not followed'
}
if bin/foreign /bin/true 2>/dev/null; then
	check "a program of another architecture is let go" foreign
else
	skip "a program of another architecture" "there is none that this kernel runs"
fi

stray() {
	follow "$FAMILY" stray && expect_calls work 10 && expect_untraced CLONE_UNTRACED
}
check "a child that is hidden from tracers is missed, but not in silence" stray

brief_stray() {
	follow "$FAMILY" brief-stray && expect_calls work 10 && said CLONE_UNTRACED &&
		grep '"uncounted": true' "$REPORT"
}
check "nor one that ends at once, and with no signal" brief_stray

unhooked_stray() {
	with '-f nothing' follow "$FAMILY" brief-stray && said CLONE_UNTRACED &&
		grep '"uncounted": true' "$REPORT"
}
check "even if its parent has no hooks" unhooked_stray

# busy CALLS [OPTION]
busy() {
	with "-f nothing ${2-}" follow "$FAMILY" run "$FAMILY" busy "$1"
}
too_busy() {
	busy 1000 && ! grep uncounted "$REPORT" &&
		busy 400000 --allow-later && ! grep uncounted "$REPORT" &&
		busy 400000 && said 'too many system calls' && grep '"uncounted": true' "$REPORT"
}
inert() {
	follow /bin/sh -c "bin/inert 400000 && $FAMILY leaf 10" && expect_work 10
}
if [ "${SLEDTRACE_TARGET:-host}" != host ]; then
	skip "a busy process with no hooks is let go" "that takes too long on a board"
else
	check "a busy process with no hooks is let go" too_busy
fi
if [ "$(id -u)" = 0 ]; then
	check "but not one whose system calls need no look" inert
else
	skip "but not one whose system calls need no look" "it needs root"
fi

no_restarts() {
	with '-f nothing' follow "$FAMILY" run "$FAMILY" no-restarts && said 'forbids restart_syscall'
}
if "$FAMILY" sandbox | grep -q 0x700; then
	check "so is one that enters a filter under which a stop would kill it" no_restarts
else
	skip "so is one that enters a filter under which a stop would kill it" "this kernel has no seccomp"
fi

size_limit() {
	"$SLEDTRACE" record --follow --max-size 64K -o "$TRACE" -- "$FAMILY" crowd 2 "$calls" |
		cat && make_report && expect ending max_size "$(field end)" &&
		expect whole true "$(field complete)" && [ "$(wc -c <"$TRACE")" -le 65536 ]
}
check "--max-size" size_limit

check "uprobes are refused" fails_with 'cannot use uprobes' \
	"$SLEDTRACE" record --follow --method uprobe -f work -o "$TRACE" -- "$FAMILY"

missing() {
	echo old >"$TRACE" && echo older >"$TRACE.old" &&
		fails_with "cannot run 'no-such'" "$SLEDTRACE" record --follow -o "$TRACE" -- no-such &&
		expect files "old older" "$(cat "$TRACE" "$TRACE".old* | xargs)"
}
check "a missing command leaves the earlier traces alone" missing

tap_done
