"""The frames that the widget would be sent."""

from hermes_harness.base.survey import Survey
from hermes_harness.rules.privacy import mask
from hermes_harness.status import Options, collect
from hermes_harness.views import panel


def frame(machine, place="", later=0, private=False, most_rows=200, **options):
    env = machine.environment()
    status = collect(Survey(env), Options(**options))
    return panel.frame(panel.View(mask(status) if private else status, place, env.now + later), most_rows)


def rows(page):
    """The rows of each section, by its title."""
    return {section.title: section.entries for section in page.upper + page.lower}


def row_of(page, title):
    """The row with that title, or None."""
    return next(
        (row for section in page.upper + page.lower for row in section.entries if row.title == title), None
    )


def hints(row):
    return " · ".join([row.enter_hint, *row.hints]).replace("\u00a0", " ")
