# The library's binary interface. A symbol that is in a release can never go.
# shellcheck disable=SC2016 # awk expands its own

load helpers

setup() {
    common_setup
    library=$CTR_BUILD/.libs/libcounter.so
    [ -e "$library" ] || skip "the shared library was not built"
}

exported() {
    nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort
}

# What libcounter.map lists, as NAME@@NODE.
listed() {
    awk '$2 == "{" { node = $1 } /^    ctr_[a-z0-9_]+;$/ { sub(/;/, ""); print $1 "@@" node }' \
        "$SOURCE/libcounter/libcounter.map" | sort
}

# The functions that the installed headers mark as visible, before the version map has its say.
visible() {
    readelf -sW "$CTR_BUILD/libcounter/.libs/libinternal.a" |
        awk '$5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" && $8 ~ /^ctr_/ { print $8 }' | sort
}

@test "exactly the symbols that the version map names are exported" {
    listed >names
    exported | diff names -
}

@test "every function that the headers mark as visible is exported" {
    visible >names
    exported | sed 's/@.*//' | sort | diff names -
}

@test "every global symbol of the static library starts with ctr_" {
    skip_if_sanitized "there are symbols of theirs"
    [ -e "${library%.so}.a" ] || skip "the static library was not built"
    nm -g --defined-only "${library%.so}.a" | prints "" awk 'NF == 3 && $3 !~ /^(ctr_|__x86)/'
}

@test "the library needs libc alone" {
    skip_if_sanitized "it needs their run-time"
    objdump -p "$library" | prints "" awk '$1 == "NEEDED" && $2 !~ /^(libc\.|ld-)/'
}

@test "the commands that scripts call in loops do not load libm" {
    skip_if_sanitized "their run-time needs it"
    objdump -p "$CTR_BUILD"/ctr-{get,ls,check} | prints "" awk '$1 == "NEEDED" && $2 ~ /^libm\./'
}

@test "every public function and macro is named by a manual page" {
    exported | sed 's/@.*//; /^ctr_handle_/d; /^ctr_library_thread$/d; /^ctr_no_cells$/d' >names
    grep -oP '^#define \KCTR_\w+' "$SOURCE/libcounter/include/libcounter.h" >>names
    same "$(grep -vxFf <(awk '$1 == ".Nm" { print $2 }' "$SOURCE"/man/*.3) names)" ""
}
