"""Users' files in, tables of phases out.

Reading goes `source` (bytes) → `formats` (cells) → `columns` (which cells matter) → `reader` (numbers
and times) → `order`; `readings` joins these. `replay` feeds them to `targets`, and `run` does it all.
"""
