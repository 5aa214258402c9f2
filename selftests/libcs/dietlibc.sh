#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A real C library that sledtrace does not know, in a static program.

# shellcheck source=selftests/libcs/lib.sh
. ./lib.sh

[ -x bin/diet ] || skip_all "dietlibc is not installed"

unknown_library() {
	trace_command bin/diet -f 'in_*' -f '*jump*' && is_called_untested &&
		expect_calls in_child 0 jump_out 1 after_jump 1 &&
		expect_returned jump_about && is_left jump_out 1 && lands_in_place
}
check "a child and a jump are traced exactly, and the library is called untested" unknown_library

tap_done
