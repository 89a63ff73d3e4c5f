"""Reads the tiles that `cadnode train` exports (scp/training/export.h) into a few large tensors."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

LEVELS = 2
LABEL_NORMAL, LABEL_NODULE = 0, 1


@dataclass
class Places:
    """Points in tiles. Positions are (z, y, x) in voxels of the first level, which are millimetres."""

    tile: Tensor
    position: Tensor
    diameter_mm: Tensor

    def __getitem__(self, index: Tensor | slice) -> "Places":
        return Places(self.tile[index], self.position[index], self.diameter_mm[index])

    def __len__(self) -> int:
        return len(self.tile)

    def __add__(self, other: "Places") -> "Places":
        return Places(*(torch.cat(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass
class Examples:
    """All tiles end to end, level by level, and the places in them."""

    hu: list[Tensor]
    start: list[Tensor]  # Of each tile in `hu`.
    size: list[Tensor]  # Of each tile, (z, y, x).
    crop: Tensor  # Whether each tile is one.
    unlabelled: Tensor
    fold: Tensor
    candidates: Places
    label: Tensor
    strength: Tensor
    nodules: Places
    corpus: str  # The digest of what was exported.


def places_of(rows_by_tile: list[Tensor], device: torch.device) -> Places:
    rows = torch.cat(rows_by_tile).to(device)
    tile = torch.repeat_interleave(torch.tensor([len(part) for part in rows_by_tile])).to(device)
    return Places(tile, rows[:, :3].flip(1), rows[:, 3])


def load(folder: Path, device: torch.device) -> Examples:
    tiles, notes = [], []
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, "pt") as file:
            tiles.append({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118 - it is no dict.
            notes.append(file.metadata())
    corpora = {note["corpus"] for note in notes}
    if len(corpora) != 1:
        raise SystemExit(f"{folder} holds the tiles of {len(corpora)} exports, not of one; remove it and export again")
    levels = [[tile[f"level{level}"] for tile in tiles] for level in range(LEVELS)]
    sizes = [torch.tensor([volume.shape for volume in level], device=device) for level in levels]
    return Examples(
        hu=[torch.cat([volume.flatten().to(device) for volume in level]) for level in levels],
        start=[size.prod(1).cumsum(0) - size.prod(1) for size in sizes],
        size=sizes,
        crop=torch.tensor([note["kind"] == "crop" for note in notes], device=device),
        unlabelled=torch.tensor([note["kind"] == "unlabelled" for note in notes], device=device),
        fold=torch.tensor([int(note["fold"]) for note in notes], device=device),
        candidates=places_of([tile["candidates"] for tile in tiles], device),
        label=torch.cat([tile["candidates"][:, 4] for tile in tiles]).long().to(device),
        strength=torch.cat([tile["candidates"][:, 5] for tile in tiles]).to(device),
        nodules=places_of([tile["nodules"] for tile in tiles], device),
        corpus=corpora.pop(),
    )
