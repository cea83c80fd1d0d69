"""A walker is driven down a slope by its hip.

Without that torque, it settles into a slower, passive gait.
"""

import numpy as np

import affinedrift_pin as ad

plant = ad.load("walker")
driven = ad.simulate(plant, [0, 0.5, 0, 0], [0.8, 0, 0, 1.6], np.linspace(0, 4, 201), {"hip": 1.5})
passive = ad.ztcf(plant, driven, start=1.0)

for name, gait in (("driven", driven), ("passive", passive)):
    before, last = [event for event in gait.events if event.kind == "touch-down"][-2:]
    print(
        f"The {name} gait ends with steps of {last.time - before.time:.2f} s, each of which loses "
        f"{last.energy_lost:.2f} J"
    )

print(ad.show(driven, ghost=passive).save("passive_walker.html"))
