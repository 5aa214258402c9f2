#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A privileged program has its privileges, or is not started, whoever the tracer is.

# shellcheck source=selftests/follow/lib.sh
. ./lib.sh

PUBLIC=$TAP_TMP/public
AS_ROOT='user 65534 as 0, secure 1'

# install_copy NAME MODE
install_copy() {
	cp "$FAMILY" "$PUBLIC/$1" && chmod "$2" "$PUBLIC/$1"
}

chmod 755 "$TAP_TMP"
mkdir -m 777 "$PUBLIC"
cp "$(command -v "$SLEDTRACE")" "$PUBLIC/sledtrace"
install_copy family 755
install_copy setuid 4755
install_copy unreadable 4711
install_copy setgid 2755
echo "#!$PUBLIC/setuid identity" >"$PUBLIC/script"
chmod 755 "$PUBLIC/script"
"$FAMILY" nobody "$PUBLIC/setuid" identity - 2>&1 | grep -q "$AS_ROOT" ||
	skip_all "this user or file system cannot make a set-user-ID program"

# A command that is let go outlives the recording, so the pipe waits for its output.
record_as_nobody() {
	rm -f "$PUBLIC/trace"
	{
		"$FAMILY" nobody "$PUBLIC/sledtrace" record -o "$PUBLIC/trace" "$@" 2>"$MESSAGES"
		echo $? >"$TAP_TMP/recorded"
	} | cat >"$OUTPUT"
	return "$(cat "$TAP_TMP/recorded")"
}

refused() {
	record_as_nobody -- "$PUBLIC/$1" identity hello
	expect status 1 $? && said 'was not started' && expect output 0 "$(wc -c <"$OUTPUT")"
}
for kind in setuid setgid unreadable script; do
	check "a tracer with no rights does not start a $kind command" refused $kind
done

owned() {
	install_copy own 755 && chown 65534 "$PUBLIC/own" && chmod 4755 "$PUBLIC/own" &&
		record_as_nobody -- "$PUBLIC/own" identity hello && grep 'as 65534' "$OUTPUT"
}
check "it traces one that would gain nothing" owned

by_root() {
	install_copy foreign 755 && chown 65534 "$PUBLIC/foreign" && chmod 4755 "$PUBLIC/foreign" &&
		"$SLEDTRACE" record -o "$TRACE" -- "$PUBLIC/foreign" identity hello >"$OUTPUT" &&
		grep 'user 0 as 65534' "$OUTPUT" && make_report && expect_calls work 100
}
check "root traces one with its privileges" by_root

kept() {
	grep "$AS_ROOT, $1\$" "$OUTPUT" && make_report && expect_untraced set-user-ID &&
		! grep denied "$MESSAGES"
}

followed_by_root() {
	follow "$FAMILY" run "$FAMILY" nobody "$PUBLIC/setuid" identity hello && kept hello &&
		expect_calls work 10
}
check "a followed program gains its privileges, and is not traced" followed_by_root

# followed LAST-WORD COMMAND...
followed() {
	word=$1
	shift
	record_as_nobody --follow -- "$@" && mv "$PUBLIC/trace" "$TRACE" && kept "$word"
}
check "also if the tracer has none" followed hello "$PUBLIC/family" run "$PUBLIC/setuid" identity hello
check "or may not read it" followed hello "$PUBLIC/family" run "$PUBLIC/unreadable" identity hello
check "as the first command" followed hello "$PUBLIC/unreadable" identity hello
check "from a shell" followed hello /bin/sh -c "exec $PUBLIC/unreadable identity hello"
check "as an interpreter" followed "$PUBLIC/script" "$PUBLIC/family" run "$PUBLIC/script"
check "from a process that is no longer new" followed hello \
	"$PUBLIC/family" late path "$PUBLIC/unreadable" identity hello
check "or from its second thread" followed hello \
	"$PUBLIC/family" late thread "$PUBLIC/unreadable" identity hello

from_foreign() {
	cp bin/foreign "$PUBLIC/i386" &&
		record_as_nobody --follow -- "$PUBLIC/family" run "$PUBLIC/i386" \
			"$PUBLIC/unreadable" identity hello && mv "$PUBLIC/trace" "$TRACE" &&
		grep "$AS_ROOT, hello" "$OUTPUT" && make_report && expect_untraced 'another architecture'
}
if bin/foreign /bin/true 2>/dev/null; then
	check "or from a program of another architecture" from_foreign
else
	skip "from a program of another architecture" "there is none that this kernel runs"
fi

no_wait() {
	record_as_nobody --follow --no-wait -- "$PUBLIC/family" late path "$PUBLIC/unreadable" \
		identity hello && mv "$PUBLIC/trace" "$TRACE" && kept hello
}
check "or one that otherwise never waits" no_wait

unhooked() {
	record_as_nobody --follow -f nothing -- "$PUBLIC/family" late "$1" "$PUBLIC/unreadable" \
		identity hello && mv "$PUBLIC/trace" "$TRACE" && kept hello
}
check "from one that has no hooks" unhooked path
check "or from its second thread" unhooked thread

# Where Yama has the recorder do the tracing itself, nothing runs that could look at the exec.
if [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ]; then
	check "or while the recorder is stopped" followed hello \
		"$PUBLIC/family" late unheard path "$PUBLIC/unreadable" identity hello
else
	skip "or while the recorder is stopped" "Yama allows no ptrace helper"
fi

repeated() {
	word=$1
	shift
	followed "$word" "$PUBLIC/family" late unseen "$@"
}
check "an exec that comes unannounced is repeated" repeated hello path "$PUBLIC/setuid" identity hello
check "also of an interpreter" repeated "$PUBLIC/script" path "$PUBLIC/script"
check "or by a descriptor" repeated hello fd "$PUBLIC/setuid" identity hello

ordinary() {
	run_alone "$FAMILY" "$1"
	record_as_nobody --follow -- "$PUBLIC/family" "$1" && mv "$PUBLIC/trace" "$TRACE" &&
		make_report && same_as_alone && expect_work "$2"
}
check "the look-out for such programs does not disturb signals" ordinary signals 50
check "nor blocked calls" ordinary nagged 10

nagged_unhooked() {
	run_alone "$FAMILY" nagged
	record_as_nobody --follow -f nothing -- "$PUBLIC/family" nagged && mv "$PUBLIC/trace" "$TRACE" &&
		make_report && same_as_alone
}
check "even where it never ends" nagged_unhooked

tap_done
