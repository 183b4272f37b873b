"""Charts, each defined once as a plain Vega-Lite spec, for the live page, the report, files and notebooks."""
