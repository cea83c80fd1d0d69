"""Every check, in the order in which each leaves the samples fit for the next."""

from ..reading import Reading
from .angles import check_quaternions, check_ranges, check_units, unflip, unwrap
from .blanks import fill_gaps, release_held_readings, trim_ends
from .clock import check_clock, check_clock_unit
from .faults import check_faults
from .rates import check_rates, settle_base_velocity
from .samples import Samples


def check_samples(samples: Samples, reading: Reading) -> None:
    check_clock(samples)
    trim_ends(samples)
    check_units(samples)
    unflip(samples)
    unwrap(samples)
    check_ranges(samples)
    check_quaternions(samples)
    fill_gaps(samples)
    release_held_readings(samples)
    settle_base_velocity(samples, reading.base_velocity)
    check_faults(samples)
    check_clock_unit(samples, rates_confirm_it=check_rates(samples))
