"""The way of one call through rtk's hooks.

A shim passes the client's payload to `answer.py`. There an adapter in `clients/` makes a `Call` and picks its `Route`.
`before.py` runs the stages that fill in the `Plan`, and `after.py` those that follow the call.
Each feature has a folder.
"""
