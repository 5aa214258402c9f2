#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# What only arm64 has: BTI, pointer authentication, and a 32-bit build beside the tool.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

KILLED_BY_SIGILL=132
KILLED_BY_SIGSEGV=139

cpu_has() {
	grep -qw "$1" /proc/cpuinfo
}

xray_registers() {
	trace_running bin/registers-xray -f keeps_registers --clock "$1" &&
		expect_calls keeps_registers "$(printed calls)" && expect_returned keeps_registers
}
check "registers survive XRay's entries and exits" xray_registers auto
check "and with the system call's clock" xray_registers syscall

guarded_shapes() {
	start_target matrix/mixed "$1" && start_recording -f 'shape_*' || return
	guarded=$(grep -c '^VmFlags:.* bt' "/proc/$target/smaps")
	go && finish_target && finish_recording && [ "$guarded" -gt 0 ] && shapes_are_exact 1 &&
		expect_same_output matrix/mixed "$1"
}

# status_when_traced LIBRARY FUNCTION: sets $status to that of a program that calls it.
status_when_traced() {
	start_target bin/call "$1" "$2" && start_recording -f "$2" && go || return
	status=0
	wait "$target" || status=$?
	finish_recording && expect_calls "$2" 1
}

bti_still_bites() {
	status_when_traced "$1" miss_landing_pad && expect status "$KILLED_BY_SIGILL" "$status"
}

# One forgery in 128 has the right signature by chance, and each run has new keys.
signatures_still_bite() {
	for _ in 1 2 3 4; do
		status_when_traced "$1" forge_return || return
		case $status in "$KILLED_BY_SIGILL" | "$KILLED_BY_SIGSEGV") return 0 ;; esac
	done
	return 1
}

if cpu_has bti && cpu_has paca; then
	for attempt in miss_landing_pad forge_return; do
		check "$attempt succeeds in unprotected code" bin/call bin/unguarded.so $attempt
	done
	for library in guarded/*.so; do
		check "$library: exact counts in guarded pages" guarded_shapes "$PWD/$library"
	done
	for library in guarded/nops.so guarded/pg.so guarded/pg-key-b.so; do
		check "$library: BTI is enforced while tracing" bti_still_bites "$library"
		check "$library: a forged return is still caught" signatures_still_bite "$library"
	done
else
	skip "BTI and pointer authentication" "this CPU or kernel lacks them"
fi

command_is_handed_over() {
	"$SLEDTRACE" record -o "$TRACE" -f ping -- bin/compat/jumps >"$OUTPUT" && make_report &&
		expect_calls ping 100001 && expect_same_output bin/compat/jumps
}

# refused_with_beside [FILE]: a copy of the tool, with FILE or nothing as its 32-bit build.
refused_with_beside() {
	cp "$(command -v "$SLEDTRACE")" "$TAP_TMP/sledtrace"
	[ $# = 0 ] || cp "$1" "$TAP_TMP/sledtrace-arm"
	fails_with "32-bit.*$TAP_TMP/sledtrace-arm" \
		"$TAP_TMP/sledtrace" record -o "$TRACE" -- bin/compat/jumps >"$OUTPUT" &&
		! grep -x ready "$OUTPUT"
}

if [ -d bin/compat ]; then
	check "a 32-bit command is handed over, and runs once" command_is_handed_over
	check "without the 32-bit build, the way out is named" refused_with_beside
	check "a 64-bit build under its name is not run" refused_with_beside "$TAP_TMP/sledtrace"
else
	skip "32-bit programs" "there was no armhf compiler"
fi

tap_done
