import pytest

from hermes_harness.hosts.clock_offset import ClockOffset

pytestmark = pytest.mark.quick

# Each line: when it came, when the host says that it was sent, and what is added to its times.
PIPES = {
    "a wrong clock": [(1000, 400, 600), (1015, 415, 600)],
    "the usual time on the way": [(1000, 998, 0), (1015, 1015, 0), (1030, 1027, 0)],
    "one line held up": [(1000, 1000, 0), (1035, 1015, 0), (1045, 1045, 0)],
    "two lines held up alike": [(1000, 1000, 0), (1035, 1015, 0), (1045, 1045, 0), (1080, 1060, 0)],
    "a backlog after a suspend": [(1000, 1000, 0), (5000, 1015, None), (5012, 3000, None), (5013, 5010, 0)],
    "its clock is set back": [(1000, 1000, 0), (1015, 415, None), (1016, 416, None), (1030, 430, 600)],
    "a line held up for 30 s, and one for 31 s": [(1000, 1000, 0), (1045, 1015, 0), (1047, 1016, None)],
    "its clock is set forward": [(1000, 1000, 0), (1015, 1615, -600)],
}


@pytest.mark.parametrize("lines", PIPES.values(), ids=PIPES)
def test_what_is_added_to_a_lines_times(lines):
    offset = ClockOffset(0)
    assert [offset.of_line(sent_at, now) for now, sent_at, _ in lines] == [added for *_, added in lines]


@pytest.mark.parametrize(("sent_at", "added"), [(398, 600), (1000, 0)], ids=["still wrong", "corrected"])
def test_a_new_pipe_keeps_the_stored_offset_unless_its_first_line_differs(sent_at, added):
    assert ClockOffset(600).of_line(sent_at, now=1000) == added
