# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Records programs/late.c, and holds explain to its measures. A test script sources only this.
# Boards run with --icount, since the host's load would else count as the running of their threads.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

EXPLAINED=$TAP_TMP/explained

# play 'SCENE...' [OPTION]...: again, if the program itself says that its measure is spoiled.
play() {
	scenes=$1
	shift
	for _ in $(seq 10); do
		# shellcheck disable=SC2086 # a list of words
		"$SLEDTRACE" record --why -o "$TRACE" "$@" -- "$BIN/late" $scenes >"$OUTPUT" \
			2>"$MESSAGES" || { cat "$MESSAGES" "$OUTPUT" && return 1; }
		grep -q 'the machine was interrupted' "$OUTPUT" || break
	done
}

# After the first play.
require_rights() {
	! grep -q '^refused' "$OUTPUT" || skip_all "real-time priorities are refused"
	"$SLEDTRACE" info -i "$TRACE" | grep -q '^why .* by bpf' ||
		skip_all "the kernel's events need root and BPF"
}

# explain [OPTION]...: sets $first to the line of the first cause, and $causes to those of all.
explain() {
	"$SLEDTRACE" explain --json -i "$TRACE" "$@" >"$EXPLAINED" || return
	first='' causes='' sum=0
	while read -r line; do
		case $line in
		'"duration_ns": '*) duration=${line#*: } ;;
		'{"kind": '*)
			first=${first:-$line} causes=$causes$line ns=${line#*\"ns\": }
			sum=$((sum + ${ns%%[!0-9]*}))
			;;
		esac
	done <"$EXPLAINED"
	expect "the sum of the causes" "${duration%,}" "$sum"
}

# has TEXT FRAGMENT...: TEXT has each, and none of those that begin with a '!'.
has() {
	text=$1
	shift
	for fragment; do
		case $fragment in
		'!'*) case $text in *"${fragment#!}"*) ;; *) continue ;; esac ;;
		*) case $text in *"$fragment"*) continue ;; esac ;;
		esac
		echo "expected $fragment" && cat "$EXPLAINED"
		return 1
	done
}

# measured SCENE: sets $planted to what the program has printed.
measured() {
	while read -r name planted; do
		[ "$name" != "$1" ] || return 0
	done <"$OUTPUT"
	echo "the program did not play $1:" && cat "$OUTPUT" && false
}

# is_first SCENE KIND FRAGMENT...: of the last explanation, with its time within 10%.
is_first() {
	measured "$1" || return
	kind=$2 ns=${first#*\"ns\": }
	ns=${ns%%[!0-9]*}
	shift 2
	has "$first" "{\"kind\": \"$kind\"" "$@" || return
	{ at_least ns $((planted * 9 / 10)) "$ns" && at_most ns $((planted * 11 / 10)) "$ns"; } ||
		{ cat "$EXPLAINED" && false; }
}

# names SCENE KIND FRAGMENT...
names() {
	explain -f "step_$1" && is_first "$@"
}

# mentions PATTERN...: anywhere in the last explanation.
mentions() {
	for pattern; do
		grep -q -- "$pattern" "$EXPLAINED" ||
			{ echo "expected $pattern" && cat "$EXPLAINED" && return 1; }
	done
}

# check_scene SCENE COMMAND...: unless the program could not plant it.
check_scene() {
	scene=$1
	shift
	if measured "$scene" >/dev/null && [ "${planted%% *}" = skip ]; then
		skip "$scene" "${planted#skip }"
	else
		check "$scene" "$@"
	fi
}

# shellcheck disable=SC2034 # for the scripts
PLANTED='inversion lock read sleep minor major preemption callee healthy'

# is_explained SCENE: one of $PLANTED.
is_explained() {
	case $1 in
	inversion)
		names "$1" lock '"symbol": "cfg_lock"' '"thread": "low"' '"inversion": true' &&
			mentions '"of": "low".*"preempted".*"thread": "mid".*"priority": 40'
		;;
	lock) names "$1" lock '"symbol": "cfg_lock"' '"thread": "low"' '!inversion' ;;
	read) names "$1" syscall '"syscall": "read"' '"file": "pipe:' '"thread": "low"' ;;
	sleep) names "$1" syscall nanosleep '!"thread"' '"wakeup_ns"' ;;
	minor) names "$1" fault '"major": false' '"mapping": ""' ;;
	major) names "$1" fault '"major": true' ;;
	preemption) names "$1" preempted '"thread": "hog"' '"priority": 90' ;;
	callee)
		names "$1" running &&
			mentions '"callee".*"recalibrate"' '"in recalibrate()".*"others": 0'
		;;
	healthy)
		explain -f step_healthy &&
			has "$causes" '!"lock"' '!"syscall"' '!"fault"' '!"unknown"'
		;;
	esac
}
