# The library's binary interface. A symbol that is in a release can never go.

load helpers

setup() {
    common_setup
    library=$CTR_BUILD/.libs/libcounter.so
    [ -e "$library" ] || skip "the shared library was not built"
}

exported() {
    nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort
}

intended() {
    printf '%s@@LIBCOUNTER_1\n' \
        ctr_counter_{define,add,get} \
        ctr_gauge_{define,add,sub,set,get} \
        ctr_histogram_{define,observe,get} \
        ctr_timer_{define,start,observe,get} \
        ctr_span_{stop,stop_as,cancel} \
        ctr_{mark,detach,set_program} \
        ctr_handle_{add,bind} \
        ctr_reader_{open,open_pid,refresh,close,series,get,recover} \
        ctr_series_{name,help,program,pid,kind,state,labels,get} | sort
}

@test "exactly the intended symbols are exported" {
    diff <(intended) <(exported)
}

@test "every global symbol of the static library starts with ctr_" {
    skip_if_sanitized "there are symbols of theirs"
    [ -e "${library%.so}.a" ] || skip "the static library was not built"
    same "$(nm -g --defined-only "${library%.so}.a" | awk 'NF == 3 && $3 !~ /^(ctr_|__x86)/')" ""
}

@test "the library needs libc alone" {
    skip_if_sanitized "it needs their run-time"
    same "$(objdump -p "$library" | awk '$1 == "NEEDED" && $2 !~ /^(libc\.|ld-)/')" ""
}

@test "every public function and macro is named by a manual page" {
    exported | sed 's/@.*//; /^ctr_handle_/d' >names
    grep -oP '^#define \KCTR_\w+' "$SOURCE/libcounter/include/libcounter.h" >>names
    same "$(grep -vxFf <(awk '$1 == ".Nm" { print $2 }' "$SOURCE"/man/*.3) names)" ""
}
