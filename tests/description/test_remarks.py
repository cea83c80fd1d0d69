"""Two different findings in one model stay two warnings, even where they stand on one line."""

import pytest

import affinedrift_pin as ad
from affinedrift_pin.core.notices import collected_warnings, one_a_subject
from tests.mechanisms import joint, link

ARM = link("base") + link("arm", 1) + joint("j", "revolute", "base", "arm")


def with_visuals(*shapes):
    visuals = "".join(f"<visual><geometry>{shape}</geometry></visual>" for shape in shapes)
    return ARM.replace("</link>", f"{visuals}</link>")


def notices_of(model):
    """Return the warnings of loading a model that survive every way of joining them."""
    with collected_warnings() as notices:
        ad.load(model)
    return one_a_subject(notices)


TWO_FINDINGS = {
    "unknown_tag": ARM.replace("</joint>", "<backlash/><gearbox/></joint>"),
    "unknown_attribute": ARM.replace("<axis", '<axis frame="a"').replace(
        "<origin", '<origin frame="a"'
    ),
    "bad_visual": with_visuals("<cone/>", '<box size="1 1"/>'),
    "bad_limit": (
        ARM.replace('lower="-30" upper="30"', 'lower="2" upper="1"')
        + link("hand", 1)
        + '<joint name="k" type="revolute"><parent link="arm"/><child link="hand"/></joint>'
    ),
    "suspect_unit": (
        link("base") + link("arm", 1) + joint("j", "revolute", "base", "arm", (0, 0, 300), reach=90)
    ),
}


@pytest.mark.parametrize("code", TWO_FINDINGS)
def test_two_findings_on_one_line_of_a_urdf(code):
    notices = notices_of(f'<robot name="r">{TWO_FINDINGS[code]}</robot>')
    assert [item.code for item in notices] == [code, code]


def test_one_fault_in_several_links_is_one_warning_that_names_them():
    visual = "<visual><geometry><cone/></geometry></visual>"
    parts = with_visuals("<cone/>").replace(link("base"), f'<link name="base">{visual}</link>')
    (only,) = notices_of(f'<robot name="r">{parts}</robot>')
    assert only.fields["part"] == "link 'base'"
    assert only.fields["others"] == ["link 'arm'"]
