"""The receivers. Each is one function that sends a letter, and returns its receipt or raises ActError.

What is due, and when to try again, is decided in `telling.py` for all of them.
"""

from collections.abc import Callable

from ...base.environment import Environment
from ..causes import ReceiverName
from ..letters import Letter, Receipt
from ..phone import pushes
from ..screen import Screen
from . import hook, sound, toast

RECEIVERS: dict[ReceiverName, Callable[[Environment, Letter, Screen], Receipt]] = {
    "toast": toast.receive,
    "sound": sound.receive,
    "hook": hook.receive,
    "phone": pushes.receive,
}
