from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import preferences, units
from core.preferences import Preferences

TYPED = st.decimals(0, 10**7, places=4).map(float)


@given(TYPED, st.sampled_from(list(units.US_UNITS)), st.sampled_from([units.unit, units.rate]))
def test_a_typed_value_comes_back_as_it_was_typed(value, metric, kind):
    assert kind(metric).shown(kind(metric).stored(value)) == value


def test_metric_values_are_rounded_in_feet():
    assert units.unit("m").in_words(20) == "65.6 ft"
    assert units.unit("m²").in_words(1000) == "10,764 sq ft"
    assert units.unit("km").in_words(1.609344) == "1 mi"
    assert [units.rate("m²").shown(each) for each in (4400, 460.5)] == [408.77, 42.78]
    assert units.unit("m").in_words(units.unit("m").stored(65.3333333)) == "65.3333333 ft"
    assert units.unit_cost(3229.173125) == "$300"


def test_another_agency_has_its_own_units_and_money():
    preferences.activate(lambda: Preferences("metric", "€"))
    assert (units.unit("m").in_words(20), units.rate("m²").symbol) == ("20 m", "€ per m²")
    assert units.amount(-1250.4) == "−€1,250"


@pytest.mark.parametrize(
    ("start", "day", "year"),
    [(1, date(2027, 12, 31), 2027), (7, date(2027, 6, 30), 2027), (7, date(2027, 7, 1), 2028)],
)
def test_a_fiscal_year_has_the_number_of_the_year_in_which_it_ends(start, day, year):
    assert Preferences(fiscal_start_month=start).this_fiscal_year(day) == year
