#!/usr/bin/env bats
# Conditions and limits share one grammar, and all numbers one parser.

load helpers

@test "a condition and a limit take the same words" {
    printf '%s\n' 'web 1 a.b{v="a|b"} counter 3' 'web 1 a.b{v="c"} counter 4' \
        'web 1 wait.ns counter 1500000' 'web 1 heap.bytes counter 1536' >now
    while read -r status rule; do
        run "-$status" ctr-check -f now "$rule"
        run "-$status" ctr-diff --limit "$rule" now now
    done <<'END'
0 sum(a.b) <= 7
1 SUM( a.b )<=6
0 a.b{v~"a[|]b"} == 3
1 a.b{v~"a[|]b"} == 0
0 wait.ns <= 1.5 ms
1 wait.ns>=1501us
0 heap.bytes == 1.5 KiB
2 wait.ns <= 1M
2 a.b <= 1,000
2 a.b <=
END
}

@test "M is refused wherever it could be months or minutes" {
    refuses 2 'M could be months or minutes' ctr-get -w 1M a.b
    refuses 2 'M could be months or minutes' ctr-check --wait 1M 'a.b > 0'
}

@test "an infinite expression says so in JSON, and reads back as it was" {
    printf '%s\n' 'web 1 a counter 3' 'web 1 b counter 0' >now
    ctr-ls -j -f now -x 'up = a / b' -x 'down = 0 - a / b' >saved
    prints '[["down",-1,null,null],["up",1,null,null]]' \
        jq -c '[.series[] | select(.derived) | [.name, .infinite, .value, .real]]' saved
    run -1 ctr-check -f saved 'up < 1000000'
    contains "$output" 'inf'
}
