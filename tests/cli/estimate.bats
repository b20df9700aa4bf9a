#!/usr/bin/env bats
# ctr-estimate.

load helpers

@test "60 million entries of one 0.25 ns cycle in 1.5 s are 1%, however that is typed" {
    for count in 60000000 60,000,000 6e7 60M 0.06G; do
        prints 1% ctr-estimate --cycles 1 --ghz 4 --time 1.5s "$count"
    done
    for time in 1.5 1500ms 1s500ms 0.025m; do
        prints 1% ctr-estimate -g 4 -t "$time" 60M
    done
}

@test "each operand gets a line, to three digits" {
    prints '0% 0.0000417% 2.5% 41.7% 250%' xargs \
        < <(ctr-estimate --cycles 2.5 -g 4 -t 1.5 0 1k 60M 1G 6G)
}

@test "the count and the time can come from a saved run" {
    ctr-run --save run.json -- play counter Hash Calls add 60000000
    jq '(.series[] | select(.name == "run.cpu_time")).value = 1500000000' run.json >'my run.json'
    prints 3% ctr-estimate -f 'my run.json' -P play -g 4 --cycles 3 hash.calls
    prints 0.5% ctr-estimate -f 'my run.json' -g 4 -t 3s hash.calls
    refuses 1 hash.cals ctr-estimate -f run.json -g 4 hash.cals
    refuses 2 absent.json ctr-estimate -f absent.json -g 4 hash.calls
}

@test "the count can come from a running program" {
    start counter Hash Calls add 60000000
    prints 1% ctr-estimate -g 4 -t 1.5 hash.calls
}

@test "a mistake is one line naming it" {
    refuses 2 'no count' ctr-estimate -t 1
    refuses 2 'no run time' ctr-estimate -g 4 5
    refuses 2 '--time 0:' ctr-estimate -t 0 5
    refuses 2 '--time 1,5s:' ctr-estimate -t 1,5s 5
    refuses 2 '--time 2weeks:' ctr-estimate -t 2weeks 5
    refuses 2 '--ghz 3,200:' ctr-estimate -t 1 -g 3,200 5
    refuses 2 '--cycles 1+1:' ctr-estimate -t 1 --cycles 1+1 5
    refuses 2 --bogus ctr-estimate --bogus 5
}
