"""Tells people of alerts, through webhooks and Apprise. See docs/dashboards.md.

`ledger` decides what a receiver is to be told, `queue` keeps that in the outbox and delivers it,
and `receivers` knows how. `background` does all this beside a running twin.
"""
