"""The colour and the dash of each source, the same in the plots and in the 3D view."""

from collections.abc import Mapping, Sequence
from itertools import cycle

# Okabe and Ito's colours for the drift, and first Paul Tol's muted ones for the inputs, which suit
# colour-blind readers. The rest are each as far as can be from all those before them.
FIXED_COLOURS = {
    "total": "#1b1f24",
    "drift": "#0072B2",
    "inputs": "#D55E00",
    "ghost": "#E69F00",
    "gravity": "#56B4E9",
    "velocity": "#0072B2",
    "elastic": "#E69F00",
    "damping": "#445500",
    "friction": "#5c4033",
    "prescribed": "#D55E00",
    "activation": "#CC79A7",
    "initial": "#AA99DD",
    "inertial": "#D55E00",
    "constraints": "#88BB77",
    "residual": "#554477",
    "support": "#88BB77",
    "others": "#8a8f98",
}
_INPUT_COLOURS = (
    *("#117733", "#AA4499", "#999933", "#882255", "#44AA99", "#332288", "#CC6677", "#8888FF"),
    *("#DD9966", "#115544", "#885500", "#55AA22", "#EE88FF", "#FF5555", "#882211", "#EE3388"),
)
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def numbered_style(index: int) -> tuple[str, str]:
    """Return a line's colour and dash: the colours in turn, with a new dash as they run out."""
    turn, place = divmod(index, len(_INPUT_COLOURS))
    return _INPUT_COLOURS[place], _DASHES[turn % len(_DASHES)]


def styles(
    families: Mapping[str, Sequence[str]], drift_sources: Sequence[str] = ()
) -> dict[str, tuple[str, str]]:
    """Return each source's colour and dash, given the members of each input group.

    A group's channels share its colour and differ by dash. A drift source without a fixed colour
    takes one that the inputs have left.
    """
    by_source = {name: (colour, "solid") for name, colour in FIXED_COLOURS.items()}
    others = {name: () for name in drift_sources if name not in FIXED_COLOURS}
    for index, (family, members) in enumerate({**families, **others}.items()):
        by_source[family] = numbered_style(index)
        colour, _ = by_source[family]
        for member, dash in zip(members, cycle(_DASHES)):
            by_source[member] = (colour, dash)
    return by_source
