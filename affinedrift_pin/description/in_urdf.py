"""Move into a model's tree whatever a URDF can state of it, and list what it cannot."""

from .description import Description

# These keys change no force, or have been moved into the tree.
_NOT_MECHANICS = (
    *("friction", "damping", "bounds", "groups", "markers", "joint_order", "input_order"),
    *("package_dirs", "frame", "built_from"),
)


def with_most_in_the_urdf(description: Description) -> Description:
    """Return the same mechanics, with the payloads, friction and damping in the tree.

    A motor on one joint gives that joint its friction and damping there. The plant file then
    states the joint's own, which take their place.
    """
    spec = description.spec
    robot = description.changed(coupling=()).adjusted()
    own = {"friction": dict(spec.friction), "damping": dict(spec.damping)}
    for table in spec.transmission:
        for index, row in enumerate(table.ratios):
            driven = [(name, abs(x)) for name, x in zip(table.joints, row, strict=True) if x]
            _, friction, damping, _ = table.of_motor(index)
            if len(driven) == 1 and driven[0][0] in robot.joints:
                name, gear = driven[0]
                for key, added in (("friction", friction * gear), ("damping", damping * gear**2)):
                    so_far = getattr(robot.joints[name], key)
                    own[key].setdefault(name, so_far)
                    robot = robot.with_joint_changed(name, **{key: so_far + added})
    return description.changed(robot, payload=(), **own)


def keys_beyond_the_urdf(description: Description) -> list[str]:
    """List the plant file's keys that change the mechanics, and that its URDF does not hold."""
    stated = description.with_curves_as_keys().spec.model_dump(exclude_defaults=True)
    return [key for key in stated if key not in _NOT_MECHANICS]
