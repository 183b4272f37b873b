"""Clients notice no difference: the single server's own tests, against a gateway."""

from inspect import signature

from tests.server import test_api, test_limits, test_watch

globals().update(
    (name, test)
    for module in (test_api, test_limits, test_watch)
    for name, test in vars(module).items()
    # Left out: those that start a server of their own, or need another program.
    if name.startswith("test_") and "serve" not in signature(test).parameters and "grpcurl" not in name
)
