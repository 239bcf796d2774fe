import pytest
from hypothesis import given
from hypothesis import strategies as st

from teachable import Perception, RequestError
from teachable_core.config.limits import clean_label


@pytest.mark.parametrize("typed", ["café", " café\n", "cafe\u0301", "\ufeffcafé\u200b", "\u00a0café\u3000"])
def test_spelling_and_blank_ends_make_no_second_label(typed):
    assert clean_label(typed) == "café"


@pytest.mark.parametrize("typed", ["", " \t", "\u200b", "a\0b", "\udc80", "\u0958" * 200, " " * 10**6])
def test_what_is_no_text_is_refused(typed):
    with pytest.raises(RequestError, match="label"):
        clean_label(typed)


@given(st.text(st.characters(blacklist_categories=["Cs", "Cc"]), max_size=40))
def test_cleaning_twice_changes_nothing(text):
    label = clean_label(f"{text}x")
    assert clean_label(label) == label


def test_labels_stay_text_in_the_memory(tmp_path, dome):
    labels = ["'; DROP TABLE lessons; --", '../"a"/b', "<b>%s {0}</b>", "007", "カップ", "Mug", "mug"]
    with Perception(tmp_path / "a #?% folder") as perception:
        for kind, label in enumerate(labels):
            perception.teach(label, dome(kind))
    with Perception(tmp_path / "a #?% folder") as perception:
        assert [perception.ask(dome(kind)).label for kind in range(len(labels))] == labels
