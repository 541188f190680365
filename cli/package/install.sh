#!/bin/sh
# Usage: sh install.sh install|uninstall, with the variables that rules.mk gives it.
# Both walk one list of files, so that what is installed is what is removed.
set -eu
umask 022

action=$1
here=$(dirname "$0")
docs=$DATADIR/doc/lockstep
shared=liblockstep.so.$VERSION

for folder in "$BINDIR" "$LIBDIR" "$INCLUDEDIR" "$DATADIR"; do
    case $folder in
    /*) ;;
    *) echo "$folder is not an absolute path; give one, such as PREFIX=\$HOME/.local" >&2 && exit 2 ;;
    esac
done

# Each of these makes the file $2 from $1.
text() { install -m 644 "$1" "$2"; }
program() { install -m 755 "$1" "$2"; }
symlink() { ln -sf "$1" "$2"; }
template() {
    awk '{
        while (match($0, /@[A-Z_]+@/)) {
            printf "%s%s", substr($0, 1, RSTART - 1), ENVIRON[substr($0, RSTART + 1, RLENGTH - 2)]
            $0 = substr($0, RSTART + RLENGTH)
        }
        print
    }' "$1" >"$2"
}

# Usage: put HOW FROM TO
put() {
    folder=$(dirname "$DESTDIR$3")
    if [ "$action" = install ]; then
        mkdir -p "$folder"
        "$1" "$2" "$DESTDIR$3"
    else
        rm -f "$DESTDIR$3"
    fi
}

put program "$BUILD/lockstep" "$BINDIR/lockstep"
for file in liblockstep.a liblockstep-mutator.a "$shared"; do
    put text "$BUILD/$file" "$LIBDIR/$file"
done
put symlink "$shared" "$LIBDIR/liblockstep.so.$SERIES"
put symlink "liblockstep.so.$SERIES" "$LIBDIR/liblockstep.so"
for file in include/lockstep/*.h; do
    put text "$file" "$INCLUDEDIR/${file#include/}"
done
for file in "$here"/*.pc.in; do
    put template "$file" "$LIBDIR/pkgconfig/$(basename "$file" .in)"
done
for file in "$here"/*.cmake.in; do
    put template "$file" "$LIBDIR/cmake/lockstep/$(basename "$file" .in)"
done
for file in conformance/adapters/*.py; do
    put text "$file" "$DATADIR/lockstep/${file#conformance/}"
done
put text "$BUILD/describe/man" "$DATADIR/man/man1/lockstep.1"
put text "$BUILD/describe/bash" "$DATADIR/bash-completion/completions/lockstep"
put text "$BUILD/describe/zsh" "$DATADIR/zsh/site-functions/_lockstep"
put text "$BUILD/describe/fish" "$DATADIR/fish/vendor_completions.d/lockstep.fish"
for file in $(find ./*.md LICENSE docs -type f ! -name rules.mk); do
    put text "$file" "$docs/${file#./}"
done

if [ "$action" = uninstall ]; then
    for folder in "$INCLUDEDIR/lockstep" "$LIBDIR/cmake/lockstep" "$DATADIR/lockstep" "$docs"; do
        [ ! -d "$DESTDIR$folder" ] || find "$DESTDIR$folder" -type d -empty -delete
    done
fi

# The loader keeps a cache of the system's folders.
case $DESTDIR:$(id -u):$LIBDIR in
:0:/usr/*) ! command -v ldconfig >/dev/null || ldconfig ;;
esac
echo "Lockstep $VERSION is ${action}ed: $DESTDIR$BINDIR/lockstep"
