#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The program generates code, or takes the hooks' memory away.

# shellcheck source=selftests/harmless/cases.sh
. ./cases.sh

# generated_child 'PROGRAM WHEN vfork [PLACE]'
generated_child() {
	unharmed "$1" && grep 'generated code may start a child' "$MESSAGES" &&
		! grep uncounted "$MESSAGES"
}

# harmless_generator 'PROGRAM WHEN MODE [PLACE]' [OPTION]...
harmless_generator() {
	unharmed "$@" && ! grep generate "$MESSAGES"
}

# inherits COMMAND...
inherits() {
	"$SLEDTRACE" record -o "$TRACE" --follow -f 'traced_*' -- setpriv --no-new-privs "$@" \
		2>"$MESSAGES" && cat "$MESSAGES" && ! grep seccomp "$MESSAGES" && make_report &&
		at_least "calls" 1 "$(field calls)"
}

# A later lookup of a symbol would go through tables that it has taken away too.
evicts() {
	export LD_BIND_NOW=1
	cut_short 'memory that the hooks need' "$BIN/trims" take "$1"
}

if grep -q '^Seccomp:' /proc/self/status; then
	check "generated code could enter a filter" \
		refused 'generated a system call' bin/filter-generator early seccomp
	check "the recording ends before such code runs" \
		cut_short 'generated a system call' bin/filter-generator late seccomp far
	check "writable code could come to enter a filter that the program holds" \
		refused 'code that it generates' bin/filter-generator early idle writable
	check "the recording ends before such code is made" \
		cut_short 'code that it generates' bin/filter-generator late seccomp writable
	check "but not once the program is in its filter" \
		unharmed 'bin/filter-generator late inside writable'
	check "nor if the code is read-only, and has no such call" \
		harmless_generator 'bin/filter-generator late idle'
	check "a program with writable code prepares for a filter" \
		cut_short 'code that it generates' "$BIN/generator" late bare writable
else
	skip "generated code could enter a filter" "this kernel has no seccomp"
fi
if setpriv --no-new-privs true 2>/dev/null; then
	check "no_new_privs is no sign of a filter in a program that cannot set it" inherits "$BIN/heir"
	check "nor if the parent has it" inherits sh -c "$BIN/generator late idle writable; true"
else
	skip "no_new_privs that is inherited" "there is no setpriv"
fi
if grep -q '^Seccomp:.0' /proc/self/status; then
	check "generated code enters strict mode" \
		cut_short 'generated a system call' "$BIN/generator" late strict
else
	skip "generated code enters strict mode" "this kernel has none, or there is a filter already"
fi
check "generated code starts a child that shares the memory" \
	generated_child "$BIN/generator early vfork far"
check "or code that comes and goes" generated_child "$BIN/generator late vfork"
check "or code that stays writable" generated_child "$BIN/generator late vfork writable"
check "or code that is mapped from a file" generated_child "$BIN/generator early vfork file"
check "also during the recording" generated_child "$BIN/generator late vfork file"
check "also beside an executable stack" generated_child 'bin/stack-generator late vfork writable'
case ${SLEDTRACE_TARGET-} in
arm | arm\ *) check "or code on that stack" generated_child 'bin/stack-generator late vfork stack' ;;
*) skip "or code on that stack" "new code needs no system call here" ;;
esac
check "executable stacks alone change nothing" harmless_generator bin/stack-threads
for when in early late; do
	check "a generator that is known keeps the hooks fast, $when" \
		harmless_generator "bin/known-generator $when idle writable"
done
check "but not if it is seen to start a child" generated_child 'bin/known-generator late vfork'
check "the user may vouch for writable code" \
	harmless_generator "$BIN/generator late idle writable" --trust-jit
check "other generated code changes nothing" harmless_generator "$BIN/generator early idle"
check "the program maps over the hooks' memory" evicts mmap
check "or unmaps it" evicts munmap
check "by its own system call" evicts instruction
check "or moves other memory there" evicts mremap
check "or drops its pages" evicts madvise

tap_done
