"""Scans the anatomy of an upright axial series again, on another grid."""

import itertools

import numpy as np

from support.series import clone, decimals, store, stored, tag


def turned(about_x=0.0, about_y=0.0, about_z=0.0):
    """The directions along a row, along a column and of the normal, after turns in degrees."""
    axes = np.eye(3)
    for (a, b), angle in zip(((1, 2), (2, 0), (0, 1)), np.radians([about_x, about_y, about_z]), strict=True):
        turn = np.eye(3)
        turn[[a, a, b, b], [a, b, a, b]] = np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle)
        axes = axes @ turn
    return axes


def sample(volume, index):
    """Trilinear; beyond the volume its faces go on."""
    index = [
        np.clip(along, 0, size - 1.001).astype(np.float32) for along, size in zip(index, volume.shape, strict=True)
    ]
    below = [along.astype(int) for along in index]
    shares = [(1 - along % 1, along % 1) for along in index]
    return sum(
        volume[below[0] + i, below[1] + j, below[2] + k] * (shares[0][i] * shares[1][j] * shares[2][k])
        for i, j, k in itertools.product((0, 1), repeat=3)
    )


def regrid(images, columns, rows, axes, sheared=False):
    """`images` go from the feet to the head. Slices follow each other along their normal or, if `sheared`, along z."""
    volume = np.stack([np.maximum(stored(image), -1024) for image in images]).T.astype(np.float32)
    first_mm, last_mm = (np.array(images[k].ImagePositionPatient, float) for k in (0, -1))
    voxel_mm = np.array([*images[0].PixelSpacing[::-1], (last_mm - first_mm)[2] / (len(images) - 1)], float)
    extent_mm = voxel_mm * volume.shape
    pixel_mm = extent_mm[:2] / (columns, rows)
    travel = np.array([0, 0, 1]) if sheared else axes[2]
    count = len(images) + 2 * round(extent_mm[0] / 4 * np.hypot(*axes[2][:2]) / voxel_mm[2])
    across, down = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    plane_mm = np.multiply.outer(axes[0], across * pixel_mm[0]) + np.multiply.outer(axes[1], down * pixel_mm[1])
    result = [clone(images[:1], InstanceNumber=k + 1)[0] for k in range(count)]
    for k, image in enumerate(result):
        centre_mm = (extent_mm - voxel_mm) / 2 + travel * voxel_mm[2] * (k - (count - 1) / 2)
        store(image, np.rint(sample(volume, (plane_mm + centre_mm[:, None, None]) / voxel_mm[:, None, None])))
        image.ImagePositionPatient = decimals(first_mm + centre_mm + plane_mm[:, 0, 0])
    return tag(result, ImageOrientationPatient=decimals(axes[:2].flat), PixelSpacing=decimals(pixel_mm[::-1]))
