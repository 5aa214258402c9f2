# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Debian's dropbear on a board, and throwaway keys with which the host logs in to it.

unpack_dropbear() {
	debian_unpack "$RELEASE/$DEBIAN_ARCH" root dropbear-bin libtomcrypt1 libtommath1 libgmp10 \
		libcrypt1 zlib1g
	rm -r root/usr/share
	publish root "$CACHE/$ARCH/dropbear"
}

# unpack_network_drivers KERNEL-RELEASE
unpack_network_drivers() {
	debian_unpack "$RELEASE/$DEBIAN_ARCH" image "linux-image-$1"
	mkdir drivers
	find image \( -name virtio_net.ko -o -name '*failover.ko' \) -exec cp -t drivers {} +
	publish drivers "$CACHE/$ARCH/network-$1"
}

# make_login FOLDER HOME PORT: the host's files go into FOLDER, and the server's into HOME/.ssh.
# FOLDER/ssh then logs in to the name 'board', and reads none of the user's own files.
make_login() {
	local folder=$1 keys=$2/.ssh

	need_packages openssh-client dropbear-bin
	mkdir -p "$folder" "$keys"
	chmod 700 "$2" "$keys"
	rm -f "$folder/key"
	ssh-keygen -q -t ed25519 -N '' -f "$folder/key"
	install -m 600 "$folder/key.pub" "$keys/authorized_keys"
	dropbearkey -t ed25519 -f "$keys/host_key" 2>/dev/null |
		sed -n 's/^ssh-ed25519 /board &/p' >"$folder/known_hosts"
	cat >"$folder/config" <<-EOF
		Host board
		HostName 127.0.0.1
		Port $3
		User root
		HostKeyAlias board
		IdentitiesOnly yes
		IdentityAgent none
		IdentityFile "$folder/key"
		UserKnownHostsFile "$folder/known_hosts"
		GlobalKnownHostsFile /dev/null
	EOF
	printf '#!/bin/sh\nexec %q -F %q "$@"\n' "$(command -pv ssh)" "$folder/config" >"$folder/ssh"
	chmod +x "$folder/ssh"
}

free_port() {
	python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# stage_ssh FOLDER STAGE: adds to $QEMU a network on which the board can reach nothing.
stage_ssh() {
	local port version

	version=$(cut -d '"' -f 2 "$CACHE/$ARCH/kernel/6.1/build/include/generated/utsrelease.h")
	step "$ARCH-dropbear" unpack_dropbear
	step "$ARCH-network-$version" unpack_network_drivers "$version"
	cp -a "$CACHE/$ARCH/dropbear/." "$2"
	cp -r "$CACHE/$ARCH/network-$version" "$2/board/network"
	port=$(free_port)
	make_login "$1" "$2/root" "$port"
	QEMU+=(-netdev "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22"
	       -device "${VIRTIO/serial/net},netdev=net")
}
