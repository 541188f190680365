#!/bin/sh
# Usage: sh tests/arm64/sysroot.sh FOLDER
# Unpacks the arm64 builds of the libraries into FOLDER. It needs no root, and changes nothing else.
set -eu

packages="libcjson-dev libsleef-dev libxxhash-dev libnanopb-dev libpng-dev libjpeg-dev libzip-dev
          libcmocka-dev"
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial" "$1/apt/none"
cd "$1/apt"
set -- -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o APT::Sandbox::User=root \
    -o "Dir::State=$PWD" -o Dir::State::status=/dev/null -o "Dir::Cache=$PWD" -o Debug::NoLocking=1

. /etc/os-release
if [ "$ID" = ubuntu ]; then
    # Ubuntu keeps arm64 on a server of its own.
    echo "deb http://ports.ubuntu.com/ubuntu-ports $VERSION_CODENAME main universe" >sources.list
    set -- "$@" -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none"
fi

apt-get "$@" update
apt-get "$@" install --download-only --no-install-recommends $packages >/dev/null
# The C library is the cross-compiler's.
rm -f archives/libc6* archives/libc-dev* archives/libgcc* archives/linux-libc*
for package in archives/*.deb; do
    dpkg-deb --extract "$package" ..
done
cd ..
rm -r apt
