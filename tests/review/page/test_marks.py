import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posonly._utils.errors import InputError
from posonly.preprocessing.words import places_of_words, words_of
from posonly.review.page.marks import Marker
from posonly.review.page.preferences import keywords_in


def marked(text, wanted=(), unwanted=(), stems=frozenset()):
    pieces = Marker(wanted, unwanted, stems).pieces(text, is_learnt_from=True)
    assert "".join(piece.text for piece in pieces) == text
    return [(piece.text, piece.mark) for piece in pieces if piece.mark]


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("bee", "A Bee has been, bees too", ["Bee"]),
        ("bee*", "A Bee has been in a bumblebee", ["Bee", "been"]),
        ("*bee", "bumblebee bees", ["bumblebee"]),
        ("meta analysis", "A Meta-Analysis, a meta\nanalysis", ["Meta-Analysis", "meta\nanalysis"]),
        ("random* trial", "randomised trial; trial", ["randomised trial"]),
        ("wom*n", "women, a woman, a wombat", ["women", "woman"]),
        ("muller", "Müller and Mu\u0308ller", ["Müller", "Mu\u0308ller"]),
        ("cafe", "cafe\u0301 noir", ["cafe\u0301"]),
        ("strasse", "Die Straße, İİ STRASSE", ["Straße", "STRASSE"]),
        ("糖尿病", "2型糖尿病の治療", ["糖尿病"]),
        ("DNA", "このDNAは", ["DNA"]),
        ("نحل", "عسل نَحْل بري", ["نَحْل"]),
        ("c++", "in C++ or c", ["C++"]),
        ("(a|b)+", "a b (a|b)+", ["(a|b)+"]),
        ("<b>", "a <b> c", ["<b>"]),
        ("*", "anything", []),
        ("* *", "any thing", []),
    ],
)
def test_a_keyword_marks_whole_words_as_they_are_written(keyword, text, expected):
    assert marked(text, [keyword]) == [(each, "for") for each in expected]


def test_the_longer_keyword_wins_and_any_keyword_beats_a_telling_word():
    text = "Not randomised, but randomised pollination"
    assert marked(text, ["randomised"], ["not randomised"], {"random", "pollin"}) == [
        ("Not randomised", "against"),
        ("randomised", "for"),
        ("pollination", "telling"),
    ]


def test_telling_pairs_of_characters_join_into_the_word():
    assert marked("2型糖尿病の治療", stems={"糖尿", "尿病"}) == [("糖尿病", "telling")]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aB é-9糖尿病のカタไทยั้ אב.", max_size=30))
def test_the_words_that_are_marked_are_those_that_the_model_reads(text):
    assert [word for *_, word in places_of_words(text)] == words_of(text)


def test_keywords_are_taken_as_people_type_them():
    typed = ' bee,hive ;\r\n"honey bee", bee,, 蜂、蜜'
    assert keywords_in(typed) == ["bee", "hive", "honey bee", "蜂", "蜜"]
    with pytest.raises(InputError, match="Put commas"):
        keywords_in("word " * 30)
    with pytest.raises(InputError, match="the most is 200"):
        keywords_in(",".join(map(str, range(201))))
