#!/usr/bin/env bats
# Replays each fuzz target's corpus. scripts/fuzz runs the fuzzer itself.

load helpers

@test "every fuzz target that was built survives its corpus" {
    local corpus target inputs replayed=0
    for corpus in "$SOURCE"/tests/fuzz/corpus/*; do
        target=$CTR_BUILD/tests/fuzz/${corpus##*/}
        [ -x "$target" ] || continue
        inputs=("$corpus"/*)
        echo "$target"
        run -0 --separate-stderr "$target" "${inputs[@]}"
        contains "$output" "${#inputs[@]} replayed"
        replayed=$((replayed + 1))
    done
    [ "$replayed" -gt 0 ]
}

@test "every fuzz target has a corpus, and every corpus a target" {
    same "$(cd "$SOURCE/tests/fuzz/corpus" && printf '%s.c\n' * | sort)" \
        "$(cd "$SOURCE/tests/fuzz" && grep -l '^int LLVMFuzzer' -- *.c | sort)"
}
