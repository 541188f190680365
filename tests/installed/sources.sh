#!/usr/bin/env bash
# Usage: bash sources.sh TARBALL DEB
# Installs from the package, the tarball and a clone, removes the source, and tests what is left.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

try() {
    echo "-- from the $1"
    CHECK_OPTIONS='' bash "$(dirname "$0")/run.sh" "$2" package
}

install_source() {
    $MAKE -s -C "$work/source" install BUILD=build PREFIX="$work/$1" DESTDIR=
    rm -rf "$work/source"
    try "$1" "$work/$1"
}

dpkg-deb --extract "$2" "$work/deb"
sed -i "s|=/usr|=$work/deb/usr|" "$work"/deb/usr/lib/*/pkgconfig/*.pc
try package "$work/deb/usr"

mkdir "$work/source"
tar -xf "$1" -C "$work/source" --strip-components=1
install_source tarball

git clone --quiet "file://$PWD" "$work/source"
install_source clone
