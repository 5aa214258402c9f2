#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --args records the values that the program passed, with every kind of hook.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# The lines of the tree, without their times and nesting.
calls() {
	"$SLEDTRACE" replay -i "$TRACE" | sed -n 's/^[^|]*| *//p'
}

# Whether take_tail() jumps or calls is the compiler's choice, so the comments are left out.
from_dwarf() {
	trace_running "bin/$1/values" -f 'take_*' --args 'take_*' && expect_same_output "bin/$1/values" &&
		calls | sed 's| */\*.*\*/||' >"$OUTPUT" || return
	# On ARM and arm64, Clang's DWARF does not show that the bool is used.
	[ "$1" != xray ] || sed -i 's/yes=[.][.][.]/yes=true/' "$OUTPUT"
	# Nor does it say anything of a structure of floats that has been optimised.
	case $1 in clang-* | xray) sed -i 's/point=[.][.][.]/point.x=1, point.y=2/' "$OUTPUT" ;; esac
	diff values.txt "$OUTPUT"
}

from_the_user() {
	trace_running bin/moved/values -f take_split -f take_floats \
		--args 'take_split@int, INT,int,s64,int=int' --args 'take_floats@=float' &&
		calls | grep -F 'take_split(1, 2, 3, 21474836487, 10) = -4' &&
		calls | grep -F 'take_floats() = 2'
}

# The hidden pointer for a std::string is known to be there, since the string is large.
methods() {
	"$SLEDTRACE" record -o "$TRACE" -f 'shop::*' --args 'shop::*' -- bin/methods &&
		calls >"$OUTPUT" && grep 'add(this=0x.*, price=10, rate=0x.*) = 15' "$OUTPUT" &&
		grep 'add_all.*(this=0x.*3, .*4) = 22' "$OUTPUT" &&
		grep 'receipt.*(this=0x.*, width=40)' "$OUTPUT"
}

# The reader takes these streams apart, and must keep each value with its call.
through() {
	trace_running "$BIN/values" -f take_split --args take_split@int,int=int "$@" &&
		calls | grep -F 'take_split(20, 21) = 62'
}

refused() {
	message=$1
	shift
	fails_with "$message" "$SLEDTRACE" record -o "$TRACE" "$@" -- "$BIN/values"
}

if refused 'without libdw' --args take_tail >/dev/null 2>&1; then
	skip "values by DWARF" "this build has no libdw"
else
	for kind in $(flavours); do
		check "$kind: integers, pointers and floats, named by DWARF" from_dwarf "$kind"
	done
	[ ! -x bin/methods ] || check "C++ methods, references and packs" methods
	check "a function with no DWARF" refused "give the types" -f getpgrp --args getpgrp
fi
check "types from the command line" from_the_user
check "values stay with their calls in a flight recorder" through --flight 1M
check "and under --min-duration" through --min-duration 1ns
check "a type that is not known" refused "args: 'int,string'.*int,ptr=double" --args take_tail@int,string
check "a function that is not traced" refused "args: no traced function matches 'nothing'" --args nothing
check "one that cannot be hooked gets the reason" refused "cannot hook '_dl_debug_state'" \
	--method patch -f take_tail -f _dl_debug_state --args _dl_debug_state@int

tap_done
