import pytest

from teachable_models.vocabulary import MAX_NAMES, Name, read_names


def test_there_are_at_least_500_household_names():
    names = read_names()
    assert len(names) >= 500 and Name("mug", 0.12, True) in names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    lines = ["# Ours", " cre\u0300me\u00a0pot ", "", "cola|11,5 cm", "tea, green | common", "crème pot"]
    (tmp_path / "names").write_bytes(newline.join(lines).encode(encoding))
    assert read_names(tmp_path / "names") == [
        Name("crème pot"),
        Name("cola", 0.115),
        Name("tea, green", 0, True),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# Nothing\n", "0 names"),
        ("crème".encode("latin-1"), "not UTF-8"),
        ("mug".encode("utf-16-le"), "cannot read"),
        (b"mug | 12 inches", "cannot read"),
        (b"m" * 201, "cannot read"),
        ("\n".join(map(str, range(MAX_NAMES + 1))).encode(), f"{MAX_NAMES + 1} names"),
    ],
    ids=["empty", "latin-1", "no byte order mark", "unit", "long", "many"],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        read_names(tmp_path / "names")
