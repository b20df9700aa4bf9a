#!/usr/bin/env bats
# ctr-why, on a store with three weeks of history. tests/programs/long-history.c tells its story.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

setup_file() {
    # It ends at 2025-06-01T12:00Z.
    "$CTR_BUILD/tests/programs/long-history" "$BATS_FILE_TMPDIR/store" 1748779200 450 3000 3600 300
}

why() {
    ctr-why -f "$BATS_FILE_TMPDIR/store" "$@"
}

@test "a stall, a leak and the first errors stand out among 300 calm series" {
    why -j | holds '
        .series_count == 317, [.changes[].name] == ["http.requests", "cache.entries", "http.errors"],
        [.changes[].behaviour] == ["moved", "climbed", "began"], .warnings == []'
}

@test "a stall's row is of the stall, and not of the whole range" {
    why -j http.requests | holds '.changes | length == 1, (.[0] | .labels.route == "/r0",
        .percent < -90, .since > "2025-06-01T11:56:27", .until < "2025-06-01T11:57:28")'
    [[ $(why -o note http.requests) == 'for 4'?'s from 11:56:'??Z ]]
}

@test "a leak's row is of all its climb" {
    why -j cache.entries | holds '.changes[0] | .since < "2025-06-01T08", .before < 56000,
        .during > 70000'
    [[ $(why -o note cache.entries) == 'climbing for '*h ]]
}

@test "the nightly backup does not stand out, but is named" {
    run -1 --separate-stderr why backup.bytes
    same "$output" ""
    [[ $stderr == *'usual: shop: backup.bytes went from '*', as it does about every 1d' ]]

    why -j | holds '.usual | length == 1, (.[0] | .name == "backup.bytes", .precedents == 4,
        (.period / 86400e9 - 1 | fabs < 0.01), (.latest | startswith("2025-05-31T11:")))'
    contains "$(why --format table)" $'\n\nusual: shop: backup.bytes'
}

@test "groups and expressions have their history too" {
    run -1 --separate-stderr why -j -x 'load = rate(backup.bytes) / 1000'
    holds '[.usual[].name] == ["load"]' <<<"$output"
    run -1 --separate-stderr why -j --by route backup.bytes
    holds '[.usual[].name] == ["backup.bytes"]' <<<"$output"
}

@test "nothing stands out on a day when nothing happened, in any tier" {
    for range in '--at 2025-05-31T03:00Z' '--at 2025-05-31T20:00Z -w 20m' \
        '--at 2025-05-26T20:00Z -w 5h'; do
        # shellcheck disable=SC2086 # it is several words
        run -1 why $range
    done
}
