"""From joint rows as drivers and recordings give them to one trustworthy row per sample."""

from twin_node.inputs.cleaning.cleaner import Cleaner

__all__ = ["Cleaner"]
