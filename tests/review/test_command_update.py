"""Later tables: each answer stays with its row."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviewer import claims


def answered(run, frame=None, options=""):
    run.start(options, frame)
    sheet = run.sheet("-n 60 --goal count")
    run.hand_in(sheet)
    return sheet


def new_month(n_rows=100):
    return claims(n_rows, seed=1).assign(id=[f"N{n}" for n in range(n_rows)], known="")


def numbered(frame):
    return frame.assign(id=np.arange(len(frame)) + 1)


def test_an_update_says_what_changed(run):
    sheet = answered(run)
    frame = run.frame.copy()
    unread = frame.index[(frame["known"] == "") & ~frame["id"].isin(sheet["id"])]
    frame.loc[unread[:3], "known"] = "Y"
    frame.loc[frame["id"].isin(sheet["id"][:2]), "paid"] += 1
    later = pd.concat([frame.drop(unread[-5:]), new_month()]).sample(frac=1, random_state=0)
    printed = run.update(later.rename(columns=str.upper))
    assert "Rows: 100 added, 5 gone, 2 with other values, 3 newly labelled." in printed
    assert run.exported()["id"].tolist() == later["id"].tolist()
    assert run.summary()["uncounted"] == 100
    run.assert_answers_are_true(60)


def test_only_the_new_rows_need_add(run):
    answered(run)
    assert "give --add" in run.update(new_month(), status=1)
    assert "Rows: 100 added." in run.update(new_month().drop(columns="known"), "--add")
    assert "none changed" in run.update(new_month(), "--add")
    assert run.exported()["id"].tolist() == [*run.frame["id"], *new_month()["id"]]
    printed = run.update(new_month(), "--drop-missing")
    assert "600 gone" in printed and "60 rows with an answer went" in printed
    assert run.summary()["rows"]["known"] == 0
    assert "600 back" in run.update(pd.concat([run.frame, new_month()]))
    run.assert_answers_are_true(60)


@pytest.mark.parametrize("ids", ["counter", "none"])
def test_answers_follow_rows_that_are_sorted_and_numbered_afresh(run, ids):
    form = numbered if ids == "counter" else lambda frame: frame.drop(columns="id")
    answered(run, form(claims()))
    waiting = run.sheet("-n 20")
    later = form(pd.concat([claims(), new_month()]).sort_values("b"))
    assert "Rows: 100 added." in run.update(later)
    run.hand_in(waiting)
    run.assert_answers_are_true(80)

    place = np.flatnonzero(run.exported()["status"] == "candidate")[0]
    name = run.exported()["id" if ids == "counter" else "row"][place]
    run(f"answer rev --row {name} unsure")
    assert float(run.exported().query("status == 'unsure'")["b"].item()) == later["b"].iloc[place]


def test_a_row_without_an_id_keeps_its_number(run):
    run.start(frame=claims().drop(columns="id"))
    sheet = run.sheet("-n 30")
    run.update(pd.concat([new_month(), claims()]).drop(columns="id"))
    run.hand_in(sheet[["row", "answer"]])
    run.assert_answers_are_true(30)
    assert run.exported()["row"].astype(int).tolist() == [*range(601, 701), *range(1, 601)]


def test_bare_ids_are_refused_once_they_have_passed_to_other_rows(run):
    run.start(frame=numbered(claims()))
    sheet = run.sheet("-n 30")
    run.update(numbered(pd.concat([claims(), new_month(50)])))
    run.hand_in(sheet[["id", "answer"]][:10])
    run.update(numbered(pd.concat([new_month(50), claims()])))
    assert "nothing else to tell" in run.hand_in(sheet[["id", "answer"]], status=1)
    run.hand_in(sheet)
    run.assert_answers_are_true(30)


def test_new_negatives_change_no_answer(run):
    frame = claims()
    frame.loc[frame.query("known == ''").index[:5], "known"] = "no"
    run.start("--negative no", frame)
    printed = run.update(pd.concat([frame, new_month().assign(known="no")]))
    assert "The table gives 100 rows a first answer." in printed
    assert "changes" not in printed
    assert "changes its answer for 5 rows" in run.update(frame.replace({"known": {"no": ""}}))


def test_a_counter_that_starts_again_names_other_rows(run):
    answered(run, numbered(claims()))
    assert "--match values" in run.update(numbered(new_month()), "--add", status=1)
    assert "Rows: 100 added." in run.update(numbered(new_month()), "--add --match values")
    run.assert_answers_are_true(60)


def test_a_counter_that_is_reused_once_is_noticed(run):
    sheet = answered(run, numbered(claims()))
    later = run.frame.copy()
    later.loc[later["id"] == int(sheet["id"][0]), ["a", "b", "c", "paid"]] = 9
    assert f"1 row ({sheet['id'][0]})" in run.update(later, status=1)


def test_ids_may_stay_while_all_values_change(run):
    answered(run)
    later = run.frame.assign(**{name: run.frame[name] + 0.01 for name in "abc"})
    waiting = run.sheet("-n 10")
    assert "--match ids" in run.update(later, status=1)
    assert "600 with other values" in run.update(later, "--match ids")
    run.hand_in(waiting)
    run.assert_answers_are_true(70)


def test_a_new_row_with_an_old_ones_values_is_new(run):
    coarse = claims().drop(columns="paid").round(0)
    sheet = answered(run, coarse)
    is_checked = coarse["id"].isin(sheet["id"][:10])
    later = coarse.assign(id=coarse["id"].mask(is_checked, "N" + coarse["id"]))
    later.loc[later.index[~is_checked][0], "a"] += 1
    assert "10 added, 10 gone, 1 with other values" in run.update(later)


def test_ids_that_lost_their_zeros_are_the_same(run):
    frame = claims().assign(id=[f"{7 * n:06d}" for n in range(600)])
    answered(run, frame, "--id id")
    assert "none changed" in run.update(frame.astype({"id": int}))
    assert "have the ID '000000'" in run.update(pd.concat([frame, frame[:1]]), status=1)
    run.assert_answers_are_true(60)


def test_without_ids_an_unused_column_may_change(run):
    answered(run, claims().drop(columns="id").assign(exported="January"))
    assert "none changed" in run.update(run.frame.assign(exported="February")[::-1])
    run.assert_answers_are_true(60)


def test_twins_that_have_moved_are_reported(run):
    answered(run, claims().drop(columns=["id", "paid"]).round(0))
    assert "twin" not in run.update(pd.concat([run.frame, run.frame[:50]]))
    assert "such a twin" in run.update(run.frame[::-1])


def test_the_labels_negatives_yield_to_people(run):
    frame = claims().set_index("id", drop=False)
    first, second, third, fourth = frame.query("known == ''").index[:4]
    frame.loc[[first, second], "known"] = "no"
    run.start("--negative no", frame)
    assert "changed" in run.hand_in(pd.DataFrame({"id": [first], "answer": ["yes"]}))
    frame.loc[[second, third, fourth], "known"] = ["", "no", "cleared"]
    printed = run.update(frame)
    assert f"differs from people's answers for 1 row ({first})" in printed
    assert "'cleared', which the first table had not" in printed
    names = [first, second, third, fourth]
    assert run.statuses()[names].tolist() == ["confirmed", "candidate", "refuted", "candidate"]

    run.update(frame, "--negative Cleared")
    n_answers = run.n_answers()
    assert "cleared" not in run.update(frame)
    assert run.statuses()[fourth] == "refuted"
    assert run.n_answers() == n_answers


def test_a_later_table_is_read_as_the_first(run):
    days = pd.date_range("2024-01-01", periods=600).strftime("%d/%m/%Y")
    frame = claims().assign(day=days, code=["A1", "7", "8"] * 200)
    run.start(frame=frame)
    few = frame[:12].query("code != 'A1'")  # by themselves, these dates and codes are unclear
    assert "none changed" in run.update(few, "--add")
    few.to_csv("later.csv", index=False, encoding="utf-16-be", sep="|")
    assert "none changed" in run("update rev later.csv --add --encoding utf-16-be")


def test_a_table_without_its_label_or_labels(run):
    run.start()
    assert "which is the label" in run.update(run.frame.drop(columns="known"), status=1)
    assert "have lost their label" in run.update(run.frame.assign(known=""))
    assert len(run.sheet("-n 5")) == 5


@pytest.mark.parametrize("as_list", [False, True])
def test_two_files_are_updated_by_two(run, as_list):
    frame = claims()

    def write(is_known):
        rows = frame.drop(columns="known")
        rows[is_known].to_csv("p.csv", index=False)
        rows[as_list | ~is_known].to_csv("u.csv", index=False)
        if as_list:
            Path("p.csv").write_text("\n".join(rows["id"][is_known]))

    write(frame["known"] == "yes")
    run("start --positives p.csv --unlabelled u.csv rev --id id --ignore truth")
    run.hand_in(run.sheet("-n 30 --goal count"))
    late = run.exported().query("status == 'candidate'")["id"][:4]
    write((frame["known"] == "yes") | frame["id"].isin(late))
    assert "Rows: 4 newly labelled." in run("update rev --positives p.csv --unlabelled u.csv")
    assert "none changed" in run("update rev u.csv")
    run.assert_answers_are_true(30)
