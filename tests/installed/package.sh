# An installation is whole, and programs build against it.

test_the_command_checks_a_model() {
    [ "$(command -v lockstep)" = "$prefix/bin/lockstep" ]
    lockstep check superpoint ${CHECK_OPTIONS---size 43x35 --quick}
}

test_programs_build_with_pkg_config_and_cmake() {
    follow install.md
    build/infer-static model.onnx inputs/enlarged.npy | grep -x 'enlarged: 147456 bytes'
    readelf -d infer | grep 'NEEDED.*liblockstep\.so\.[0-9]'
}

test_cmake_refuses_another_series() {
    printf '%s\n' 'cmake_minimum_required(VERSION 4.4)' 'project(user C)' \
        'find_package(lockstep ${WANTED} REQUIRED)' >CMakeLists.txt
    local version wanted
    version=$(pkg-config --modversion lockstep)
    for wanted in "$version" "${version%.*}" '0.0...99'; do
        cmake -B build -DWANTED="$wanted"
    done
    for wanted in 0.0 "${version%.*}.999" 99 "0.0...<$version"; do
        (! cmake -B build -DWANTED="$wanted" 2>&1) | grep "version: $version"
    done
}

exported() { nm --defined-only --extern-only --format=just-symbols "$@" | grep -v '^$\|:$' | sort; }

test_libraries_export_what_the_headers_declare() {
    cat "$prefix"/include/lockstep/{model,ref,engine}.h | tr '\n' ' ' |
        grep -o 'LKS_API [^;(#]*lks_[a-z_]*(' | sed 's/.*[ *]//; s/($//' | sort >declared
    exported "$libdir/liblockstep.a" | diff declared -
    exported --dynamic "$libdir/liblockstep.so" | diff declared -
    exported "$libdir/liblockstep-mutator.a" | diff <(printf '%s\n' LLVMFuzzerCustomMutator lks_mutate_onnx | sort) -
}

test_a_user_may_define_the_internal_names() {
    printf 'void %s(void) { __builtin_trap(); }\n' scalar must arena_alloc error_set >names.c
    cc -std=c23 $(pkg-config --cflags lockstep) "$docs/examples/infer.c" names.c -o infer \
        $(pkg-config --libs --static lockstep | sed 's/-llockstep/-l:liblockstep.a/') \
        -u lks_mutate_onnx -llockstep-mutator -lprotobuf-nanopb
    lockstep convert espcn model.onnx
    lockstep run espcn --size 8x8 --output inputs
    LD_LIBRARY_PATH= ./infer model.onnx inputs/enlarged.npy | grep -x 'enlarged: 12288 bytes'
}

test_each_header_compiles_alone() {
    for header in "$prefix"/include/lockstep/*.h; do
        for language in 'c -std=c11' 'c -std=c23' 'c++ -std=c++11' 'c++ -std=c++23'; do
            echo "#include <lockstep/${header##*/}>" |
                cc -x $language -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include" -
        done
    done
}

test_the_manual_page_has_every_option() {
    gzip -dcf "$prefix"/share/man/man1/lockstep.1* | groff -man -ww -Tascii -P-cbou >page 2>warnings
    [ ! -s warnings ]
    for command in check bench fuzz corpus conform 'golden record'; do
        grep "^   lockstep $command" page
        for option in $(lockstep $command --help | grep -o '^  --[a-z-]*' | grep -v -e --help); do
            grep -qE -- "^       $option( |\$)" page
        done
    done
}

# Prints what bash offers for the last of the words.
offers() {
    COMP_WORDS=(lockstep "$@") COMP_CWORD=$#
    _lockstep lockstep "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}" || true
    echo "${COMPREPLY[*]}"
}

test_shells_complete() {
    source "$prefix/share/bash-completion/completions/lockstep"
    touch 'my model.onnx'
    [ "$(offers con)" = 'conform convert' ]
    [ "$(offers golden '')" = 'record verify' ]
    [ "$(offers check sup)" = superpoint ]
    [ "$(offers check my)" = 'my model.onnx' ]
    [ "$(offers check espcn --ma)" = '--math --max-memory' ]
    [ "$(offers golden record --fo)" = --force ]
    [ "$(offers golden verify --fo)" = '' ]
    [ "$(offers run --math '')" = 'precise fast' ]
    zsh -n "$prefix"/share/zsh/*/_lockstep
}
