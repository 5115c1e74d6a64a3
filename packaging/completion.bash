# shellcheck shell=bash disable=SC2034,SC2154 # _init_completion sets cur, prev, words and cword.
# Bash completion for pgcontend, pgcontend-stat and pgcontend-sweep. Commands, options, keys, values
# and machines all come from the program being completed, so there is no list here to keep up.

# _pgcontend_offer PREFIX SUFFIX: offers the lines of standard input that fit.
_pgcontend_offer() {
    local word
    while read -r word; do
        if [[ $1$word == "$cur"* ]]; then COMPREPLY+=("$1$word$2"); fi
    done
    if [[ -n $2 ]]; then compopt -o nospace 2>/dev/null; fi
}

# _pgcontend_files PREFIX
_pgcontend_files() {
    local cur=${cur#"$1"}
    _filedir
}

# _pgcontend_manual WORD...: "KEY VALUES" lines from `pgcontend settings` or `machines --keys`.
_pgcontend_manual() {
    "$program" "$@" 2>/dev/null | awk '
        function flush() { if (sub(/.* Takes /, "", text)) print key, text }
        /^  [a-z]/ { flush(); key = $1; text = "" }
        /^   / { $1 = $1; text = text " " $0 }
        END { flush() }'
}

# _pgcontend_values PREFIX KEY WORD...: of one key in that manual.
_pgcontend_values() {
    local key values
    while read -r key values; do
        [[ $key == "$2" ]] || continue
        if [[ $values == 'a path.' ]]; then
            _pgcontend_files "$1"
        elif [[ $values =~ ^([a-z0-9_]+,\ )*[a-z0-9_]+\ or\ [a-z0-9_]+\.$ ]]; then
            _pgcontend_offer "$1" '' < <(tr -s ', .' '\n' <<<"${values/ or / }")
        fi
    done < <(_pgcontend_manual "${@:3}")
}

# _pgcontend_assignment PREFIX WORD...: KEY=VALUE, or KEY=VALUE,VALUE,...
_pgcontend_assignment() {
    local typed=${cur#"$1"}
    if [[ $typed == *=* ]]; then
        _pgcontend_values "${cur%"${cur##*[=,]}"}" "${typed%%=*}" "${@:2}"
    else
        _pgcontend_offer "$1" '=' < <(_pgcontend_manual "${@:2}" | cut -d ' ' -f 1)
    fi
}

# _pgcontend_machine PREFIX: NAME, FILE or NAME:KEY=VALUE,...
_pgcontend_machine() {
    if [[ $cur == *:* ]]; then
        _pgcontend_assignment "${cur%"${cur##*[:,]}"}" machines --keys
    else
        _pgcontend_files "$1"
        _pgcontend_offer "$1" '' < <("$program" machines 2>/dev/null | awk 'NR > 1 { print $1 }')
    fi
}

# "-c --clients N" for each option in `help`.
_pgcontend_options() {
    sed -nE 's/^  (-.) \[ (--[^ ]+) \]/  \1, \2/
        s/^  ((-.), )?(--[^ ]+)( [A-Z][^ ]*)?.*/\2 \3\4/p' <<<"$help" | sed 's/^ /- /'
}

# _pgcontend_value PREFIX OPTION: fails if OPTION takes no value.
_pgcontend_value() {
    local short long placeholder
    while read -r short long placeholder; do
        if [[ $2 == "$long" || $2 == "$short" ]]; then break; fi
    done < <(_pgcontend_options)
    case "$long $placeholder" in
    *' ') return 1 ;;
    '--machine '*) _pgcontend_machine "$1" ;;
    '--machine-set '*) _pgcontend_assignment "$1" machines --keys ;;
    '--protocol '*)
        _pgcontend_values "$1" protocol settings
        if [[ ${words[1]} == capture ]]; then _pgcontend_offer "$1" '' <<<extended; fi
        ;;
    '--vary '*)
        if [[ $cur == "$1"machine=* ]]; then
            _pgcontend_machine "${cur%"${cur##*[=,]}"}"
        else
            _pgcontend_assignment "$1" settings
            _pgcontend_offer "$1" '=' <<<machine
        fi
        ;;
    *' KEY='*) _pgcontend_assignment "$1" settings ;;
    *FILE* | *CSV* | *SCRIPT* | *DIR*) _pgcontend_files "$1" ;;
    esac
    return 0
}

_pgcontend() {
    local cur prev words cword program=$1 help
    _init_completion -n '=:' || return
    __expand_tilde_by_ref program

    case $program in
    *-stat) help=$("$program" --help) ;;
    *-sweep)
        help=$("$program" --help)
        program=${program%-sweep}
        help+=$'\n'$("$program" run --help | grep -v -e --json -e --csv -e --brief -e --fastpath-sizes)
        ;;
    *)
        if ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
            _pgcontend_offer '' '' < <("$program" --help 2>/dev/null |
                sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
            if ((cword == 1)); then _pgcontend_offer '' '' < <(printf '%s\n' help --help --version); fi
            return 0
        fi
        help=$("$program" help "${words[1]}")
        ;;
    esac 2>/dev/null

    if [[ $cur == --*=* ]]; then
        _pgcontend_value "${cur%%=*}=" "${cur%%=*}"
    elif _pgcontend_value '' "$prev"; then
        :
    elif [[ $cur == -* ]]; then
        _pgcontend_offer '' '' < <(_pgcontend_options | cut -d ' ' -f 2 | sort -u)
    else
        case $(grep -m 1 '^Usage:' <<<"$help") in
        *MACHINE*) _pgcontend_machine '' ;;
        *CONF* | *FILE* | *SPEC*) _filedir ;;
        *DIR*) _filedir -d ;;
        esac
    fi

    # Readline replaces only what follows the last = or :.
    local breaks=${COMP_WORDBREAKS//[!=:]/}
    if [[ -n $breaks ]]; then COMPREPLY=("${COMPREPLY[@]#"${cur%"${cur##*["$breaks"]}"}"}"); fi
}

complete -F _pgcontend pgcontend pgcontend-stat pgcontend-sweep
