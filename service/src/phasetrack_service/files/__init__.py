"""Users' files in, tables of phases out.

Reading goes `source` (bytes) → `tables` (cells) → `columns` (which cells matter) → `numbers` and
`times` → `order`; `reader` joins these. `replay` feeds the readings to maps, `output` writes them.
"""
