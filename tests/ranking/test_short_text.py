"""Text that is too short to be read as such unasked, and the advice on it."""

from itertools import product

import pytest
from analyst import table

from posonly.ranking.input import read_input
from posonly.ranking.request import Request

TABLE = table(n_rows=120).drop(columns="truth")
LATIN = ["north", "river", "stone", "mill", "green", "oak", "bay", "iron", "glass", "fox", "elm"]
CYRILLIC = ["север", "река", "камень", "дуб", "залив", "лиса", "дом", "лес", "мост", "луг", "сад"]


def pairs(parts, gap):
    return [gap.join(pair) for pair in product(parts, repeat=2)]


@pytest.fixture(params=[120, 80], ids=["an ID", "categories"])
def reading(request, tmp_path):
    def of(values):
        TABLE.assign(x=(values[: request.param] * 2)[:120]).to_csv(tmp_path / "t.csv", index=False)
        data = read_input(Request([tmp_path / "t.csv"], tmp_path / "o.csv", label="known"))
        return data.features.readings["x"]

    return of


@pytest.mark.parametrize(
    "values",
    [
        pairs(LATIN, " "),
        [name.upper() for name in pairs(LATIN, " ")],
        pairs(CYRILLIC, " "),
        pairs("山川石木林田水火金土日", ""),
    ],
)
def test_words_get_the_advice(reading, values):
    assert "--text" in reading(values)


@pytest.mark.parametrize(
    "values",
    [
        [f"inv-x{n}" for n in range(120)],
        [f"Order no. x{n}" for n in range(120)],
        [f"订单{n}" for n in range(120)],
        pairs([word[:3].upper() for word in LATIN], "-"),
    ],
)
def test_codes_do_not(reading, values):
    assert "--text" not in reading(values)
