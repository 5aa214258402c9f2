#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Functions that have no sled, among those that have.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

[ -x bin/uprobes ] || skip_all "this architecture has no uprobes"
[ -d /sys/bus/event_source/devices/uprobe ] || skip_all "this kernel has no uprobes"

exact() {
	trace_running bin/uprobes --method uprobe -f 'sled_*' -f 'probed_*' "$@" &&
		expect_calls sled_outer 1000 probed_middle 1000 sled_inner 2000 probed_leaf 2000 &&
		expect_returned sled_outer probed_middle sled_inner probed_leaf &&
		expect_same_output bin/uprobes
}

# Every one of the 1,000 trees must have this shape, so no other line may appear.
nested() {
	"$SLEDTRACE" replay -i "$TRACE" | sed -n 's/^[^|]*| //p' | sort | uniq -c |
		awk '{ count = $1; sub(/^ *[0-9]+ /, ""); gsub(/ /, "."); print count, $0 }' |
		sort >"$TAP_TMP/shape"
	sort <<-EOF | diff - "$TAP_TMP/shape"
		1000 sled_outer().{
		1000 ..probed_middle().{
		2000 ....sled_inner().{
		2000 ......probed_leaf();
		2000 ....}./*.sled_inner.*/
		1000 ..}./*.probed_middle.*/
		1000 }./*.sled_outer.*/
	EOF
}

check "uprobe and sled calls count exactly" exact
check "they nest in one tree" nested
check "they count with the direct transport too" exact --transport direct
check "and nest" nested

alone() {
	trace_running bin/uprobes --method uprobe -f probed_leaf && expect_calls probed_leaf 2000 &&
		expect attach none "$(field attach)"
}
check "uprobes alone need no attach" alone

if [ -d bin/thumb ]; then
	start_target bin/no-sleds
	check "Thumb code is refused, with the way out" fails_with 'Thumb.*(rebuild|build)' \
		"$SLEDTRACE" record -p "$target" -o "$TRACE" --method uprobe -f tick
	go
	sleep 0.3
	check "and runs on" is_alive "$target"
	end_target
fi

tap_done
