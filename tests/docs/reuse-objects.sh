#!/usr/bin/env bash
# reuse-objects.sh COMPILER ARGUMENT...: the compiler for a copy of a tree that is built in $BUILT.
# It copies each object from there, and fails if asked for one twice, so that a new design is seen to
# rebuild nothing but itself.
set -euo pipefail

if [[ " $* " =~ \ -MF\ ([^ ]+)\ -o\ ([^ ]+)\ -c\ ([^ ]+) ]]; then
    dependencies=${BASH_REMATCH[1]} object=${BASH_REMATCH[2]} source=${BASH_REMATCH[3]}
    if [[ -f $BUILT/$object && $source != */mine.cpp ]]; then
        if [[ -f $object ]]; then
            echo "$source would be compiled again" >&2
            exit 1
        fi
        echo "$object: $source" >"$dependencies"
        exec cp "$BUILT/$object" "$object"
    fi
fi
exec "$@"
