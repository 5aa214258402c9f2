#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# scripts/board, on which every other board test relies to report what really happened.

. ../lib/tap.sh
[ -n "${SLEDTRACE_SOURCE-}" ] || skip_all "SLEDTRACE_SOURCE does not name the source tree"
board=$SLEDTRACE_SOURCE/scripts/board
cd "$TAP_TMP" || exit
mkdir 'a folder'
head -c 200000 /dev/urandom >'a folder/data'

round_trip() {
	"$board" "$1" --no-module --put 'a folder' --get "$1" -- \
		'cat a*/data; echo chatter >/dev/kmsg; echo oh >&2; cp -r a* out; sleep 999 & exit 42' \
		>stdout 2>stderr
	check_equal "$1: the status is the command's" 42 $?
	check "$1: standard output is exact" cmp stdout 'a folder/data'
	check_equal "$1: standard error is apart" oh "$(tail -n 1 stderr)"
	check "$1: files go in and come out" cmp "$1/a folder/data" 'a folder/data'
}

round_trip arm
if command -v nios2-linux-gnu-gcc >/dev/null; then
	round_trip nios2
else
	skip "nios2: round trip" "only with scripts/check --all"
fi

check "a panic is a failure" fails_with "Kernel panic" \
	"$board" arm --no-module -- 'echo c >/proc/sysrq-trigger'
check "a kernel warning is a failure" fails_with "the kernel reported a bug" \
	"$board" arm --no-module -- 'echo 512 >/proc/sys/kernel/tainted'
check "a hang is a failure" fails_with "gave up after 3 s" \
	"$board" arm --no-module --timeout 3 -- 'sleep 999'
check "a missing file is refused" fails_with "no such file" "$board" arm --put missing -- true
tap_done
