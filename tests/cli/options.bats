#!/usr/bin/env bats
# --help, the manual and both completions name the same options, for every command.
# shellcheck disable=SC2016 # the shells under test expand later
load helpers

COMPLETIONS=$SOURCE/scripts/completions

commands() {
    basename -a "$SOURCE"/man/*.[18] | sed 's/\.[18]$//' | LC_ALL=C sort
}

# An option a line, as "-p --pid VALUE", "--sum" and so on.
options_in_help() {
    "$1" --help | sed -nE 's/^ ((-.),|   ) (--[a-z-]+) ([A-Z])?.*/\2 \3 \4/p' |
        sed -E 's/ [A-Z]$/ VALUE/; s/^ //; s/ $//' | LC_ALL=C sort
}

options_listed_in() {
    sed -nE 's/\\-/-/g; s/^\.It (Fl (.) , )?Fl (-[a-z-]+)( .)?.*/-\2 -\3\4/p' "$@" |
        sed -E 's/^- //; s/ [A-Z]$/ VALUE/'
}

# An option that commands share is listed in one of these pages. The others need only name it.
options_in_manual() {
    local page=("$SOURCE/man/$1".[18])
    grep -oP '^\.Fl .*' "${page[0]}" | grep -oP '\\\K-[a-z-]+' | sed 's/^/-/' >named || :
    options_listed_in "$SOURCE"/man/{ctr-ls.1,ctr-run.1,libcounter-query.7} >shared
    {
        options_listed_in "${page[0]}"
        options_in_help "$1" | grep -Fxf shared | grep -wFf named || :
    } | LC_ALL=C sort -u
}

names_in_help() {
    options_in_help "$1" | tr ' ' '\n' | grep '^-' | LC_ALL=C sort
}

names_in_bash() {
    bash -c '. "$0"; COMP_LINE="$1 -" COMP_POINT=$((${#1} + 2)); _libcounter; printf "%s\n" "${COMPREPLY[@]}"' \
        "$COMPLETIONS/libcounter.bash" "$1" | LC_ALL=C sort
}

# What the completion hands to zsh's _arguments. completion.bats has the whole of zsh.
names_in_zsh() {
    zsh -fc 'setopt extended_glob; words=($1); _call_program() { "${@:2}" }
        _arguments() { print -rl -- "$@" }; . $0' "$COMPLETIONS/_libcounter" "$1" |
        sed -nE 's/^\*(-[-A-Za-z]+)[+=]?\[.*/\1/p' | LC_ALL=C sort
}

# agree FUNCTION FUNCTION: both print the same for each command.
agree() {
    local command failed=0
    for command in $(commands); do
        [ -n "$("$1" "$command")" ] &&
            diff -U0 --label "$1 $command" --label "$2 $command" \
                <("$1" "$command") <("$2" "$command") || failed=1
    done
    return $failed
}

@test "every command has a page, and is completed by both shells" {
    built=$(find "$CTR_BUILD" "$SOURCE/scripts" -maxdepth 2 -type f -perm -u+x \
        \( -name 'ctr-*' -o -name countd \) -printf '%f\n' | LC_ALL=C sort -u)
    same "$(commands)" "$built"
    same "$(sed -n 's/^complete -F _libcounter //p' "$COMPLETIONS/libcounter.bash")" "$(commands | xargs)"
    same "$(sed -n 's/^#compdef //p' "$COMPLETIONS/_libcounter")" "$(commands | xargs)"
}

@test "each page has the options of --help" {
    agree options_in_help options_in_manual
}

@test "bash offers the options of --help" {
    agree names_in_help names_in_bash
}

@test "zsh offers the options of --help" {
    needs zsh
    agree names_in_help names_in_zsh
}

@test "no --help speaks of an option that its command lacks" {
    for command in $(commands); do
        "$command" --help | sed '/^Usage:/,/^$/d' | grep -oE -- '(^|[ ,])--[a-z-]+' | tr -d ' ,' |
            LC_ALL=C sort -u >spoken
        same "$command $(names_in_help "$command" | LC_ALL=C comm -23 spoken -)" "$command "
    done
}
