# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# 'scripts/bench --budget': gathers what budget.sh needs, and runs that.

# shellcheck source=scripts/lib/debian.sh
. "$TOP/scripts/lib/debian.sh"

fetch_python() {
	debian_unpack "$RELEASE/$DEBIAN_ARCH" python python3.11-minimal libpython3.11-minimal libexpat1
	mkdir python/libraries
	find python -name libexpat.so.1 -exec cp -L -t python/libraries {} +
	rm -r python/usr/share
	find python -type l -delete
	publish python "$CACHE/$ARCH/python"
}

# bench_budget arm | host
bench_budget() {
	local work=$TOP/build/bench/budget-$1 compiler=gcc sled=5 steps

	case $1 in
	arm)
		load_arch arm
		compiler=$("$TOP/scripts/toolchain" arm)gcc sled=2
		;;
	host)
		[ "$(uname -m)" = x86_64 ] || die "the host must be x86-64, and this machine is $(uname -m)"
		load_arch x86_64
		"$TOP/scripts/toolchain" x86_64 --kernel none >/dev/null
		make -s -j"$JOBS" -C "$TOP"
		;;
	*) usage_error "--budget measures arm or host, not '$1'" ;;
	esac
	step "$ARCH-python" fetch_python

	rm -rf "$work"
	mkdir -p "$work/programs"
	cp -r "$("$TOP/scripts/debian-programs" "$ARCH")"/{bin,lib} "$work/programs"
	cp -r "$CACHE/$ARCH/python" "$SOURCES"/budget{.sh,-*.sql,-work.py} "$work"
	for steps in 1 10 100; do
		"$compiler" -D_GNU_SOURCE -O2 -DSTEPS=$steps -fpatchable-function-entry=$sled \
			"$TOP/selftests/budget/programs/loop.c" -o "$work/loop-$steps"
	done
	if [ "$1" = arm ]; then
		"$TOP/scripts/board" arm --icount --put "$work" -- 'cd budget-arm && sh budget.sh'
	else
		cd "$work" && SLEDTRACE=$TOP/build/x86_64/sledtrace SCALE=12 ROUNDS=15 CLOCK=cpu \
			REPEATS=${REPEATS-3} sh budget.sh
	fi
}
