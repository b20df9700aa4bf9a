#!/usr/bin/env bats
# What tests/release/transcript.py lets pass, and what it does not. release.bats rests on that.

load helpers
load http
load transcript

# changed OLD NEW [COMMENT]: the comparison of transcripts objects to NEW, where OLD was printed.
changed() {
    printf '$ printf %%s\\\\n %q %s\n| %s\n? 0\n' "$2" "${3-}" "$1" >case
    ! transcript case
}

@test "a transcript allows an added key, and no other change" {
    run ! changed '{"a": [{"b": 1}]}' '{"z": 0, "a": [{"b": 1, "c": 2}]}'
    run ! changed $'a\t1' $'a\t2' '# varies: 2'
    changed '{"a": 1, "b": 2}' '{"a": 1}'
    changed '{"a": 18446744073709551615}' '{"a": 18446744073709551614}'
    changed '{"a": [1]}' '{"a": [1, 2]}'
    changed '{"a": 1}' '{"a": true}'
    changed '{"a": 1}' '{"a": "1"}' '# varies: a'
    changed '{"a": [1]}' '{"a": [2]}' '# varies: a'
    changed '{"a": 1}' $'{"a":\n1}'
    changed $'a\t1' $'a\t1\t2'
    changed $'a\t1' $'b\t2' '# varies: 2'
}

@test "a transcript takes a new answer only for a break that NEWS has" {
    printf '%s\n' '$ echo new' '| old' '? 0' '! how to upgrade' >case
    run ! transcript case
    transcript --record case
    transcript case
    prints '$ echo new | old ? 0 ! how to upgrade | new ? 0' xargs <case
    run ! transcript --release case
    sed -i 's/how to upgrade/on a whim/' case
    refuses 1 'NEWS does not have these words' transcript case
}
