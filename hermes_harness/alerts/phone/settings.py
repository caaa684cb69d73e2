"""phone.json: the server, the topic and the token. The last two are secrets, and are in no message."""

import os
import re
from typing import NamedTuple

from ... import own_files, safe_io
from ...base import shapes
from ...base.environment import Environment
from ...base.errors import SourceError
from ...base.survey import Reading, Source, Survey

LIMIT = 64 * safe_io.KIB
SERVER = r"(?ai)https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?"
TOPIC = r"(?a)[\w-]{1,64}"
TOKEN = r"[!-~]{0,500}"


class Phone(NamedTuple):
    version: int
    server: str
    topic: str
    token: str = ""
    titles: bool = False  # a push may have a session's title or a job's name
    iphone: bool = False  # its app shows a clear or a cancel as a blank row
    can_cancel: bool = False  # the setup has seen the server keep a message for later, and cancel it


SOURCE = Source[Phone](
    "phone",
    remedy="Correct the file, or run `hermes-harness phone --off` and set the phone up with a new topic.",
    describe=lambda _: "set up",
)


def path(env: Environment) -> str:
    return f"{env.config}/phone.json"


def gather(survey: Survey) -> Reading[Phone]:
    return survey.read(SOURCE, read, path(survey.env))


def of(env: Environment) -> Phone | None:
    """Return the phone that is set up. A file that cannot be used is the status's to report."""
    return gather(Survey(env)).value


def read(_env: Environment, file: str) -> Phone | None:
    fields = safe_io.read_json(file, LIMIT, dict)
    if fields is None:
        return None
    phone = shapes.load_file(Phone, 1, fields, file)
    for name, form in (("server", SERVER), ("topic", TOPIC), ("token", TOKEN)):
        if not re.fullmatch(form, getattr(phone, name)):
            raise SourceError(f"{file} has no valid {name}")
    return phone


def write(env: Environment, phone: Phone) -> None:
    """Store it, through a symlink if the file is one."""
    own_files.write_json(os.path.realpath(path(env)), shapes.dump(phone))
