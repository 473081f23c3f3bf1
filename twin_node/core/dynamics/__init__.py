"""The analytical layer: what each joint was like at baseline, and how it differs now."""
