"""What each kind of page answers before its reader scrolls or opens anything."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

_MOST_FIGURES = 5
_MOST_ANSWERS = 4


@dataclass(frozen=True)
class FirstScreen:
    """Keys of headlines and of panels, the most wanted first. A page shows those that it has."""

    figures: tuple[str, ...]
    answers: tuple[str, ...]

    def figures_among(self, keys: Collection[str]) -> Sequence[str]:
        return [key for key in self.figures if key in keys][:_MOST_FIGURES]

    def answers_among(self, keys: Collection[str]) -> Sequence[str]:
        return [key for key in self.answers if key in keys][:_MOST_ANSWERS]


GAIT = FirstScreen(
    figures=("gait_speed", "stride", "stance", "stance_time", "foot"),
    answers=("phases", "feet"),
)
ROBOT_LOG = FirstScreen(
    figures=("residual", "torque", "cut_out", "ground", "speed"),
    answers=("torques", "external", "cut_outs", "sweep", "feet"),
)
ANY_MOTION = FirstScreen(
    figures=("speed", "branch", "work", "torque", "ground"),
    answers=("torques", "feet", "ground", "energy", "sweep"),
)
