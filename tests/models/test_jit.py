import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba

from phasetrack_service.models.jit import kernel


def nothing():
    pass


def test_kernels_made_by_several_threads_share_the_cache_folder():
    expected, theirs = kernel(nothing).stats.cache_path, numba.config.CACHE_DIR
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            folders = {made.stats.cache_path for made in pool.map(kernel, [nothing] * 400)}
    finally:
        sys.setswitchinterval(interval)
    assert Path(expected).is_absolute()
    assert (folders, numba.config.CACHE_DIR) == ({expected}, theirs)
