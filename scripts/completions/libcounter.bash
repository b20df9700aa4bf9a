# shellcheck shell=bash
# bash completion for libcounter's commands. Options, formats and columns come from each command's
# --help, and names from ctr-ls. Any user can choose those names, so none is ever expanded.

# Splits the line up to the cursor into words, unquoted. Also sets quote to the one that is still
# open, and kept to the length of that part of the last word which readline will not replace.
_libcounter_split() {
    local line=${COMP_LINE:0:COMP_POINT} word='' character i
    for ((i = 0; i < ${#line}; i++)); do
        character=${line:i:1}
        if [[ $character == "\\" && $quote != "'" ]]; then
            word+=${line:i+1:1} i=$((i + 1))
        elif [[ $character == "$quote" ]]; then
            quote='' kept=$unquoted
        elif [[ $quote ]]; then
            word+=$character
        elif [[ $character == [\'\"] ]]; then
            quote=$character kept=${#word}
        elif [[ $character == [[:space:]] ]]; then
            [[ $word ]] && words+=("$word")
            word='' kept=0 unquoted=0
        else
            word+=$character
            [[ $COMP_WORDBREAKS == *"$character"* ]] && kept=${#word} unquoted=$kept
        fi
    done
    words+=("$word")
}

# Reads --help: each option's argument (empty for a flag) and description, the columns, the usage.
_libcounter_read_help() {
    local line name pattern='^ (-.,|   ) (--[a-z-]+) ([A-Z][^ ]*)? *(.*)' section=''
    while IFS= read -r line; do
        if [[ $line == [A-Z]*: ]]; then
            section=$line
        elif [[ $section == Usage: && $line == ' '* ]]; then
            usage+=$line
        elif [[ $section == Columns: && $line =~ ^\ +([^ ]+) ]]; then
            columns+=("${BASH_REMATCH[1]}")
        elif [[ $line =~ $pattern ]]; then
            for name in ${BASH_REMATCH[1]%,} "${BASH_REMATCH[2]}"; do
                arguments[$name]=${BASH_REMATCH[3]} descriptions[$name]=${BASH_REMATCH[4]}
            done
        fi
    done < <("${words[0]/#\~/$HOME}" --help 2>/dev/null)
}

# Walks the words before the cursor. Sets option if the last awaits a value, operand to the index
# of the first operand, and sources to the options that say where series are.
_libcounter_read_words() {
    local i word value last=$((${#words[@]} - 1))
    for ((i = 1; i < last; i++)); do
        word=${words[i]} value=
        if [[ $word != -?* || $word == -- ]]; then
            [[ $word == -- ]] && ((i++))
            [[ $usage == *COMMAND* ]] && operand=$i && return
        elif [[ $word == --*=* ]]; then
            value=${word#*=} word=${word%%=*}
        elif [[ ${arguments[$word]-} ]]; then
            ((++i == last)) && option=$word && return
            value=${words[i]}
        fi
        case $word in
        -a | --all | --foreign) sources+=("$word") ;;
        -p | --pid | -P | --program) sources+=("$word" "$value") ;;
        -f | --from) value=${value/#\~/$HOME} && [[ -f $value || -d $value ]] && sources+=(-f "$value") ;;
        esac
    done
}

# Offers each line of stdin that starts as the current word does, after $1.
_libcounter_offer() {
    local match
    while IFS= read -r match; do
        match=$prefix${1-}$match
        [[ $match == "${words[-1]}"* ]] || continue
        match=${match:kept}
        case $quote in
        \') match=${match//\'/\'\\\'\'} ;;
        \") match=${match//\\/\\\\} match=${match//\"/\\\"} match=${match//\$/\\\$}
            match=${match//\`/\\\`} match=${match//!/\"\\!\"} ;;
        *) [[ $match == *[^[:alnum:]_.,:=+-]* ]] && printf -v match %q "$match" ;;
        esac
        COMPREPLY+=("$match")
    done
}

_libcounter_list() {
    ctr-ls "${sources[@]}" --format tsv "$@" </dev/null 2>/dev/null | LC_ALL=C sort -u
}

# Labels come once a name is whole, and statistics after its colon.
_libcounter_selectors() {
    local statistics=(count sum min max mean p50 p90 p99 p99.9)
    if [[ $current =~ ^([^{]*(\{.*\})?):[^{]*$ ]]; then
        local series=${BASH_REMATCH[1]}
        [[ $(_libcounter_list -o kind -- "$series") == *timer* ]] &&
            statistics+=(last open below_floor preempted)
        _libcounter_offer "$series:" < <(printf '%s\n' "${statistics[@]}")
    elif [[ $current == *'{'* ]]; then
        _libcounter_offer < <(_libcounter_list -o name -- "${current%%\{*}")
    else
        _libcounter_offer < <(_libcounter_list -o name | cut -d '{' -f 1 | uniq)
    fi
}

# Completes the last of a list, in the case in which it was begun.
_libcounter_columns() {
    local last=${current##*[,+-]}
    [[ $last == *[[:upper:]]* ]] || columns=("${columns[@],,}")
    _libcounter_offer "${current%"$last"}" < <(printf '%s\n' "${columns[@]}")
}

_libcounter_labels() {
    _libcounter_list -o name | grep -o '[{,][^{,=]*="[^"\]*"' | sed 's/^.//; s/"//g'
}

# A name with a space or a control character is printed escaped, which no glob would match.
_libcounter_programs() {
    _libcounter_list --arenas -o program | sed 's/\\x20/ /g' | grep -v '\\x'
}

# $1 is what --help calls the value.
_libcounter_value() {
    case $1 in
    SELECTOR | LIMIT | EXPR | CONDITION) _libcounter_selectors ;;
    COLUMN | COLUMNS) _libcounter_columns ;;
    FORMAT) _libcounter_offer < <(grep -oE '[a-z]{3,}' <<<"${descriptions[$option]}") ;;
    PID) _libcounter_offer < <(_libcounter_list --arenas --foreign -o pid | grep -vx -) ;;
    KINDS) _libcounter_offer < <(printf '%s\n' counter gauge histogram timer) ;;
    KEYS) _libcounter_offer < <(_libcounter_labels | cut -d = -f 1 | sort -u) ;;
    TIME) _libcounter_offer < <(printf '%s\n' now today yesterday mark:) ;;
    GLOB) _libcounter_offer < <(_libcounter_programs) ;;
    KEY=GLOB) _libcounter_offer < <(_libcounter_labels) ;;
    PATH | FILE) compopt -o default ;;
    esac
    [[ $1 != LIMIT && $1 != COLUMNS ]] || compopt -o nospace
}

_libcounter_command() {
    if declare -F _command_offset >/dev/null; then
        local offset rest=$((${#words[@]} - 1 - $1))
        # bash has split words at = and : too, so the command is found from its text.
        for ((offset = 1; rest && offset < COMP_CWORD; offset++)); do
            [[ ${COMP_WORDS[offset]} == "${words[$1]}" ]] && break
        done
        _command_offset $((rest ? offset : COMP_CWORD))
    elif (($1 == ${#words[@]} - 1)) && [[ $current != */* ]]; then
        _libcounter_offer < <(compgen -c -- "$current")
    else
        compopt -o default
    fi
}

_libcounter() {
    local words=() quote='' kept=0 unquoted=0 usage='' columns=() sources=() option='' operand=''
    local -A arguments=() descriptions=()
    COMPREPLY=()
    _libcounter_split
    _libcounter_read_help
    _libcounter_read_words
    local current=${words[-1]} prefix=''
    if [[ ! $operand && ! $option && $current == --*=* ]]; then
        option=${current%%=*} prefix=$option= current=${current#*=}
    fi
    if [[ $operand ]]; then
        _libcounter_command "$operand"
    elif [[ $option ]]; then
        _libcounter_value "${arguments[$option]-}"
    elif [[ $current == -* ]]; then
        _libcounter_offer < <(printf '%s\n' "${!arguments[@]}")
    else
        case $usage in
        *COMMAND*) _libcounter_command $((${#words[@]} - 1)) ;;
        *SELECTOR* | *CONDITION*) _libcounter_selectors ;;
        *BEFORE* | *PATH* | *FILE* | *ARENA*) compopt -o default ;;
        esac
    fi
}

complete -F _libcounter countd ctr-check ctr-diff ctr-estimate ctr-gate ctr-get ctr-host ctr-ls ctr-poll ctr-put ctr-rm ctr-run ctr-save ctr-trace ctr-watch ctr-why
