#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A mistake in a condition is refused before the attach, with its place and what would be right.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# refused STATUS COLUMN MESSAGE CONDITION [OPTION]
refused() {
	rm -f "$TRACE"
	# shellcheck disable=SC2086 # a list of words
	"$SLEDTRACE" record -p "$target" -o "$TRACE" -d 1 $ALL "${5:---when}" "$4" 2>"$MESSAGES"
	expect status "$1" $? && said "${5:---when}: at column $2: .*$3" && [ ! -e "$TRACE" ] &&
		! grep -q sledtrace "/proc/$target/maps"
}

fails() {
	message=$1
	shift
	# shellcheck disable=SC2086
	fails_with "$message" "$SLEDTRACE" record -o "$TRACE" $ALL "$@" -- "$PROGRAM"
}

start_target "$PROGRAM"
while IFS='|' read -r status column message condition; do
	check "$condition" refused "$status" "$column" "$message" "$condition"
done <<'EOF'
2|7|a function, a colon and a condition|handle
2|8|name of an argument|handle:
2|14|write ==|handle:length=3
2|15|a number, a name or a text|handle:length<<3
2|17|a comparison, && or|handle:length>3 ret<0
2|17|closing parenthesis|handle:(length>3
2|16|never opened|handle:length>3)
2|24|never closed|handle:request->topic=="log
2|20|name of an argument|handle:length>3 && 4>ret
2|17|compared with a time|handle:duration>fast
2|17|in seconds|handle:duration>5000000
1|8|request, length.*share|handle:lenght>3
1|17|id, topic, kind.*flags|handle:request->topik==log
1|23|GET, PUT, DROP|handle:request->kind==POST
1|15|not an integer|handle:length>1.5
1|15|never below 0|handle:length<0
1|23|only be matched|handle:request->topic<5
1|14|name of an error|store:errno==ENOSPACE
1|14|never negative|store:errno==-ENOSPC
1|16|not an integer|handle:length==0b12
1|14|floating-point|handle:share>high
EOF
check "the same for --trigger" refused 1 7 "in 'store'.*id" 'store:di==1' --trigger
check "it points at the place" said '^sledtrace: {9}\^$'
end_target

check "a function that is not traced" fails "when: no traced function matches 'main'" --when 'main:ret<0'
check "a function with no types" with bin/stripped only '-f *+0x*' fails 'no values can be read' \
	--when '*+0x*:ret<0'
check "a result with no exits" fails 'needs to see returns' --entry-only --when 'store:ret<0'
check "uprobes" fails 'cannot use --method uprobe' --method uprobe --when 'store:ret<0'
check "a function that lacks the value is no mistake if others have it" \
	keeps serve 'store 1' --when '[si]*:id==4'
check "... but is named" said "no condition for 'idle'"

tap_done
