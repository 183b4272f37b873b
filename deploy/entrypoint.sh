#!/bin/sh
# Runs `phasetrack` with the kernels that were compiled into the image. `--compile` makes them.
set -eu
home=$(dirname "$0")

# numba would key its cache to the exact processor that built the image.
export NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES=
if ld.so --help | grep -q 'x86-64-v3 (supported'; then
    NUMBA_CPU_NAME=x86-64-v3
fi

if [ "${1:-}" = --compile ]; then
    NUMBA_CACHE_DIR="$home/kernels" exec "$home/bin/python" -c '
from phasetrack_service.models import MODELS
from phasetrack_service.tracker.work import warm_up

for model in MODELS:
    warm_up(model)'
fi

# numba reads only a cache that it can write to, and the root file system may be read-only.
export NUMBA_CACHE_DIR="${TMPDIR:-/tmp}/kernels"
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$home/kernels/." "$NUMBA_CACHE_DIR"
exec "$home/bin/phasetrack" "$@"
