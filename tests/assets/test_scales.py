import numpy as np
import pytest
from django.core.exceptions import ValidationError

from assets.codes import code_of, words
from assets.facts import FACT_COLUMNS
from assets.models import Facts, RatingScale, all_scales
from assets.scale import BCI, NBI, Scale


def test_classes_begin_where_each_scale_says():
    assert NBI.classify([9, 7, 6, 5, 4, 0, np.nan]).tolist() == [
        "good",
        "good",
        "fair",
        "fair",
        "poor",
        "poor",
        "",
    ]
    assert BCI.classify([70, 69.9, 60, 59.9]).tolist() == ["good", "fair", "fair", "poor"]
    one_is_best = Scale("five", worst=5, best=1, good=2, fair=3, critical=5)
    assert one_is_best.classify([1, 2, 3, 4]).tolist() == ["good", "good", "fair", "poor"]
    assert one_is_best.grid[[one_is_best.state_like(rating) for rating in (0, 5, 7, 9)]].tolist() == [
        5,
        3,
        2,
        1,
    ]


def test_the_stored_scales_are_the_standard_ones(db):
    assert all_scales() == {"nbi": NBI, "bci": BCI}


def test_a_scale_out_of_order_is_refused():
    with pytest.raises(ValidationError, match="in order"):
        RatingScale(name="x", worst=1, best=5, good=2, fair=3, critical=1).clean()


def test_every_fact_has_a_column():
    assert [field.name for field in Facts._meta.fields] == FACT_COLUMNS


def test_codes_and_their_words():
    assert [code_of("owner", text) for text in ("1", "01", "state highway agency", "Parks")] == [
        "01",
        "01",
        "01",
        "Parks",
    ]
    assert [words("owner", code) for code in ("01", "57", "Parks")] == [
        "State highway agency",
        "Code 57",
        "Parks",
    ]
