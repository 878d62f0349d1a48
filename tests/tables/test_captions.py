"""Matching the rows of a caption table to media files."""

from memorability.tables.captions import CaptionIndex


def test_captions_match_by_path_suffix_or_stem(tmp_path):
    text = "ID,Caption\na/1.mp4,first\nb\\1.mp4,second\nClip7,third\nClip7,fourth\nspare,unused\n"
    (tmp_path / "captions.csv").write_text(text)

    index = CaptionIndex.from_table(tmp_path / "captions.csv")

    assert index.get_captions(str(tmp_path / "a" / "1.mp4")) == ("first",)
    assert index.get_captions("elsewhere/b/1.mp4") == ("second",)
    assert index.get_captions("c/1.mp4") == ()
    assert index.get_captions("x/clip7.MOV") == ("third", "fourth")
    assert list(index.unmatched_names) == ["spare"]
