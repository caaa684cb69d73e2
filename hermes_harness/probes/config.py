"""Reads a profile's config.yaml: the model, and some switches and limits.

Nothing else leaves this module, but through `parse`, since the file holds API keys.
"""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Reading, Source, Survey, how_many
from ..base.vocabulary import PLUGIN

LIMIT = 4 * safe_io.MIB
MAX_VALUES = 250_000


class Config(NamedTuple):
    model: str | None = None
    provider: str | None = None
    multiplex: bool | None = None
    companion_enabled: bool = False
    prefers_tui: bool = False
    approvals_off: bool = False
    approval_timeout: int | None = None
    clarify_timeout: int | None = None
    agent_clarify_timeout: int | None = None
    context_length: int | None = None
    dispatches_reviews: bool = True
    has_fallback: bool = False
    has_remote_terminal: bool = False  # its tools run in a container or on another machine


class ContextLengths(NamedTuple):
    by_model: dict[str, int]


SOURCE = Source[Config](
    "config",
    remedy="Correct the file, for example with `hermes config edit`.",
    describe=lambda config: "a model is set" if config.model else "no model is set; run `hermes model`",
)


LENGTHS = Source[ContextLengths](
    "config", remedy="Delete the file.", describe=lambda found: how_many(found.by_model)
)


def gather(survey: Survey, home: str) -> Reading[Config]:
    return survey.read(SOURCE, read, f"{home}/config.yaml")


def read(env: Environment, path: str) -> Config | None:
    managed = managed_path(env)
    key = [safe_io.fingerprint(path), safe_io.fingerprint(managed)]

    def cached() -> Config | None:
        # Importing PyYAML and parsing the installer's template would be a third of every poll.
        entry = cache.Entry(env, Config, path, key)
        if config := entry.get():
            return config
        config = _read_merged(path, managed)
        return entry.put(config) if config else None

    return cache.remembered(env, path, key, cached)


def managed_path(env: Environment) -> str:
    return f"{env.folder('HERMES_MANAGED_DIR', '/etc/hermes')}/config.yaml"


def enables_companion(env: Environment, own: dict[str, Any]) -> bool:
    """Return whether a profile with these settings has the companion enabled, under the managed file."""
    managed = None
    with suppress(SourceError):
        managed = _load(managed_path(env))
    return _extract_config(own, managed or {}).companion_enabled


def gather_context_lengths(survey: Survey, home: str) -> dict[str, int]:
    """Return the context length of each model, from the cache that Hermes 0.19 keeps.

    That release does not pass the length to its hooks.
    """
    found = survey.read(LENGTHS, read_context_lengths, f"{home}/context_length_cache.yaml").value
    return found.by_model if found else {}


def read_context_lengths(env: Environment, path: str) -> ContextLengths | None:
    def parse() -> ContextLengths:
        lengths: dict[str, set[int | None]] = {}
        stored = values.mapping((_load(path) or {}).get("context_lengths"))
        for key, length in stored.items():
            model = values.text(str(key).partition("@http")[0])  # a key is "MODEL@URL"
            lengths.setdefault(model, set()).add(values.count(length))
        # A model's length may differ between providers. Then it counts as unknown.
        agreed = {model: found.pop() for model, found in lengths.items() if len(found) == 1}
        return ContextLengths({model: length for model, length in agreed.items() if length})

    if not os.path.lexists(path):
        return None
    return cache.Entry(env, ContextLengths, path, [safe_io.fingerprint(path)]).get_or(parse)


def _read_merged(path: str, managed_file: str) -> Config | None:
    own = _load(path)
    try:
        managed = _load(managed_file)
    except SourceError as error:
        raise SourceError(str(error), hint=error.hint, salvaged=_extract_config(own or {}, {})) from None
    return None if own is None and managed is None else _extract_config(own or {}, managed or {})


def _extract_config(own: dict[str, Any], managed: dict[str, Any]) -> Config:
    """Return the settings that we use. The administrator's `managed` file overrides key by key."""
    model, provider = _model_and_provider(own)
    managed_model, managed_provider = _model_and_provider(managed)

    def section(name: str) -> dict[str, Any]:
        return values.mapping(own.get(name)) | values.mapping(managed.get(name))

    multiplex = (own | managed).get("multiplex_profiles", section("gateway").get("multiplex_profiles"))
    plugins = section("plugins")
    # From version 54 of the config, a question has no time limit unless one is set.
    usual_clarify_timeout = 0 if (_whole_number(own.get("_config_version")) or 0) >= 54 else None
    return Config(
        model=managed_model or model,
        provider=managed_provider or provider,
        multiplex=multiplex if isinstance(multiplex, bool) else None,
        companion_enabled=_lists_companion(plugins.get("enabled"))
        and not _lists_companion(plugins.get("disabled")),
        prefers_tui=section("display").get("interface") == "tui",
        approvals_off=section("approvals").get("mode") in ("off", False),  # YAML reads a bare `off` as false
        approval_timeout=_whole_number(section("approvals").get("timeout")),
        clarify_timeout=_whole_number(section("clarify").get("timeout")),
        agent_clarify_timeout=_whole_number(section("agent").get("clarify_timeout", usual_clarify_timeout)),
        context_length=_whole_number(section("model").get("context_length")) or None,
        dispatches_reviews=bool(section("kanban").get("review_dispatch", True)),
        has_fallback=any((own | managed).get(name) for name in ("fallback_providers", "fallback_model")),
        has_remote_terminal=section("terminal").get("backend") not in (None, "", "local"),
    )


def _whole_number(value: object) -> int | None:
    """Return a number as Hermes reads it, quoted or not.

    A negative number becomes 0, since both mean no limit.
    """
    with suppress(ValueError, OverflowError):
        return min(max(0, int(value)), 10**8) if isinstance(value, int | float | str) else None
    return None


def _lists_companion(names: object) -> bool:
    return isinstance(names, list) and PLUGIN in names


def _model_and_provider(document: dict[str, Any]) -> tuple[str | None, str | None]:
    given = document.get("model")
    section: dict[str, Any] = given if isinstance(given, dict) else {"default": given}
    model: Any = section.get("default") or section.get("model") or section.get("name")
    provider = section.get("provider") or document.get("provider")
    if isinstance(model, dict):
        model, provider = model.get("model"), model.get("provider") or provider
    return _scalar_text(model), _scalar_text(provider)


def _scalar_text(value: object) -> str | None:
    if type(value) not in (str, int, float):
        return None
    return values.text(str(value)) or None


def _load(path: str) -> dict[str, Any] | None:
    source = safe_io.read_text(path, LIMIT)
    return None if source is None else parse(path, source)


def parse(path: str, source: str) -> dict[str, Any]:
    """Return all the settings in a file's text. They are for comparing, and never for showing."""
    document = _parse_yaml(path, source)
    if not isinstance(document, dict | None):
        raise SourceError(f"{path} holds the wrong type of YAML value: it should be a mapping")
    if isinstance((document or {}).get("model"), list):
        raise SourceError(f"{path} has the wrong type in model: it should be a name or a mapping")
    return document or {}


def loader() -> Any:
    """Return PyYAML's fastest safe loader."""
    import yaml

    return getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _parse_yaml(path: str, source: str) -> object:
    try:
        import yaml
    except ImportError:
        hint = "Install PyYAML: the package is python-yaml on Arch and Omarchy."
        raise SourceError(f"{path} cannot be read without PyYAML", hint=hint) from None
    try:
        _check_bounds(path, yaml.parse(source, loader()))
        return yaml.load(source, loader())
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        if "nesting depth" in str(getattr(error, "problem", "")):  # newer parsers see it before we do
            raise safe_io.too_deep(path) from None
        # PyYAML raises a built-in error for a bad date or tagged scalar. Its messages all quote the file,
        # so only the line number is passed on.
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise SourceError(f"{path} is not valid YAML{where}") from None


def _check_bounds(path: str, events: Any) -> None:
    """Raise SourceError if the YAML is nested too deeply or expands to too many values.

    Deep nesting crashes the C loader, and aliases multiply its work. The event stream is safe from both.
    """
    import yaml

    total = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in events:
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > safe_io.MAX_DEPTH:
            raise safe_io.too_deep(path)
        if total > MAX_VALUES:
            raise SourceError(f"{path} holds more than the limit of {MAX_VALUES:,} values")
