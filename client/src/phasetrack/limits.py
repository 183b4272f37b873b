"""The limits that clients and servers share. docs/operations.md explains them."""

MAX_CHANNELS = 8
MAX_MAGNITUDE = 1e30
MAX_LABELS = 2048
MAX_LABEL_LENGTH = 128
MAX_NAME_LENGTH = 200
MAX_HORIZON = 10_000
MAX_BATCH = 16_384
"""Readings in one message. With the most channels, its reply still fits gRPC's default 4 MiB."""
MAX_NAMES = 131_072
"""Maps named in one call."""
MAX_CLASSIFIED = 262_144
"""Readings classified in one call, which cannot be split: the map does not move between calls."""
MAX_PAGE = 1000
MAX_GENERATED = 1_000_000
MAX_MESSAGE_BYTES = 32 << 20
