#!/usr/bin/env bash
# press-tab.sh COMPLETION_FILE LINE: prints what bash would offer at the end of LINE.
# shellcheck disable=SC1090,SC1091
source /usr/share/bash-completion/bash_completion || exit
source "$1" || exit

# Like readline, make a word of each = and :.
COMP_WORDBREAKS=$' \t\n=:' COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"$(sed -E 's/[=:]/ & /g' <<<"$2")"
if [[ $2 == *' ' ]]; then COMP_WORDS+=(''); fi
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))

read -r _ _ function _ < <(complete -p "${COMP_WORDS[0]}") || exit
compopt() { :; } # It works only under readline.
"$function" "${COMP_WORDS[0]}"
printf '%s\n' "${COMPREPLY[@]}"
