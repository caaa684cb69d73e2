"""The places that the panel shows one at a time. A place is one profile, of this machine or of a host."""

from typing import NamedTuple

from ...rules.status_object import Harness, Host, Profile, Status


class View(NamedTuple):
    """What a frame is made from."""

    status: Status
    place: str  # the key of the place that the user has chosen, if any
    now: float
    warnings: list[str] = []
    are_nodes_pending: bool = False


class Place(NamedTuple):
    key: str
    label: str
    host: Host | None
    machine: Harness | Host
    profile: Profile

    def is_dim(self) -> bool:
        return self.host is not None and not self.host.fresh


def is_present(harness: Harness) -> bool:
    """Return whether there is a Hermes to show, here or on a host."""
    return harness.here or bool(harness.hosts)


def every(harness: Harness) -> list[Place]:
    own: list[Host | None] = [None] if harness.here or not harness.hosts else []
    places = []
    for host in [*own, *harness.hosts]:
        name = host.name if host else ""
        for profile in (host or harness).profiles:
            its_label = label(harness, name, profile.name) or profile.name
            places.append(Place(f"{profile.name}@{name}", its_label, host, host or harness, profile))
    return places


def machines(harness: Harness, chosen: Place) -> list[Place]:
    """Return one place for each machine: the chosen one, or else its first."""
    firsts = [each for each in every(harness) if each.profile is each.machine.profiles[0]]
    places = [chosen if each.machine is chosen.machine else each for each in firsts]
    return [each._replace(label=f"@{each.host.name}" if each.host else "here") for each in places]


def shown(view: View) -> Place:
    places = {each.key: each for each in every(view.status.harness)}
    return (
        places.get(view.place) or places.get(f"{view.status.harness.profile}@") or next(iter(places.values()))
    )


def label(harness: Harness, host: str | None, profile: str) -> str:
    """Return a label such as "work", "@box" or "work@box". A profile is named only among several."""
    machine = harness.host(host) if host else harness  # news may name a host that has been forgotten
    named = machine.profile_note(profile) if machine else ""
    return f"{named}@{host}" if host else named
