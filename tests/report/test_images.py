from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

from survquery.report.images import file_stems, render_image
from survquery.report.style import literal


def titled(text):
    return render_image(lambda figure: figure.suptitle(literal(text)), (2, 0.5), "")


@pytest.mark.parametrize("name", ["$5 to $10", r"$\oops$", r"a\$b", "<b>&amp;", "病院"])
@pytest.mark.filterwarnings("error")
def test_a_users_text_is_drawn_as_typed(name):
    svg = ElementTree.fromstring(titled(name).files["svg"])
    assert [element.text for element in svg.iterfind(".//{*}text")] == [name]


def test_control_characters_and_long_names_are_tamed():
    assert literal("a\x00\nb") == "a  b"
    assert literal("start" + "x" * 200 + "end", 12) == "startx…xxend"


def test_bytes_depend_neither_on_threads_nor_on_the_users_style():
    expected = titled("a").files
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight"}), ThreadPoolExecutor(3) as pool:
        assert [image.files for image in pool.map(titled, "aaa")] == [expected] * 3
        assert matplotlib.rcParams["font.size"] == 30


def test_file_stems_are_safe_and_distinct_even_where_case_is_ignored():
    stems = file_stems(["../a/b", "A b", "a-b-2", "病院", "x" * 300])
    assert list(stems.values()) == ["a-b", "a-b-2", "a-b-2-2", "unnamed", "x" * 60]
