#!/usr/bin/env bats
# Each page of the manual is short enough to read, and fits a terminal.
load helpers

# Prints a page as plain text. mandoc fills to 78 columns, but leaves tables and examples as they are.
rendered() {
    mandoc -Tascii "$1" | sed $'s/.\b//g' | expand
}

@test "no page has over 2,000 words" {
    needs mandoc
    local page words
    for page in "$SOURCE"/man/*.[1-8]; do
        words=$(rendered "$page" | wc -w)
        ((words > 0 && words <= 2000)) || echo "${page##*/} has $words words"
    done >found
    same "$(<found)" ""
}

@test "every table and example fits 80 columns" {
    needs mandoc
    local page
    for page in "$SOURCE"/man/*.[1-8]; do
        rendered "$page" | awk -v page="${page##*/}" 'length > 80 { print page ":" $0 }'
    done >found
    same "$(<found)" ""
}
