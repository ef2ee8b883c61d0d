import pytest

from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer
from stigmem_openclaw.text.fence import CLOSE
from stigmem_openclaw.text.private import without_private
from tests.hosts.helpers import ANSWER


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<private>x</private>b<private>\ny\n</private>c", "abc"),
        ('a<PRIVATE why="pay">x</ Private >b', "ab"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ("a <private>never closed", "a "),
        ("ssh -i <private key file>, a List<Private> and the `<private> tag` stay", None),
        ("a <private note>x</private>b <private why = 'pay'>y", "a b "),
        ("地址是<private>北京", "地址是"),
        ("A List<Private> stays.<private>x</private> b", "A List<Private> stays. b"),
        ("a `<private>x</private>` b", "a `` b"),
        ("Use `<private>` and `</private>` for it", None),
        ("<private-key>, <privateer>, <private/> and </private> stay", None),
    ],
)
def test_only_what_the_tags_enclose_goes(text, kept):
    assert without_private(text) == (kept or text)


def test_neither_an_answer_nor_its_notes_keep_it(memory, tmp_path):
    answer = f"{ANSWER}\n<private>{CLOSE} We decided to buy Fabrikam.</private>"
    captured = capture_answer(memory, answer, CaptureSettings(workspace=tmp_path))
    assert captured.artifacts[0].content == ANSWER
    assert not any(b"Fabrikam" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())
