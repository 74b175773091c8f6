import posonly as po


def test_criteria_by_hand():
    s = [1, 1, 1, 1, 0, 0, 0, 0]
    called = [1, 1, 1, 0, 1, 0, 0, 0]
    assert po.lee_liu_score(s, called) == 0.75**2 / 0.5
    assert po.pseudo_f_score(s, called, prior=0.25) == 1.5
    assert po.lee_liu_score(s, [0] * 8) == 0
