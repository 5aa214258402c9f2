#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --when with the other options.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

by_hook_list() {
	"$SLEDTRACE" list --hooks bin/moved/service -f handle -f store >"$TAP_TMP/hooks" &&
		with bin/stripped only '' keeps serve 'handle 250 store 250' --hooks "$TAP_TMP/hooks" \
			--when 'handle:request->topic==log'
}

two_processes() {
	start_target "$PROGRAM" && first=$target && start_target "$PROGRAM" &&
		start_recording -p "$first" -f store --when 'store:ret<0' && go && finish_target &&
		target=$first && go && finish_target && finish_recording && has 'store 20'
}

# The stopped reader lets the ring fill. What it has by then is judged as ever.
losses() {
	start_target "$PROGRAM" && start_recording -f handle -f parse -f store -f idle --buffer 64K \
		--no-wait --transport direct --args 'handle@request->topic' --when 'handle:ret<0' &&
		kill -STOP "$recorder" && go && finish_target && kill -CONT "$recorder" &&
		finish_recording && at_least lost 1 "$(field lost)" &&
		at_least "calls of handle" 1 "$(field handle calls)" &&
		expect "calls" $((4 * $(field handle calls))) "$(field calls)"
}

# The last nap is seen while it lasts.
long_calls() {
	start_target "$PROGRAM" naps && start_recording -f nap --when 'nap:duration>250ms' "$@" && go &&
		wait_for '^hanging' "$OUTPUT" "$target" || return
	until "$SLEDTRACE" report --json -i "$TRACE" 2>/dev/null |
		grep -q '"name": "nap".*"returned": [12], "open": 1'; do
		is_alive "$recorder" && sleep 0.1 || return
	done
	stop_recording && at_least "calls" 2 "$(field nap calls)"
}

blocked_while_held() {
	start_target "$PROGRAM" naps && start_recording -f nap --off-cpu --when 'nap:ms>0 && ret==0' &&
		go && wait_for '^hanging' "$OUTPUT" "$target" && stop_recording &&
		expect "calls" 1 "$(field nap calls)" && at_least "ns blocked" 250000000 "$(field nap blocked_ns)"
}

check "--beneath says where to look" keeps serve 'idle 1000 parse 1000' \
	--beneath idle --when 'parse:field!=1'
check "... and nothing else is kept beneath it" keeps serve 'handle 1000 parse 1000 store 10' \
	--beneath handle --when 'parse:field!=1' --when 'store:ret<0'
check "... also with no values" keeps serve 'handle 1000 store 1000' \
	--beneath handle --when 'store:duration<1h'
check "... or of the same function" keeps serve 'handle 100 parse 200 store 100' \
	--beneath handle --when 'handle:length==0'
for kind in "${BIN##*/}" $(flavours | grep xray); do
	check "$kind: beneath a recursive function" with "bin/$kind/service" \
		keeps recursion 'descend 10 parse 70' --beneath descend --when 'parse:duration<1h'
done
check "--depth counts from the call that holds" keeps recursion 'descend 20 parse 10' \
	--depth 2 --when 'descend:level==3'
check "... even if only its result shows that" keeps recursion 'descend 20 parse 10' \
	--depth 2 --when 'descend:ret==3'
check "--min-duration" keeps serve 'unjudged 0' --min-duration 1h --when 'store:ret<0'
check "--flight" keeps serve 'handle 10 parse 20 store 10' --flight 64K --when 'handle:ret<0'
check "--heap" keeps serve 'handle 10 parse 20 store 10' --heap --when 'handle:ret<0'
check "lost events" losses
check "--entry-only" keeps serve 'store 7' --entry-only --when 'store:id<7'
check "--follow" keeps fork 'store 20' --follow --when 'store:errno!=0'
check "two processes" two_processes
check "a hook list" by_hook_list
check "a library that is loaded later" in_plugin keeps plugin 'plugin_filter 12' \
	--allow-later --when 'plugin_filter:sample<2 || ret<0'
check "... whose function lacks the value" in_plugin keeps plugin 'unjudged 0' \
	--allow-later --when 'plugin_filter:simple<2'
check "... is named, with the values that it has" said "no condition for 'plugin_filter'.*sample"
check "a duration, which a call may reach before it returns" ending_target long_calls
check "--off-cpu, for a call that is held over several marks" ending_target blocked_while_held

tap_done
