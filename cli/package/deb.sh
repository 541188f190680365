#!/bin/sh
# Usage: sh deb.sh FOLDER VERSION SERIES OUTPUT
# Makes a Debian package in OUTPUT from the installation in FOLDER/debian/lockstep.
set -eu
umask 022

version=$2 series=$3 output=$(realpath "$4")
architecture=$(dpkg-architecture --query DEB_HOST_ARCH)
root=debian/lockstep
cd "$1"

$STRIP --strip-unneeded $root/usr/bin/lockstep $root/usr/lib/*/liblockstep.so."$version"
$STRIP --strip-debug --enable-deterministic-archives $root/usr/lib/*/*.a
gzip -9n $root/usr/share/man/man1/lockstep.1
mv $root/usr/share/doc/lockstep/LICENSE $root/usr/share/doc/lockstep/copyright
mv $root/usr/share/zsh/site-functions $root/usr/share/zsh/vendor-completions

mkdir $root/DEBIAN
touch debian/control
depends=$(dpkg-shlibdeps -O $root/usr/bin/lockstep $root/usr/lib/*/liblockstep.so."$version")
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers
echo "liblockstep $series lockstep (>= $version)" >$root/DEBIAN/shlibs
(cd $root && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
cat >$root/DEBIAN/control <<CONTROL
Package: lockstep
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Lockstep developers} <${DEBEMAIL:-lockstep@localhost}>
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: libnanopb-dev, pkg-config
Suggests: libcjson-dev, libjpeg-dev, libpng-dev, libsleef-dev, libxxhash-dev, libzip-dev, python3
Section: devel
Priority: optional
Description: conformance suite for neural-network inference
 Lockstep runs a model on a plain reference and on an optimized engine, and
 checks that they agree bit for bit. The same checks judge your own kernel or
 engine. This package has the command, the libraries and their headers.
CONTROL
dpkg-deb --root-owner-group --build $root "$output/lockstep_${version}_$architecture.deb"
