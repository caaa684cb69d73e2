"""The phone: pushes through an ntfy server.

`settings.py` keeps the server and the topic, and `pushes.py` is the receiver. `ntfy.py` speaks to the server,
through the short-lived child `request.py`. `silence.py` decides when a message waits on the server, for the
case that this machine falls silent.
"""
