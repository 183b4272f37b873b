"""Metrics, and the HTTP port."""
