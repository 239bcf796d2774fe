import pytest

from teachable.readers.scenes import LabelledScene, read_scenes

KITCHEN = '{"id": "1", "category": "Küche", "objects": ["mug", "café"]}'


@pytest.mark.parametrize(
    "text",
    [
        KITCHEN,
        f"\ufeff{KITCHEN}\r\n\r\n",
        f"\n  {KITCHEN}  \n",
        '{"objects": [" mug", "cafe\\u0301", "mug"], "note": null, "category": "Küche ", "id": 1}',
    ],
)
def test_a_file_as_people_save_it(text, tmp_path):
    (tmp_path / "scenes.jsonl").write_bytes(text.encode())
    assert read_scenes(tmp_path / "scenes.jsonl") == [LabelledScene("1", "Küche", ("mug", "café"))]


def test_only_the_objects_are_needed(tmp_path):
    (tmp_path / "scenes.jsonl").write_text('["mug", 7]\n{"objects": [], "category": null}\n')
    assert read_scenes(tmp_path / "scenes.jsonl") == [("", "", ("mug", "7")), ("", "", ())]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{'objects': []}", "line 2 is not JSON"),
        pytest.param(b"[" * 100_000, "line 2 is not JSON", id="deep"),
        (b'{"labels": ["mug"]}', 'line 2 has no list named "objects"'),
        (b'{"objects": "mug, cup"}', 'line 2 has no list named "objects"'),
        (b'[{"objects": ["mug"]}]', "line 2: the object .* is not text"),
        (b'["mug", " "]', "line 2: The object is empty"),
        ('["café"]'.encode("cp1252"), "not UTF-8"),
    ],
)
def test_anything_else_is_refused_with_its_cause(line, cause, tmp_path):
    (tmp_path / "scenes.jsonl").write_bytes(b'["mug"]\n' + line)
    with pytest.raises(ValueError, match=cause):
        read_scenes(tmp_path / "scenes.jsonl")
