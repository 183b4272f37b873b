"""The phasetrack service."""
