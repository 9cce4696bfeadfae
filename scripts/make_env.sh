#!/bin/sh
# Gives .env each secret of .env.example that it lacks. Nothing that is set is changed.
set -eu
umask 077

[ -e .env ] || cp .env.example .env
chmod 600 .env

for name in $(sed -n 's/^\([A-Z0-9_]*\)=$/\1/p' .env.example); do
    grep -Eq "^$name=[^[:space:]]" .env && continue
    secret=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')
    awk -v name="$name" -v secret="$secret" '
        $0 ~ "^" name "=" { $0 = name "=" secret; found = 1 }
        { print }
        END { if (!found) print name "=" secret }' .env >.env.new
    mv .env.new .env
done

echo ".env has its secrets. Start the farm: docker compose up --build --detach --wait"
