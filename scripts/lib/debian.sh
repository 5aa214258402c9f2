# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Fetches Debian's packages, of any architecture or release, from the mirrors that the host uses.
# Each RELEASE/ARCHITECTURE has a private apt state, so the host's own is never changed.

RELEASE=bookworm
NEWEST=sid

# debian_sources RELEASE TYPE: the host's Debian sources, rewritten for RELEASE. Security updates
# are asked for only as binaries of the current release: not every mirror keeps the others.
debian_sources() {
	local updates=''

	[ "$1 $2" != "$RELEASE deb" ] || updates=-security
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Component: main' |
		sed -En "s/^(\S+) [a-z]+($updates)?$/$2 \1 $1\2 main/p" | sort -u
}

# private_apt RELEASE/ARCHITECTURE TOOL ARGUMENT...: runs apt-get or apt-cache. The architecture
# 'source' stands for source packages.
private_apt() {
	local state=$CACHE/apt/$1 arch=${1#*/} tool=$2

	shift 2
	[ "$arch" != source ] || arch=$(dpkg --print-architecture)
	"$tool" -q -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
		-o Dir::Cache="$state/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

# Exact versions vanish from the archive, so lists older than an hour are fetched again.
debian_update() (
	local state=$CACHE/apt/$1 type=deb

	mkdir -p "$state"/{lists,cache/archives}/partial
	exec 8>"$state/lock"
	flock 8
	[ -z "$(find "$state" -maxdepth 1 -name updated -mmin -60)" ] || return 0
	[ "${1#*/}" != source ] || type='deb-src'
	[ -n "$(debian_sources "${1%/*}" "$type")" ] || update_host_lists
	debian_sources "${1%/*}" "$type" >"$state/sources.list"
	[ -s "$state/sources.list" ] || die "apt knows no Debian mirror; add one to its sources"
	touch "$state/status"
	private_apt "$1" apt-get update --error-on=any
	touch "$state/updated"
) >&2

# debian_unpack RELEASE/ARCHITECTURE FOLDER PACKAGE...
debian_unpack() {
	local from=$1 folder=$2 downloads deb

	shift 2
	debian_update "$from"
	mkdir -p "$folder"
	downloads=$(mktemp -d -p .)
	(cd "$downloads" && private_apt "$from" apt-get download "$@")
	for deb in "$downloads"/*.deb; do
		dpkg -x "$deb" "$folder"
	done
	rm -r "$downloads"
}

# debian_dependency RELEASE/ARCHITECTURE PACKAGE PATTERN: PACKAGE's dependency that matches.
debian_dependency() {
	debian_update "$1"
	private_apt "$1" apt-cache depends "$2" | sed -En "s/^ *\|?Depends: ($3)$/\1/p" | grep -m 1 .
}

# debian_source PACKAGE: unpacks a source package, with Debian's patches, into ./PACKAGE.
debian_source() {
	debian_update $RELEASE/source
	private_apt $RELEASE/source apt-get source --download-only --only-source "$1"
	dpkg-source --no-check -x "$1"_*.dsc "$1"
}

# debian_tarball PACKAGE PATTERN FOLDER [TAR-ARGUMENT]...: unpacks the tarball inside one of the
# binary packages that hold sources, such as binutils-source.
debian_tarball() {
	local package=$1 pattern=$2 folder=$3

	shift 3
	debian_unpack "$RELEASE/$(dpkg --print-architecture)" "$package.deb" "$package"
	mkdir -p "$folder"
	tar -xf "$(find "$package.deb" -type f -name "$pattern")" -C "$folder" -I 'xz -T0' \
		--strip-components=1 "$@"
	rm -r "$package.deb"
}

# debian_closure RELEASE/ARCHITECTURE PACKAGE...: those packages and all that they depend on.
debian_closure() {
	debian_update "$1"
	private_apt "$1" apt-get install --simulate --no-install-recommends "${@:2}" |
		sed -En 's/^Inst (\S+) .*/\1/p'
}

# relocate_programs FOLDER HOME: lets the host run the programs of a newer release that were
# unpacked in FOLDER, once that is moved to HOME, on the C library that was unpacked with them.
relocate_programs() {
	local libraries file loader

	libraries=$2/usr/lib/$(gcc -print-multiarch)
	while read -r file; do
		if [[ $file = *.so || $file = *.so.* ]]; then
			# A library with a search path of its own would ignore the program's.
			[ -z "$(patchelf --print-rpath "$file" 2>/dev/null)" ] ||
				patchelf --remove-rpath "$file"
		elif loader=$(patchelf --print-interpreter "$file" 2>/dev/null); then
			patchelf --set-interpreter "$libraries/${loader##*/}" "$file"
			patchelf --force-rpath --set-rpath "$libraries" "$file"
		fi
	done < <(find "$1" -type f \( -perm -u+x -o -name '*.so.*' \) ! -path '*/gconv/*')
}

# unpack_newest NAME PACKAGE...
unpack_newest() {
	local home=$CACHE/$NEWEST/$1 from packages program sysroot

	from=$NEWEST/$(dpkg --print-architecture)
	packages=$(debian_closure "$from" "${@:2}")
	# shellcheck disable=SC2086 # a list of packages
	debian_unpack "$from" root $packages
	rm -rf root/usr/share/{doc,locale,man}
	ln -s usr/lib usr/lib64 root
	relocate_programs root "$home"
	mkdir root/bin
	for program in root/usr/bin/*; do
		sysroot=
		[[ ! ${program##*/} =~ (^|-)(gcc|g\+\+|cpp)(-[0-9]+)?$ ]] || sysroot="--sysroot='$home'"
		cat >"root/bin/${program##*/}" <<-EOF
			#!/bin/sh
			PATH='$home/usr/bin':\$PATH exec '$home/${program#root/}' $sysroot "\$@"
		EOF
	done
	chmod +x root/bin/*
	publish root "$home"
}

# provide_newest NAME PACKAGE...: programs from Debian's unstable release, ready to be run as
# $CACHE/$NEWEST/NAME/bin/PROGRAM. GCC there takes its headers and libraries from that release too.
provide_newest() {
	need_packages gcc patchelf
	step "$NEWEST-$1" unpack_newest "$@"
}

# provide_newest_gcc: that release's gcc and g++ for $ARCH, in $CACHE/$NEWEST/gcc-$ARCH/bin.
# shellcheck disable=SC2153 # load_arch sets ARCH
provide_newest_gcc() {
	local package=g++-${CROSS_PREFIX%-}

	[ "$DEBIAN_ARCH" != "$(dpkg --print-architecture)" ] || package=g++
	provide_newest "gcc-$ARCH" "$package"
}

# provide_newest_clang: prints the path of the highest version of Clang in that release.
provide_newest_clang() {
	local from name

	from=$NEWEST/$(dpkg --print-architecture)
	debian_update "$from"
	name=$(private_apt "$from" apt-cache pkgnames clang- | grep -Ex 'clang-[0-9]+' | sort -V |
		tail -n 1)
	provide_newest "$name" "$name"
	echo "$CACHE/$NEWEST/$name/bin/$name"
}
