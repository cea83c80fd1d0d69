"""Every check, in the order in which each leaves the samples fit for the next."""

from ..reading import Reading
from .angles import check_quaternions, check_ranges, unflip, unwrap
from .blanks import fill_gaps, release_held_readings, trim_ends
from .clock import check_clock, check_clock_unit
from .faults import Fault, repaired_faults
from .locks import place_locked_joints
from .rates import check_rates, settle_base_velocity
from .samples import Samples
from .units import check_units


def check_samples(samples: Samples, reading: Reading, keeps_plant: bool) -> list[Fault]:
    """Returns the faults that can be judged only once there are torques."""
    check_clock(samples, reading.start, reading.end)
    trim_ends(samples)
    check_units(samples)
    place_locked_joints(samples, keeps_plant)
    unflip(samples)
    unwrap(samples)
    check_quaternions(samples)
    fill_gaps(samples)
    release_held_readings(samples)
    settle_base_velocity(samples, reading.base_velocity)
    faults = repaired_faults(samples)
    check_ranges(samples)
    check_clock_unit(samples, rates_confirm_it=check_rates(samples))
    return faults
