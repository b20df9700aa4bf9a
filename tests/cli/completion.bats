#!/usr/bin/env bats
# Completion, typed into a real bash and a real zsh.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; the shells under test expand later
load helpers
load tmux

setup() {
    common_setup
    start program 'web $(touch ran)' counter Cache Hits label code 200 counter HTTP Requests \
        label code '$(touch ran) !x' counter HTTP Requests timer Clang Parse
    ctr-ls -P 'web*' --json | sed 's/cache.hits/saved.only/' >saved.json
}

# completes TYPED WORDS: after a Tab, and a # typed next, the command gets these words.
completes() {
    press -l "$1"
    press Tab '#' C-a
    press -l 'words '
    press Enter
    eventually test -s words || { screen_text && return 1; }
    same "$(<words)" "$2"
    rm words
}

completes_everything() {
    completes 'ctr-ls --forei' 'ctr-ls|--foreign|#'
    completes 'ctr-get cac' 'ctr-get|cache.hits|#'
    completes 'ctr-get -f saved.json sav' 'ctr-get|-f|saved.json|saved.only|#'
    completes 'ctr-diff --exclude=cac' 'ctr-diff|--exclude=cache.hits|#'
    completes 'ctr-get clang.parse:belo' 'ctr-get|clang.parse:below_floor|#'
    completes "ctr-get 'http.requests{code=\"2" 'ctr-get|http.requests{code="200"}|#'
    completes 'ctr-get http.requests\{code=\"2' 'ctr-get|http.requests{code="200"}|#'
    completes 'ctr-get http.requests\{code=\"\$' 'ctr-get|http.requests{code="$(touch\x20ran)\x20!x"}|#'
    completes 'ctr-ls -P w' 'ctr-ls|-P|web $(touch ran)|#'
    completes 'ctr-ls -P "w' 'ctr-ls|-P|web $(touch ran)|#'
    completes "ctr-watch -p ${pid%?}" "ctr-watch|-p|$pid|#"
    completes 'ctr-ls -l code=2' 'ctr-ls|-l|code=200|#'
    completes 'ctr-ls --format pro' 'ctr-ls|--format|prometheus|#'
    completes 'ctr-watch --sort=-ra' 'ctr-watch|--sort=-rate|#'
    completes 'ctr-diff save' 'ctr-diff|saved.json|#'
    completes 'ctr-run -r 2 -- ctr-wat' 'ctr-run|-r|2|--|ctr-watch|#'
    completes 'ctr-watch -o name,val' "ctr-watch|-o|name,value$1#"
    [ ! -e ran ]
}

WORDS='words() { local IFS="|"; printf "%s\n" "$*" >words; }; PS1="ready> "'

@test "bash completes options, series, labels, statistics, programs, pids, formats and columns" {
    printf '%s\n' "$WORDS" 'shopt -u interactive_comments' \
        ". '$SOURCE/scripts/completions/libcounter.bash'" >startup
    open_terminal 120 40 'HISTFILE= INPUTRC=/dev/null bash --rcfile startup'
    shows 'ready>'
    completes_everything ''
}

@test "zsh completes options, series, labels, statistics, programs, pids, formats and columns" {
    needs zsh
    printf '%s\n' "$WORDS" "fpath=('$SOURCE/scripts/completions' \$fpath)" \
        'bindkey -e; autoload compinit; compinit -u -D' >.zshrc
    open_terminal 120 40 'ZDOTDIR=$PWD zsh -d'
    shows 'ready>'
    completes_everything ,
}
