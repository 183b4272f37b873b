"""Programs that some tests need, and that are not Python packages."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it the test is skipped, except in CI, which installs them all."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not on the PATH")
