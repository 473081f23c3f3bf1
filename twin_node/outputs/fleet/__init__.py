"""One ranking over many robots. See docs/fleet.md.

`sources` finds them, `reading` judges each, `identity` tells them apart, and `ranking` orders
their `rows` beside their `peers`. `terminal`, `page`, `document` and `work` show the result.
"""
