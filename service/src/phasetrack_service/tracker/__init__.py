"""One stream: its scaling, time, phases and χ."""
