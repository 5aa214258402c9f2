#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A bad pointer is shown as unreadable, and the program notices nothing.

# shellcheck source=selftests/values/lib.sh
. ./lib.sh

# attach WAY [MODE]
attach() {
	start_target "$BIN/pointers" ${2:+"$2"} &&
		start_recording --attach "$1" -f take --args take@str,str && go
}

record() {
	attach "$@" && finish_target && finish_recording && list_calls
}

every_kind() {
	record "$1" || return
	for what in wild kernel unterminated protected constant truncated \
			$(sed -n 's/^\(device\) .*/\1/p' "$OUTPUT"); do
		has_calls "take(\"$what\", <unreadable: ADDRESS>);" || return
	done
	grep -q '^device' "$OUTPUT" || diag "no device can be mapped here"
	most=$(printf '%0256d' 0 | tr 0 x)
	has_calls 'take("null", <unreadable: NULL>);' 'take("untouched", "");' 'take("last", "xxxx");' \
		'take("across", "xxxx");' 'take("file", "file");' "take(\"fits\", \"$most\");" \
		"take(\"cut\", \"$most\"...);"
}

race() {
	record "$1" race && expect_calls take "$(printed calls)" &&
		has_calls 'take("race", "a");' 'take("race", <unreadable: ADDRESS>);' &&
		! grep -v '^take("[a-z]*", \("a*"\|<unreadable: ADDRESS>\));$\|^$' "$CALLS"
}

killed() {
	attach "$1" endless && wait_for '^racing' "$OUTPUT" "$target" && kill_recorder && go &&
		finish_target
}

# The module needs no system call that the hooks did not make before.
sandbox() {
	record "$1" "$2" || return
	if [ "$1" = module ]; then
		has_calls 'take("after", "text");'
	else
		grep 'unreadable: .*seccomp filter does not allow process_vm_readv' "$MESSAGES" &&
			expect_calls take 2 && tail -n 1 "$CALLS" | grep 'take(<unreadable.*, <unreadable'
	fi
}

for way in ptrace $(has_module && echo module); do
	check "$way: every kind of bad pointer" every_kind "$way"
	check "$way: another thread maps, protects and unmaps the text" race "$way"
	check "$way: the recorder is killed meanwhile" killed "$way"
	if "$BIN/pointers" sandboxed >/dev/null; then
		check "$way: a filter forbids process_vm_readv from the start" sandbox "$way" sandboxed
		check "$way: and from the middle" sandbox "$way" sandbox
	else
		skip "$way: a filter forbids process_vm_readv" "the kernel has no seccomp filters"
	fi
done

tap_done
