#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The functions of the C library need no types, and a failure has its errno.

# shellcheck source=selftests/values/lib.sh
. ./lib.sh

# On 32 bits, a call may be of a variant for large files.
plain_calls() {
	sed -i 's/^\([a-z]*\)64(/\1(/; s/ {$/;/' "$CALLS" && has_calls "$@"
}

built_in() {
	run -f open -f dup2 -f write -f lseek --args open --args dup2 --args write --args lseek "$@" &&
		plain_calls 'open(path="/no/such/file", flags=0) = -1 ENOENT;' \
			'open(path="/dev/null/below", flags=0) = -1 ENOTDIR;' \
			'write(fd=30, buf="a\x00b", count=3) = 3;' \
			'lseek(fd=31, offset=5, whence=1) = -1 EBADF;' && grep 'newfd=30) = 30;' "$CALLS"
}

by_types() {
	trace_running "$BIN/files" -f open -f fopen -f lseek --args 'open@str,int=errno' \
		--args 'fopen@str=errno' --args 'lseek@int,long,int=errno' && list_calls &&
		plain_calls 'open("/no/such/file", 0) = -1 ENOENT;' && grep 'lseek.*5, .*1) = -1 EBADF' "$CALLS" &&
		grep '= 0x0 ENOENT' "$CALLS" && "$SLEDTRACE" export -i "$TRACE" --format jsonl |
		grep -F '"args":{"#1":"/no/such/file","#2":0},"ret":-1,"errno":"ENOENT"}'
}

stripped() {
	"$SLEDTRACE" list --hooks -f open -f dup2 -f write -f lseek "$BIN/files-static" >"$TAP_TMP/list" &&
		built_in --hooks "$TAP_TMP/list" -- "$BIN/files-stripped"
}

late() {
	run --allow-later -f plugin_run --args 'plugin_run@job->name=errno' \
		-- "$BIN/files" "$BIN/plugin.so" &&
		has_calls 'plugin_run(job->name="ok") = ADDRESS;' 'plugin_run(job->name="busy") = 0x0 EBUSY;'
}

errno_is_not_traced() {
	run -f open -f __errno_location --args open -- "$BIN/files" && grep 'hooks call it' "$MESSAGES" &&
		! grep __errno_location "$CALLS"
}

implied() {
	run --args open -- "$BIN/files" && plain_calls 'main();' 'open(path="/no/such/file", flags=0) = -1 ENOENT;'
}

by_plain_name() {
	run -f open64 --args open64 -- "$BIN/files" && grep '^open64(' "$CALLS" &&
		"$SLEDTRACE" report -i "$TRACE" --by open@path | grep 'open64 path="/no/such/file"'
}

text_result() {
	COLOUR=green run -f getenv --args getenv -- "$BIN/files" &&
		has_calls 'getenv(name="COLOUR") = "green";' 'getenv(name="WAIT_FOR_GO") = NULL;'
}

installed() {
	run -f open --args "$1" -- sh -c 'exec 2>&-; true </no/such/file || :' &&
		grep '^open.*"/no/such/file".* = -1 ENOENT' "$CALLS"
}

check "names, texts and errno with no types given" built_in -- "$BIN/files"
check "in a static program" built_in -- "$BIN/files-static"
check "in a stripped one, by a hook list" stripped
check "str and =errno in a list of types" by_types
if has_dwarf; then
	check "in a library that is loaded late" late
else
	skip "in a library that is loaded late" "this build has no libdw"
fi
check "the function that finds errno is not hooked" errno_is_not_traced
check "--args chooses the function, if there is no -f" implied
check "a result that is a text" text_result
case ${SLEDTRACE_TARGET:-} in
*musl* | *uclibc*) skip "a view knows open64 as open" "only glibc is sure to have that name" ;;
*) check "a view knows open64 as open" by_plain_name ;;
esac
if grep -q 'libc[.-]' /proc/$$/maps; then
	check "the system's own shell" installed open
	check "and with types" installed 'open@str,int=errno'
else
	skip "the system's own shell" "it is static and stripped"
fi

tap_done
