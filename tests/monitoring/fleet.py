"""Maps for the monitoring tests, and the HTTP port as a script sees it."""

import urllib.request
from urllib.error import HTTPError

from prometheus_client.parser import text_string_to_metric_families

from tests.streams import cycle


def feed(meter, steps=600, notation="(ABCDEFEDCB)~0.02", label=int):
    values, states = cycle(steps, notation)
    return meter.observe(values, labels=[label(state) for state in states])


def scrape(server):
    """Each value by its metric's name and its labels' values."""
    families = text_string_to_metric_families(server.metrics())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def fetch(url, data=None, headers=(), method=None, context=None):
    """The response, whatever its status."""
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    try:
        request = urllib.request.Request(url, data, dict(headers), method=method)
        return urllib.request.build_opener(*handlers).open(request, timeout=60)
    except HTTPError as error:
        return error
