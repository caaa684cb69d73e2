"""Proposes edits of a config's text that may add the companion's name to a list, or take it out.

The neatest come first. Any of them may be wrong, so the caller has to prove one. None removes a comment.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..base.vocabulary import PLUGIN
from ..probes import config

_NEWLINE = re.compile(r"\r\n?|\n")


class Entry(NamedTuple):
    """A key and its value, as PyYAML's nodes. The document itself has no key, and an empty one no value."""

    key: Any
    value: Any


def additions(text: str) -> Iterator[str]:
    """Yield texts that may have the name in `plugins.enabled`."""
    entries = _entries(text, "enabled")
    missing = ["plugins", "enabled"][len(entries) - 1 :]
    yield from _block_additions(text, entries[-1], missing)
    if entries[-1].value:
        yield from _flow_additions(text, entries[-1].value, missing)


def removals(text: str, key: str) -> Iterator[str]:
    """Yield texts that may have the name once less in `plugins.KEY`."""
    entries = _entries(text, key)
    if len(entries) < 3:
        return
    root, plugins, names = entries
    for item in [each for each in names.value.value if each.value == PLUGIN]:
        # The keys above the name go with it, if they are written in the way that `additions` writes them.
        if key == "enabled" and _is_flow(root.value) == _is_flow(plugins.value) == _is_flow(names.value):
            yield from _cuts(text, plugins.key, plugins.value if _is_flow(plugins.value) else item)
        if key == "enabled" and _is_flow(plugins.value) == _is_flow(names.value):
            yield from _cuts(text, names.key, names.value if _is_flow(names.value) else item)
        yield from _cuts(text, item, item)


def _entries(text: str, key: str) -> list[Entry]:
    """Return the document, `plugins` and `plugins.KEY`, as far as they exist. The last duplicate counts."""
    import yaml

    entries = [Entry(None, yaml.compose(text, config.loader()))]
    for name in ("plugins", key):
        node = entries[-1].value
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        found = [Entry(*pair) for pair in pairs if pair[0].value == name]
        if not found:
            break
        entries.append(found[-1])
    return entries


def _block_additions(text: str, entry: Entry, missing: list[str]) -> Iterator[str]:
    """Yield the text with new lines for the missing keys and the name, at each place that may suit."""
    key, node = entry
    children = _children(node)
    if children:
        indent = _indent_at(text, children[0].start_mark.index)
    elif key:
        indent = _indent_at(text, key.start_mark.index) + _step(text, is_list=not missing)
    else:
        indent = ""
    lines = []
    for name in missing:
        lines.append(f"{indent}{name}:")
        indent += _step(text, is_list=name != "plugins")
    lines.append(f"{indent}- {PLUGIN}")

    if key:
        last_item = children[-1:] if not missing else []
        places = [_line_end(text, each.end_mark.index) for each in [*last_item, key]]
    else:
        edges = [node.end_mark, node.start_mark] if node else []
        places = [len(text), *(_line_start(text, mark.index) for mark in edges)]
    newline = found[0] if (found := _NEWLINE.search(text)) else "\n"
    block = newline.join(lines)
    for place in places:
        is_line_start = place == _line_start(text, place)
        yield text[:place] + (block + newline if is_line_start else newline + block) + text[place:]


def _flow_additions(text: str, node: Any, missing: list[str]) -> Iterator[str]:
    """Yield the text with the missing keys and the name inside the node's brackets, or in place of a null."""
    member = [PLUGIN, f"enabled: [{PLUGIN}]", f"plugins: {{enabled: [{PLUGIN}]}}"][len(missing)]
    start, end = node.start_mark.index, node.end_mark.index
    if node.id == "scalar":
        gap = " " if start == end else ""
        yield text[:start] + gap + (f"{{{member}}}" if missing else f"[{member}]") + text[end:]
    elif _is_flow(node):
        for place in [each.end_mark.index for each in _children(node)[-1:]] + [end - 1]:
            yield f"{text[:place]}{', ' if node.value else ''}{member}{text[place:]}"


def _cuts(text: str, first: Any, last: Any) -> Iterator[str]:
    """Yield the text without these nodes and all between them, and without their lines, comma or dash."""
    start, end = first.start_mark.index, last.end_mark.index
    if "#" in text[start:end]:
        return
    line_start, line_end = _line_start(text, start), _line_end(text, end)
    above, left, right, below = text[:line_start], text[line_start:start], text[end:line_end], text[line_end:]
    if left.strip() in ("", "-") and not right.strip():
        yield above + below if _NEWLINE.search(right) else above.removesuffix("\n").removesuffix("\r")
    if left.rstrip().endswith((",", "-")):
        yield above + left.rstrip()[:-1] + right + below
    yield above + left + re.sub(r"^ *, *", "", right) + below


def _children(node: Any) -> list[Any]:
    """Return the items of a list, or the keys and values of a mapping."""
    if node is None or node.id == "scalar":
        return []
    return [each for pair in node.value for each in pair] if node.id == "mapping" else list(node.value)


def _is_flow(node: Any) -> bool:
    return bool(node.flow_style)


def _step(text: str, *, is_list: bool) -> str:
    """Return the spaces by which the file first indents a list, or a mapping, under its key."""
    child = r"( *)- " if is_list else r"( +)\w"
    found = re.search(rf"(?m)^( *)\w+:\r?\n\1{child}", text)
    if found:
        return found[2]
    return _step(text, is_list=False) if is_list else "  "


def _indent_at(text: str, index: int) -> str:
    line = text[_line_start(text, index) : index]
    return " " * (len(line) - len(line.lstrip(" ")))


def _line_start(text: str, index: int) -> int:
    return max(text.rfind(each, 0, index) for each in "\r\n") + 1


def _line_end(text: str, index: int) -> int:
    found = _NEWLINE.search(text, index)
    return found.end() if found else len(text)
