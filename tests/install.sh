#!/usr/bin/env bash
# Installs the committed project as users do, outside the checkout, and runs it.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

install() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --no-compile "$2"
}

install from-git "git+file://$repository"
from-git/bin/phasetrack demo

from-git/bin/pip wheel --quiet --no-deps --wheel-dir dist "$repository"
install from-wheel dist/phasetrack-*.whl
from-wheel/bin/phasetrack demo

install client "git+file://$repository#subdirectory=client"
cat > use_client.py <<'PYTHON'
import importlib.util, sys
from phasetrack import Client

assert not importlib.util.find_spec("numba") and not importlib.util.find_spec("phasetrack_service")
with Client(sys.argv[1]) as client:
    assert len(set(client.map("meter").observe([0, 1, 2, 1] * 200).phase[-4:])) == 4
PYTHON
from-wheel/bin/python - <<'PYTHON'
import subprocess
from phasetrack_service.testing import LocalServer

with LocalServer("maps.db") as server:
    subprocess.run(["client/bin/python", "use_client.py", server.address], check=True)
print("The client alone reaches the server.")
PYTHON
