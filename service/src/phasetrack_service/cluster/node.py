"""How Ray is set up for this service."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from phasetrack.limits import MAX_MESSAGE_BYTES

SLOT = "phasetrack_slot"
"""The Ray resource of which a shard takes one."""

_SYSTEM = {
    # A lost node is given up in 2 to 5 s. Ray's own settings take up to a minute.
    "health_check_initial_delay_ms": 1000,
    "health_check_period_ms": 500,
    "health_check_timeout_ms": 1000,
    "health_check_failure_threshold": 3,
    # Batches travel within the call, not through the object store.
    "max_direct_call_object_size": MAX_MESSAGE_BYTES,
    "task_rpc_inlined_bytes_limit": 2 * MAX_MESSAGE_BYTES,
}


def keep_quiet() -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")


def become_node(join: str | None, host: str, port: int, slots: int, flags: Sequence[str]) -> NoReturn:
    keep_quiet()
    # glibc would hand each batch's buffers back to the system, and fault them in again for the next.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(16 << 20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(32 << 20))
    # With no CPUs to offer, Ray keeps no idle workers.
    command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=0"]
    command += [f"--node-ip-address={host}", f"--resources={json.dumps({SLOT: slots})}"]
    command += ["--object-store-memory=200000000", "--include-log-monitor=false"]
    if join:
        command += [f"--address={join}"]
    else:
        command += ["--head", f"--port={port}", "--include-dashboard=false"]
        command += ["--no-monitor", f"--system-config={json.dumps(_SYSTEM)}"]
        _keep_from_probing()
    os.execv(sys.executable, [*command, *flags])


def _keep_from_probing() -> None:
    """Usage statistics or not, a head asks cloud metadata addresses unless its home names a provider."""
    home = Path(tempfile.mkdtemp(prefix="phasetrack-head-"))
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    if (token := Path.home() / ".ray" / "auth_token").exists():
        os.environ.setdefault("RAY_AUTH_TOKEN_PATH", str(token))
    os.environ["HOME"] = str(home)
