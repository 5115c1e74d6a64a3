#!/usr/bin/env bash
# man-pages.sh OUTPUT DATADIR PGCONTEND PGCONTEND_STAT SWEEP
# Makes OUTPUT/man1 and OUTPUT/man5 from what the programs say of themselves.
set -euo pipefail
output=$1 datadir=$2 pgcontend=$(realpath "$3") stat=$(realpath "$4") sweep=$(realpath "$5")
export LC_ALL=C

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$output/man1" "$output/man5"
mkdir -p "$output/man1" "$output/man5"
version=$("$pgcontend" --version)

roff() { sed 's/\\/\\e/g; s/-/\\-/g'; }

# page NAME SECTION SUMMARY [SEE_ALSO]...: standard input is the help.
page() {
    local name=$1 section=$2 summary=$3 help examples
    shift 3
    help=$(cat)
    # help2man knows GNU's "-c, --clients N  meaning", not Boost's "-c [ --clients ] N meaning".
    # A meaning goes on the lines below its option or key, all with one indent.
    sed -E '/^Examples?:/,$d; s/ +$//; s/^Commands:/*Commands*/
        s/^ {7}pgcontend /  or:  pgcontend /; s/^ {6,}/                        /
        s/^  (-.) \[ (--[^ ]+) \]/  \1, \2/
        s/^(  (-., )?--[^ ]+( [A-Z][^ ]*)?) +/\1\n                        /' <<<"$help" >"$work/text"
    # It would also reflow the examples.
    examples=$(sed -E '1,/^Examples?:/d; s/^  //' <<<"$help")
    examples=${examples// conf\// "$datadir"/pgcontend/conf/}
    examples=${examples// data\// "$datadir"/pgcontend/data/}
    {
        printf '[NAME]\n%s \\- %s\n' "$name" "$summary"
        printf '[<DESCRIPTION]\n.nh\n.ad l\n'
        if [[ -n $examples ]]; then printf '[EXAMPLES]\n.EX\n%s\n.EE\n' "$(roff <<<"$examples")"; fi
        printf '[SEE ALSO]\n.nh\n%s\n' "$(printf '%s\n' "$@" | roff | sed -E 's/(.*)(\(.\))/.BR \1 \2,/; $s/,$//')"
        printf '.PP\nThe manual starts at\n.IR "%s" .\n' "$(roff <<<"$datadir/doc/pgcontend/README.md")"
    } >"$work/sections"
    help2man --no-info --section "$section" --manual 'pgcontend manual' --source "$version" \
        --version-string "${version#* }" --include "$work/sections" --help-option "'$work/text'" cat |
        sed -E "s/^\.TH [^ ]+/.TH ${name^^}/; /^\.\\\\\" /d" >"$output/man$section/$name.$section"
}

# A summary from the help's first sentence.
summary_of() { "$@" --help | sed -E '1!d; s/^(.)/\L\1/; s/^([a-z]+)s /\1 /; s/\.$//'; }

pages=()
while read -r command summary; do
    "$pgcontend" "$command" --help | page "pgcontend-$command" 1 "$summary" 'pgcontend(1)' 'pgcontend.conf(5)'
    pages+=("pgcontend-$command(1)")
done < <("$pgcontend" --help | sed -n '/^Commands:/,/^$/s/^  //p')
((${#pages[@]} > 0))

"$stat" --help | page pgcontend-stat 1 "$(summary_of "$stat")" 'pgcontend(1)' 'pgcontend-run(1)'
"$sweep" --help | sed "s/${sweep##*/}/pgcontend-sweep/" |
    page pgcontend-sweep 1 "$(summary_of "$sweep")" 'pgcontend(1)' 'pgcontend-run(1)' 'pgcontend-report(1)'
"$pgcontend" --help | page pgcontend 1 "simulate PostgreSQL's lock manager and buffer manager" \
    "${pages[@]}" 'pgcontend-stat(1)' 'pgcontend-sweep(1)' 'pgcontend.conf(5)'

{
    echo "A file of settings has postgresql.conf's syntax, and is given to a command as CONF."
    echo '--set KEY=VALUE wins over it. Each key is shown with its default.'
    echo
    "$pgcontend" settings
    printf '\n*Machine files*\n\n'
    "$pgcontend" machines --keys
} | page pgcontend.conf 5 'settings of pgcontend' 'pgcontend(1)' 'pgcontend-settings(1)' 'pgcontend-machines(1)'
