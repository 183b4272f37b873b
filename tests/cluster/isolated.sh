#!/bin/sh
# Run a command in a network namespace that has only loopback, so that nothing Ray tries can leave this
# machine. Its processes have a namespace too, and all end with it.
set -eu
[ "$(id -u)" = 0 ] || unprivileged="--map-current-user --keep-caps"
PATH="$PATH:/usr/sbin:/sbin" RAY_USAGE_STATS_ENABLED=0 exec unshare ${unprivileged-} \
    --net --pid --mount-proc --fork --kill-child sh -c 'ip link set lo up && "$@"; exit $?' sh "$@"
