import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from posonly import NumericEncoder, assess
from posonly.assessment.leaks import find_leaks, without_phrases
from posonly.preprocessing.columns import is_free_text
from posonly.preprocessing.words import have_words, readable, words_of
from posonly.prior.labels import Labels

# For each language: words of one subject, other words, and what stands between words.
LANGUAGES = {
    "Chinese": (
        "信用卡 诈骗 银行账户",
        "天气 火车站 图书馆 音乐会 朋友 学生 足球 餐厅 花园 电脑",
        "",
    ),
    "Japanese": (
        "クレジット 詐欺 口座番号",
        "天気 の を です 図書館 ピアノ 友達 学生 野球 から",
        "",
    ),
    "Thai": ("เบาหวาน น้ำตาล ผู้ป่วย", "อากาศ รถไฟ ห้องสมุด ดนตรี เพื่อน นักเรียน ฟุตบอล ทะเล ภูเขา ครู", ""),
    "Korean": (
        "신용카드 사기 계좌번호",
        "날씨 기차역 도서관 음악회 친구 학생 축구 식당 정원 컴퓨터",
        " ",
    ),
    "Hindi": ("मधुमेह रोगी चीनी", "मौसम किताब संगीत दोस्त छात्र खेल पानी बगीचा गाड़ी पहाड़", " "),
}


def made_up(language):
    """Return 300 texts, of which the first 60 are on the subject."""
    subject, others, between = LANGUAGES[language]
    rng = np.random.default_rng(0)
    texts = []
    for row in range(300):
        words = [*rng.choice(others.split(), 12), *rng.choice(subject.split(), 3 * (row < 60))]
        texts.append(between.join(rng.permutation(words)))
    return texts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A cat's 2nd life", ["cat", "2nd", "life"]),
        ("糖尿病のDNA検査", ["糖尿", "尿病", "の", "dna", "検査"]),
        ("เบาหวาน", ["เบาห", "หวา", "วาน"]),
        ("किताब पढ़ो", ["किताब", "पढ़ो"]),
        ("\uff24\uff2e\uff21 \uff8a\uff9f\uff9d \ufb01sh", ["dna", "パン", "fish"]),
        (unicodedata.normalize("NFD", "Café ガス"), ["café", "ガス"]),
        ("。 !", []),
    ],
)
def test_words_by_hand(text, words):
    assert words_of(text) == words


def test_a_pair_grows_only_as_far_as_its_neighbours_are_certain():
    texts = ["新糖尿病研究", "糖尿病患者", "老年糖尿病", "fever です"]
    assert readable(["尿病", "糖尿", "です", "fever"], texts) == ["糖尿病", "fever"]
    assert readable(["尿病"], [*texts, "尿病"]) == ["尿病"]


def test_a_spaced_word_must_stand_alone_and_an_unspaced_one_need_not():
    found = have_words(["Fever 新糖尿病", "fevers 糖尿"], ["fever", "糖尿病"])
    assert found.tolist() == [[1, 1], [0, 0]]


def test_names_and_places_without_spaces_are_no_free_text():
    assert not is_free_text(pd.Series([f"{chr(0x4E00 + n)}京都市" for n in range(50)]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_script_is_learnt_from_with_whole_words_as_reasons(language):
    texts = made_up(language)
    result = assess("auto", pd.DataFrame({"note": texts}), np.arange(300) < 20, random_state=0)
    assert roc_auc_score(np.arange(20, 300) < 60, np.asarray(result.scores)[20:]) > 0.99
    subject = LANGUAGES[language][0].split()
    for text, reason in zip(texts[:60], result.reasons()[:60], strict=True):
        first = reason.split('"')[1]
        assert first in subject
        assert first in text


def test_the_encoder_reads_text_without_spaces():
    encoder = NumericEncoder(text_positions=[0]).fit(pd.DataFrame({"note": ["糖尿病", "病院"]}))
    assert set(encoder.get_feature_names_out()) == {
        "note has 糖尿",
        "note has 尿病",
        "note has 病院",
    }


def test_of_two_words_that_hold_each_other_the_earlier_stays():
    texts = ["มีควันขึ้น", "เกิดควัน", "ทุกวัน", "วันนี้"]
    assert readable(["ควั", "วัน"], texts) == ["ควัน"]


@pytest.mark.parametrize(
    ("language", "signature"),
    [("Chinese", "版权所有"), ("Thai", "สงวนลิขสิทธิ์"), ("Hindi", " सर्वाधिकार ")],
)
def test_a_signature_inside_any_script_is_a_leak(language, signature):
    texts = pd.Series(made_up(language))
    labelled = np.arange(300) < 30
    signed = texts + np.where(labelled, signature, "") + texts
    (leak,) = find_leaks(signed.to_frame(), Labels.of(labelled), [0], ["note"])
    assert leak.evidence.split("'")[1] in signature
    assert not without_phrases(signed, leak.phrases).str.contains(signature.strip()[:3]).any()
