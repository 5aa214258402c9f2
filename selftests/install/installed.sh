# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
#
# For the tests that build a copy of the source, and then use what it installs.

[ -n "${SLEDTRACE_SOURCE-}" ] || skip_all "SLEDTRACE_SOURCE does not name the source tree"
unset MAKEFLAGS ARCH CROSS_COMPILE O
: "${JOBS:=2}"
version=$("$SLEDTRACE" --version | cut -d ' ' -f 2)

# clone FOLDER: from a repository of the tree as it stands, which may have uncommitted changes.
clone() (
	export GIT_CONFIG_GLOBAL=/dev/null
	origin=$TAP_TMP/origin.git
	if [ ! -d "$origin" ]; then
		git init -q --bare "$origin"
		git --git-dir="$origin" --work-tree="$SLEDTRACE_SOURCE" add -A
		git --git-dir="$origin" --work-tree="$SLEDTRACE_SOURCE" \
			-c user.name=test -c user.email=test@example.org commit -qm test
	fi
	git clone -q "file://$origin" "$1"
)

# provide_headers ARCH: sets $headers to Debian's kernel headers, and $release to their version.
provide_headers() {
	"$SLEDTRACE_SOURCE/scripts/toolchain" "$1" 2>&1 >/dev/null | diag
	headers=${XDG_CACHE_HOME:-$HOME/.cache}/sledtrace/$1/kernel/6.1/build
	release=$(cut -d '"' -f 2 "$headers/include/generated/utsrelease.h")
}

# is_our_module FILE
is_our_module() {
	PATH=$PATH:/usr/sbin:/sbin modinfo -F vermagic "$1" | grep "^$release " &&
		nm "$1" | grep ' T init_module$'
}
