"""Plain words for the names of a model, such as "right knee" for knee_angle_r."""

import re
from collections.abc import Collection

# OpenSim's models mark a side at the end of a name, or else at its start.
_SIDED = re.compile(r"(?P<stem>\w+?)_(?P<side>[lr])(?P<rest>_\w+)?")
_SIDE_FIRST = re.compile(r"(?P<side>[lr])_(?P<stem>\w+)(?P<rest>)")
_SIDES = {"l": "left", "r": "right"}
# What OpenSim's usual models abbreviate, or call by a bone.
_WORDS = {
    "calcn": "foot",
    "femur": "thigh",
    "tibia": "shank",
    "humerus": "upper arm",
    "ulna_radius_hand": "forearm and hand",
    "mtp_angle": "toe joint",
    "subtalar_angle": "subtalar joint",
    "walker_knee": "knee",
    "arm_flex": "shoulder flexion",
    "arm_add": "shoulder adduction",
    "arm_rot": "shoulder rotation",
    "shoulder_elev": "shoulder elevation",
    "elbow_flex": "elbow",
    "pro_sup": "forearm pronation",
    "pelvis_tx": "pelvis along x",
    "pelvis_ty": "pelvis along y",
    "pelvis_tz": "pelvis along z",
    "med_gas": "medial gastrocnemius",
    "tib_ant": "tibialis anterior",
    "tib_post": "tibialis posterior",
    "vas_int": "vastus intermedius",
    "rect_fem": "rectus femoris",
    "recfem": "rectus femoris",
    "bifemlh": "long head of biceps femoris",
    "bifemsh": "short head of biceps femoris",
    "bfsh": "short head of biceps femoris",
    "ercspn": "erector spinae",
    "intobl": "internal oblique",
    "extobl": "external oblique",
    "quad_fem": "quadratus femoris",
    "gem": "gemellus",
    "peri": "piriformis",
    "sar": "sartorius",
    "tfl": "tensor fasciae latae",
    "pect": "pectineus",
    "grac": "gracilis",
}


def body_words(names: Collection[str]) -> dict[str, str]:
    """Return words for the names of a model in OpenSim's style.

    Any other model gets none, since a robot's joints are best known by their own names.
    """
    matches = {name: _SIDED.fullmatch(name) or _SIDE_FIRST.fullmatch(name) for name in names}
    if not any(match and _is_anatomical(match["stem"]) for match in matches.values()):
        return {}
    words = {}
    for name, match in matches.items():
        if match:
            rest = (match["rest"] or "").replace("_", " ")
            words[name] = f"{_SIDES[match['side']]} {stem_words(match['stem'])}{rest}"
        elif "_" in name:
            words[name] = stem_words(name)
    return words


def _is_anatomical(stem: str) -> bool:
    return stem in _WORDS or stem.endswith(("_angle", "_flexion"))


def stem_words(stem: str) -> str:
    """Return words for a body's name that has no side in it."""
    return _WORDS.get(stem) or stem.removesuffix("_angle").replace("_", " ")
