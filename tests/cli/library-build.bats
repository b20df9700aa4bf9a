# Programs that use the library as the manual says, built with make, CMake and Meson.

load helpers

# Makes the build look like an installation, to pkg-config and to CMake.
setup() {
    common_setup
    needs_shared_library
    unset MAKEFLAGS MAKELEVEL MFLAGS
    local file
    mkdir package
    for file in "$CTR_BUILD"/libcounter{.pc,-config*.cmake}; do
        sed -E -e "s#(^libdir=|\(_libcounter_libdir \")[^\"]*#\1$CTR_BUILD/.libs#" \
            -e "s#(^includedir=|\(_libcounter_includedir \")[^\"]*#\1$SOURCE/libcounter/include#" \
            "$file" >"package/${file##*/}"
    done
    export PKG_CONFIG_PATH=$PWD/package LD_LIBRARY_PATH=$CTR_BUILD/.libs CC
    example ctr_family_limit >app.c
}

# The program that a page in section 3 shows.
example() {
    sed -n '/^#include <libcounter.h>/,/^\.Ed/{/^\.Ed/d;p}' "$SOURCE/man/$1.3"
}

counts_requests() {
    CTR_KEEP=1 "$1"
    prints $'1\n2' ctr-get -a 'http.requests{method="PUT",code="507"}' http.time
}

@test "a program is built with make" {
    # shellcheck disable=SC2016 # make expands them
    printf '%s\n' 'CFLAGS += $(shell pkg-config --cflags libcounter)' \
        'LDLIBS += $(shell pkg-config --libs libcounter)' 'app:' >Makefile
    make -s
    counts_requests ./app
}

@test "a program is built with CMake: counting, disabled, and with its calls counted" {
    needs cmake
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(app C)
add_executable(app app.c)
$(sed -n '/^find_package/,/^target_link/p' "$SOURCE/man/libcounter.3")
find_package(libcounter 1.0 REQUIRED)
foreach(each disabled calls blocks)
  add_executable(\${each} app.c)
  target_link_libraries(\${each} libcounter::\${each})
  set_target_properties(\${each} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endforeach()
END
    cmake -B build -Dlibcounter_DIR="$PWD/package"
    cmake --build build
    CTR_KEEP=1 LD_LIBRARY_PATH='' build/disabled
    same "$(ls -A "$CTR_DIR")" ""
    counts_requests build/app
    CTR_KEEP=1 build/calls
    CTR_KEEP=1 build/blocks
    prints 2 ctr-get -aP calls 'calls.entries{function="serve"}'
    (($(ctr-get -aP blocks 'calls.blocks{function="serve"}') > 0))
}

@test "a program is built with Meson" {
    needs meson
    echo "project('app', 'c')
        executable('app', 'app.c', dependencies: dependency('libcounter'))" >meson.build
    meson setup build
    ninja -C build
    counts_requests build/app
}

@test "the example in Python runs as printed" {
    needs python3
    sed -n '/^from ctypes/,/^\.Ed/{/^\.Ed/d;p}' "$SOURCE/man/libcounter.3" | CTR_KEEP=1 python3
    prints 1 ctr-get -a jobs.done
}

@test "the examples of gauges, values and a C++ class run as printed" {
    local flags page
    read -ra flags < <(pkg-config --cflags --libs libcounter)
    for page in ctr_gauge_define ctr_value_define; do
        example $page | $CC -Wall -Werror -xc - -o app "${flags[@]}"
        CTR_KEEP=1 ./app
    done
    example libcounter | $CXX -Wall -Werror -xc++ - -o app "${flags[@]}"
    CTR_KEEP=1 ./app
    prints $'0\n1\n0.75\n1\n1' ctr-get -a http.connections threadpool.queued_tasks pool.load \
        'cache.'{hits,lookup}'{cache="pages"}'
}

@test "the examples of counters, histograms and timers compile as printed" {
    local flags kind
    read -ra flags < <(pkg-config --cflags libcounter)
    for kind in counter histogram timer; do
        example "ctr_${kind}_define" >example.c
        grep -q CTR_DEFINE example.c
        $CC -Wall -Werror -c example.c "${flags[@]}"
    done
}
