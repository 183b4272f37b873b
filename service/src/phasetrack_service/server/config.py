"""A server's settings. `phasetrack serve` has a flag and an environment variable for each."""

from dataclasses import dataclass

from phasetrack.addresses import is_loopback, split_address
from phasetrack.errors import InvalidInputError

from ..access import Access


@dataclass(frozen=True, kw_only=True)
class Config:
    listen: str
    http: str
    probe: str | None
    access: Access
    insecure: bool
    queue: int
    max_streams: int
    grace: float
    metric_maps: int
    metric_pattern: str

    def __post_init__(self) -> None:
        if self.probe:
            split_address(self.probe)
        for address in (self.listen, self.http):
            split_address(address)
            if not (is_loopback(address) or self.access.guarded or self.insecure):
                raise InvalidInputError(
                    f"{address} is beyond loopback: give --tls-cert and --tls-key with a token or "
                    "--tls-client-ca, or else --insecure"
                )
