#!/usr/bin/env bash
# join-script.sh SCRIPT OUTPUT DEPFILE
# Writes SCRIPT with each line `source "$here/PART"` replaced by that part, and lists the parts for ninja.
set -euo pipefail
script=$1 output=$2 depfile=$3
here=$(dirname "$script")

printf '%s:' "$output" >"$depfile"
while IFS= read -r line; do
    if [[ $line =~ ^source\ \"\$here/(.*)\"$ ]]; then
        part=$here/${BASH_REMATCH[1]}
        cat "$part" - <<<""
        printf ' %s' "${part// /\\ }" >>"$depfile"
    else
        printf '%s\n' "$line"
    fi
done <"$script" >"$output"
echo >>"$depfile"
chmod +x "$output"
