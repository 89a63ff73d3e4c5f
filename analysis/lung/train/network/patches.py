"""Cuts patches as the detector does, and varies them as patients and scanners do."""

import math

import torch
from examples import LEVELS, Examples, Places
from torch import Tensor
from torch.nn import functional

# A crop ends this far from its nodule, and its other candidates are used up to CROP_USED_MM from there.
CROP_REACH_MM, CROP_USED_MM = 24.5, 19.0

# Halving a tile leaves this share of its noise.
NOISE_BY_LEVEL = (1.0, 0.2)

WATER = 1.0
HU = 1 / 500


WARPED_SHARE = 0.6  # The others keep their voxels, and so the scan's sharpness.
TILTED_SHARE = 0.3
STRETCH_MOST = 1.25
NOISE_MOST_HU = 70

# The annotations stop at 30 mm. Magnifying what is large already stands in for masses.
MAGNIFIED_FROM_MM, MAGNIFICATION_MOST = 12.0, 1.8


def cut(examples: Examples, places: Places, level: int, side: int, box: tuple[Tensor, Tensor] | None = None) -> Tensor:
    """Cubes around the nearest voxels, in the units of patch_value. The edge of the tile, or of the box, repeats."""
    size = examples.size[level][places.tile]
    steps = torch.arange(side, device=size.device) - side // 2
    index = (places.position / 2**level + 0.5).floor().long()[:, :, None] + steps
    if box is not None:
        low, high = ((end / 2**level).round().long()[:, :, None] for end in box)
        index = index.clamp(low, high)
    z, y, x = torch.minimum(index.clamp(min=0), size[:, :, None] - 1).unbind(1)
    slices = examples.start[level][places.tile, None] + z * (size[:, 1] * size[:, 2])[:, None]
    rows = slices[:, :, None] + (y * size[:, 2, None])[:, None, :]
    return (examples.hu[level][rows[:, :, :, None] + x[:, None, None, :]][:, None].float() + 500) * HU


def limit(patches: Tensor) -> Tensor:
    return patches.clamp((-1024 + 500) * HU, (600 + 500) * HU)


def cut_plain(examples: Examples, places: Places, side: int) -> list[Tensor]:
    return [limit(cut(examples, places, level, side)) for level in range(LEVELS)]


def uniform(like: Tensor, low: float, high: float, *shape: int) -> Tensor:
    """Random numbers, one set for each item of `like`."""
    return torch.empty(len(like), *shape, device=like.device).uniform_(low, high)


def chance(like: Tensor, share: float, *shape: int) -> Tensor:
    return uniform(like, 0, 1, *shape) < share


def random_boxes(examples: Examples, places: Places, positive: Tensor) -> tuple[Tensor, Tensor]:
    """Ends some patches as a crop would, so that a repeated edge tells nothing about the label."""
    at = places.position
    off_centre = chance(at, 0.3, 1) & (~examples.crop[places.tile] | positive)[:, None]
    centre = at + torch.where(off_centre, uniform(at, -CROP_USED_MM, CROP_USED_MM, 3), 2 * torch.randn_like(at))
    unboxed = ~off_centre & (examples.crop[places.tile, None] | chance(at, 0.25, 1))
    reach = torch.where(unboxed, 1000.0, CROP_REACH_MM)
    return centre - reach, centre + reach


def rotations(angle: Tensor, axis: int) -> Tensor:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrices = torch.eye(3, device=angle.device).repeat(len(angle), 1, 1)
    matrices[:, a, a] = matrices[:, b, b] = angle.cos()
    matrices[:, a, b], matrices[:, b, a] = -angle.sin(), angle.sin()
    return matrices


def random_maps(places: Places, magnified_share: float) -> tuple[Tensor, Tensor]:
    """From a patch's (x, y, z) to its source's: the matrices, and the shifts in millimetres."""
    like = places.position
    warped = chance(like, WARPED_SHARE)

    def angles() -> Tensor:
        quarters = uniform(like, 0, 4)
        return torch.where(warped, quarters, quarters.floor()) * (math.pi / 2)

    tilt = angles() * chance(like, TILTED_SHARE)
    turn = rotations(angles(), 2) @ rotations(tilt, 0) @ rotations(angles(), 2)
    spread = math.log(STRETCH_MOST)
    stretch = ((uniform(like, -spread, spread, 1) + uniform(like, -spread, spread, 3) / 2) * warped[:, None]).exp()
    magnified = warped & (places.diameter_mm >= MAGNIFIED_FROM_MM) & chance(like, magnified_share)
    stretch /= torch.where(magnified[:, None], uniform(like, 1, MAGNIFICATION_MOST, 1), 1.0)
    mirror = torch.where(chance(like, 0.5, 3), -1.0, 1.0)
    return turn * (stretch * mirror)[:, None, :], uniform(like, -0.5, 0.5, 3) * warped[:, None]


def warp(sources: Tensor, matrices: Tensor, shifts: Tensor, side: int) -> Tensor:
    steps = (torch.arange(side, device=sources.device) - side // 2)[:, None]
    x, y, z = (matrices[:, None, :, axis] * steps for axis in range(3))
    grid = (z + shifts[:, None])[:, :, None, None] + y[:, None, :, None] + x[:, None, None, :]
    return functional.grid_sample(sources, grid / (sources.shape[-1] // 2), padding_mode="border", align_corners=True)


def blur(patches: Tensor, axis: int, strength: Tensor) -> Tensor:
    """Adds `strength` times the second difference. A negative strength sharpens."""
    count = patches.shape[axis] - 2
    bend = patches.narrow(axis, 0, count) + patches.narrow(axis, 2, count) - 2 * patches.narrow(axis, 1, count)
    patches.narrow(axis, 1, count).addcmul_(bend, strength)
    return patches


def rescan(levels: list[Tensor]) -> list[Tensor]:
    """As another scanner might have seen it: thicker slices, another kernel, a lower dose, another lung density."""
    like, each = levels[0], (1, 1, 1, 1)
    thickness = uniform(like, 0, 0.33, *each) * chance(like, 0.35, *each)
    softness = uniform(like, -0.25, 0.2, *each) * chance(like, 0.5, *each)
    noise = uniform(like, 0, 1, *each) ** 2 * (NOISE_MOST_HU * HU) * chance(like, 0.6, *each)
    contrast, offset = uniform(like, 0.93, 1.05, *each), uniform(like, -30 * HU, 30 * HU, *each)
    varied = []
    for level, patches in enumerate(levels):
        patches = patches + torch.randn_like(patches) * (noise * NOISE_BY_LEVEL[level])
        for axis, strength in ((2, thickness), (2, thickness), (3, softness), (4, softness)):
            patches = blur(patches, axis, strength / 4**level)
        varied.append(limit((patches - WATER) * contrast + (WATER + offset)))
    return varied


def graft(nodules: list[Tensor], radius_mm: Tensor, hosts: list[Tensor]) -> list[Tensor]:
    """Moves nodules that lie free in their lung into the hosts, if there is air for them. The others stay."""
    side = nodules[0].shape[-1]
    squares = (torch.arange(side, device=radius_mm.device) - side // 2.0) ** 2
    voxels = (squares[:, None, None] + squares[:, None] + squares).sqrt()
    radius_mm = radius_mm.view(-1, 1, 1, 1, 1)

    def mean_where(patches: Tensor, where: Tensor) -> Tensor:
        return (patches * where).sum((2, 3, 4), keepdim=True) / where.sum((2, 3, 4), keepdim=True).clamp(min=1)

    shell = (2 * voxels > radius_mm + 2) & (2 * voxels < radius_mm + 5)
    lung = mean_where(nodules[1], shell)
    fits = (lung < -200 * HU) & (mean_where(hosts[1], 2 * voxels < radius_mm + 1) < 0) & (radius_mm < 10)
    grafted = []
    for level, (nodule, host) in enumerate(zip(nodules, hosts, strict=True)):
        ball = ((1.15 * radius_mm + 2.5 - voxels * 2**level) / 2).clamp(0, 1)
        filled = ((nodule - lung) / (WATER - lung)).clamp(min=0) * ball
        grafted.append(torch.where(fits, host + filled * (WATER - host).clamp(min=0), nodule))
    return grafted


def cut_warped(examples: Examples, places: Places, positive: Tensor, side: int, magnified_share: float) -> list[Tensor]:
    box = random_boxes(examples, places, positive)
    matrices, shifts = random_maps(places, magnified_share)
    source_side = side * 3 // 4 * 2 + 1
    return [warp(cut(examples, places, level, source_side, box), matrices, shifts, side) for level in range(LEVELS)]
