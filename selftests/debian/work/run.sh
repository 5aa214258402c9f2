#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs each program of programs/bin alone, traced from its start, and attached to while it waits
# for its input, with every function hooked. All that they print goes to out/.
set -ef
: "${SLEDTRACE:=sledtrace}"

# wait_until COMMAND...: for a minute at most.
wait_until() {
	tries=0
	until "$@"; do
		[ $((tries += 1)) -lt 1200 ] && sleep 0.05 || return
	done
}

is_loaded() {
	[ "$(readlink "/proc/$1/exe")" = "$PWD/programs/bin/$2" ] && grep -q '^State:.S' "/proc/$1/status"
}

# attached COMMAND...: with the options in $chosen.
attached() {
	mkfifo input
	"$@" <input >"out/$name.attached" &
	target=$!
	exec 3>input
	wait_until is_loaded $target "${1##*/}"
	# shellcheck disable=SC2086 # a list of words
	"$SLEDTRACE" record $chosen -o "out/$name.attached.trace" -p $target 2>"out/$name.log" 3>&- &
	recorder=$!
	wait_until grep -qs 'tracing [0-9]* function' "out/$name.log"
	cat "work/$name.input" >&3
	exec 3>&-
	wait $target
	wait $recorder
	rm input
}

# three_ways NAME [ARGUMENT]...
three_ways() {
	name=$1 chosen='-f *'
	shift
	set -- "programs/bin/$name" "$@"
	"$@" <"work/$name.input" >"out/$name.alone"
	"$SLEDTRACE" record -f '*' -o "out/$name.launched.trace" -- "$@" <"work/$name.input" \
		>"out/$name.launched"
	attached "$@"
}

LD_LIBRARY_PATH=$PWD/programs/lib
export LD_LIBRARY_PATH
three_ways sqlite3 -init /dev/null
three_ways lua5.4 -
three_ways xz -T1 -2
name=opens chosen='-f open --args open@str,int=errno --when open:ret<0'
attached programs/bin/lua5.4 -
sed 's/i < 200/i < 2000/' work/sqlite3.input |
	"$SLEDTRACE" record -f 'sqlite3*' --compress -o out/sqlite3.compressed.trace -- \
		programs/bin/sqlite3 -init /dev/null >/dev/null
