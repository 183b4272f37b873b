"""Who may do what, on the gRPC port and the HTTP port alike."""

import hmac
import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from phasetrack.errors import InvalidInputError, PermissionDeniedError, UnauthenticatedError


@dataclass(frozen=True)
class Access:
    cert: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None
    """Clients must show a certificate that this authority signed."""
    write_tokens: tuple[str, ...] = field(default=(), repr=False)
    read_tokens: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None) or (self.client_ca and not self.cert):
            raise InvalidInputError("TLS needs both --tls-cert and --tls-key")

    @cached_property
    def uses_tokens(self) -> bool:
        return bool(self.write_tokens or self.read_tokens)

    @property
    def guarded(self) -> bool:
        """Traffic is encrypted, and callers are known."""
        return bool(self.cert and (self.uses_tokens or self.client_ca))

    def check(self, token: str | None, writing: bool) -> None:
        if not self.uses_tokens or _among(token, self.write_tokens):
            return
        if not _among(token, self.read_tokens):
            raise UnauthenticatedError(
                "the token is not valid" if token else "this server needs a bearer token"
            )
        if writing:
            raise PermissionDeniedError("this token is read-only")

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.cert:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.cert, self.key, password="")
            if self.client_ca:
                context.load_verify_locations(self.client_ca)
                context.verify_mode = ssl.CERT_REQUIRED
        except ssl.SSLError as error:
            raise InvalidInputError(f"the TLS files are not a PEM certificate and its key: {error}") from None
        return context


def bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _among(token: str | None, tokens: tuple[str, ...]) -> bool:
    offered = (token or "").encode(errors="replace")
    return any(hmac.compare_digest(offered, known.encode()) for known in tokens)
