"""The service on Ray: shards that each own a part of a PostgreSQL store, and gateways to them."""
