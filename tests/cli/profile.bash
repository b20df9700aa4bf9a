# For tests of the libraries that count by function, in programs that are built on the spot.
# shellcheck disable=SC2034 # the tests use these

# A program that we did not write: it recurses, and it allocates.
ENOUGH=/usr/share/doc/zlib1g-dev/examples/enough.c

# use_library calls|blocks: sets $hooks and $libraries to the flags of its .pc file.
use_library() {
    local file=$CTR_BUILD/libcounter-$1.pc
    [ -e "$file" ] || skip "libcounter-$1 was not built"
    skip_if_sanitized "the runtime's hooks and allocator would be counted too"
    read -ra hooks < <(sed -n 's/^Cflags: //p' "$file")
    read -ra libraries < <(sed -n 's/^Libs: -L[^ ]*//p' "$file")
    libraries=(-L"$CTR_BUILD/.libs" "-Wl,-rpath,$CTR_BUILD/.libs" "${libraries[@]}")
}

use_heap_library() {
    [ -e "$CTR_BUILD/.libs/libcounter-heap.so" ] || skip 'shared libraries were not built'
    skip_if_sanitized "their runtime has to be loaded before any other allocator"
}

# build COMPILER OUTPUT ARGUMENT...: with the library that is in use.
build() {
    $1 -O2 "${hooks[@]}" -o "${@:2}" "${libraries[@]}"
}

# count COMMAND...: saves what it counts in out.json.
count() {
    ctr-run --save out.json -- "$@"
}

# counted NAME FUNCTION
counted() {
    ctr-get -f out.json "$1{function=\"$2\"}"
}
