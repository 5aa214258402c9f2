#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The figures of scripts/bench have not grown. The board counts instructions, so no load moves them.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

# What a call is known to cost. In a shorter loop, one wake-up more or less would show.
case $(uname -m) in
arm*) KNOWN=110 CALLS=1600000 ;;
aarch64) KNOWN=123 CALLS=1600000 ;;
nios2) KNOWN=241 CALLS=400000 ;;
*) skip_all "there is no figure for this machine" ;;
esac

FIGURES=$TAP_TMP/figures

measure() {
	cp nops nested measure.sh "$TAP_TMP" && cd "$TAP_TMP" &&
		sh -c ". ./measure.sh; cost recorded nops $CALLS; selection_costs $((CALLS / 4))
			value_costs $((CALLS / 16))" >"$FIGURES"
}

# figure LABEL
figure() {
	sed -n "s/^$1  *\([0-9]*\) instructions.*/\1/p" "$FIGURES"
}

# between LEAST MOST LABEL
between() {
	[ "$(figure "$3")" -ge "$1" ] && [ "$(figure "$3")" -le "$2" ]
}

check "every call is recorded, or left out, as asked" measure
diag <"$FIGURES"
check "a call costs less than 5% over $KNOWN instructions" between 50 $(((KNOWN * 105 - 1) / 100)) recorded
for option in --depth --beneath --thread; do
	check "one that $option leaves out costs half of that at most" \
		between 10 $(($(figure recorded) / 2)) "left out by $option"
done
check "one with values in registers costs nine times that at most" \
	between 50 $((9 * $(figure recorded))) "with an argument and a result"
check "and one that its result leaves out, twenty times" \
	between 50 $((20 * $(figure recorded))) "left out by its result"

tap_done
