"""What is said of a contact that belongs to no foot, in whichever form it came."""

from collections.abc import Collection


def no_feet(names: Collection[str], feet: Collection[str]) -> str:
    """The cause and its remedy, for contacts of links with these `names`."""
    quoted = ", ".join(f"`{name}`" for name in names)
    which = f"{quoted} is not a foot" if len(names) == 1 else f"{quoted} are not feet"
    if feet:
        return f"{which}; those are {', '.join(feet)}, unless `feet` in robot.yaml names others"
    return f"{which}; a walking robot needs `urdf` and `floating_base: true` in robot.yaml"
