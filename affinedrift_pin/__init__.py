"""Split a measured motion into the mechanism's own drift and each input's increment.

Only the names in `__all__` are public. They load on first use, so that `affinedrift --help` is quick.
"""

import importlib
from typing import TYPE_CHECKING

from ._errors import AffineDriftError, AffineDriftWarning
from ._version import __version__

if TYPE_CHECKING:
    from .affine.affine_map import affine_map as affine_map
    from .affine.authority import authority as authority
    from .affine.decomposition import decompose as decompose
    from .affine.derivatives import derivatives as derivatives
    from .affine.inverse import inverse_dynamics as inverse_dynamics
    from .affine.projection import project as project
    from .counterfactual.branches import intervene as intervene
    from .counterfactual.branches import ztcf as ztcf
    from .counterfactual.ensemble import uncertainty as uncertainty
    from .counterfactual.motion import Motion as Motion
    from .counterfactual.origins import origins as origins
    from .counterfactual.sensitivity import sensitivity as sensitivity
    from .counterfactual.simulation import simulate as simulate
    from .counterfactual.sweeps import sweep as sweep
    from .golf.builder import golfer as golfer
    from .golf.capture import fit_swing as fit_swing
    from .measurement.fitting import fit_markers as fit_markers
    from .measurement.motion_files import read_motion as read_motion
    from .measurement.motions import make_motion as make_motion
    from .plant.loading import load as load
    from .plant.plant import Plant as Plant
    from .report.results import compare as compare
    from .report.results import open_results as open_results
    from .study.analysis import analyze as analyze
    from .study.batches import batch as batch
    from .validation.comparison import validate as validate

_HOMES = {
    "Motion": "counterfactual.motion",
    "Plant": "plant.plant",
    "affine_map": "affine.affine_map",
    "analyze": "study.analysis",
    "authority": "affine.authority",
    "batch": "study.batches",
    "compare": "report.results",
    "decompose": "affine.decomposition",
    "derivatives": "affine.derivatives",
    "fit_markers": "measurement.fitting",
    "fit_swing": "golf.capture",
    "golfer": "golf.builder",
    "intervene": "counterfactual.branches",
    "inverse_dynamics": "affine.inverse",
    "load": "plant.loading",
    "make_motion": "measurement.motions",
    "open_results": "report.results",
    "origins": "counterfactual.origins",
    "project": "affine.projection",
    "read_motion": "measurement.motion_files",
    "sensitivity": "counterfactual.sensitivity",
    "simulate": "counterfactual.simulation",
    "sweep": "counterfactual.sweeps",
    "uncertainty": "counterfactual.ensemble",
    "validate": "validation.comparison",
    "ztcf": "counterfactual.branches",
}
__all__ = ["AffineDriftError", "AffineDriftWarning", "__version__", *_HOMES]


def __dir__() -> list[str]:
    return sorted(__all__)


if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'affinedrift_pin' has no attribute '{name}'")
        value = globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return value
