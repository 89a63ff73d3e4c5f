"""Draws batches: nodules evenly, and normal places by how much they fool the network."""

from dataclasses import dataclass

import torch
from examples import LABEL_NODULE, LABEL_NORMAL, Examples, Places
from patches import CROP_USED_MM, chance, cut_warped, graft, rescan
from torch import Tensor

GRAFTED_SHARE = 0.25

LARGE_FROM_MM = 15.0

# An unlabelled scan has nodules and tumours. A candidate from this size on may be one, and a strong one is bulky.
BULKY_FROM_MM, BULKY_FROM_HU, BULKY_CLEARANCE_MM = 13.0, 20.0, 25.0


@dataclass(frozen=True)
class Lesson:
    """What a network is to learn about large findings, and how warily it learns from unlabelled scans."""

    large_weight: float  # How often a large nodule is drawn for each small one.
    magnified_share: float
    # Unlabelled places around one that the network takes for a nodule are left out.
    suspect_probability: float
    suspect_clearance_mm: float
    # Wary: so is all around a bulky candidate, and a suspect stays one.
    wary: bool


# Keeping the rims of tumours out of the negatives also keeps out the hardest vessels, which costs false marks on small
# candidates. So the judges part the work.
WITH_MASSES = Lesson(2, 0.4, suspect_probability=0.9, suspect_clearance_mm=10, wary=True)
SMALL_ONLY = Lesson(1, 0, suspect_probability=0.8, suspect_clearance_mm=12, wary=False)


def distances(one: Places, other: Places) -> Tensor:
    """Between all pairs; infinite across tiles."""
    apart = torch.cdist(one.position, other.position, compute_mode="donot_use_mm_for_euclid_dist")
    return apart.masked_fill(one.tile[:, None] != other.tile, torch.inf)


def lie_near(places: Places, others: Places, reach_mm: float) -> Tensor:
    near = torch.zeros_like(places.tile, dtype=torch.bool)
    for first in range(0, len(others), 256):
        near |= distances(places, others[first : first + 256]).amin(1) < reach_mm
    return near


def normal_places(examples: Examples, tiles: Tensor, lesson: Lesson) -> Places:
    places = examples.candidates
    off_centre = (places.position - examples.size[0][places.tile] / 2).abs().amax(1)
    at_crop_edge = examples.crop[places.tile] & (off_centre > CROP_USED_MM + 2)
    at_bulk = examples.unlabelled[places.tile] & (places.diameter_mm > BULKY_FROM_MM)
    if lesson.wary:
        at_bulk = lie_near(places, places[at_bulk & (examples.strength > BULKY_FROM_HU)], BULKY_CLEARANCE_MM)
    return places[tiles[places.tile] & (examples.label == LABEL_NORMAL) & ~at_crop_edge & ~at_bulk]


def nodule_places(examples: Examples, tiles: Tensor, lesson: Lesson) -> tuple[Places, Tensor]:
    """Each nodule's centre and the candidates near it, with weights that share out the nodule's own."""
    nodules = examples.nodules[tiles[examples.nodules.tile]]
    places = nodules + examples.candidates[tiles[examples.candidates.tile] & (examples.label == LABEL_NODULE)]
    apart, owner = distances(places, nodules).min(1)
    weight = torch.exp(-((apart / (0.25 * nodules.diameter_mm[owner] + 0.5)) ** 2))
    places.diameter_mm = nodules.diameter_mm[owner]
    weight /= torch.zeros_like(nodules.diameter_mm).index_add(0, owner, weight)[owner]
    return places, weight * torch.where(places.diameter_mm >= LARGE_FROM_MM, lesson.large_weight, 1)


class Sampler:
    def __init__(self, examples: Examples, tiles: Tensor, lesson: Lesson) -> None:
        """`tiles` says for each tile whether it may be learnt from."""
        self.examples, self.lesson = examples, lesson
        self.nodules = examples.nodules[tiles[examples.nodules.tile]]
        self.positives, self.positive_weight = nodule_places(examples, tiles, lesson)
        self.negatives = normal_places(examples, tiles, lesson)
        self.unlabelled = examples.unlabelled[self.negatives.tile]
        self.trusted = torch.ones_like(self.unlabelled)
        self.negative_weight = (~self.unlabelled).float()

    def mine(self, probability: Tensor) -> None:
        """Weighs the negatives by the network's present opinion: half of a batch is the hardest, half broader."""
        suspects = self.negatives[self.unlabelled & (probability > self.lesson.suspect_probability)]
        clear = ~lie_near(self.negatives, suspects, self.lesson.suspect_clearance_mm)
        self.trusted = self.trusted & clear if self.lesson.wary else clear
        probability = probability * self.trusted
        broad = probability ** (1 / 3)
        self.negative_weight.copy_(probability / probability.sum() + broad / broad.sum())

    def draw(self, places: Places, weight: Tensor, count: int) -> Places:
        totals = weight.cumsum(0)
        index = torch.searchsorted(totals, torch.rand(count, device=weight.device) * totals[-1])
        drawn = places[index.clamp(max=len(places) - 1)]
        drawn.position = drawn.position + 0.6 * torch.randn_like(drawn.position) * chance(drawn.tile, 0.7, 1)
        return drawn

    def batch(self, side: int, positives: int, negatives: int) -> tuple[list[Tensor], Tensor]:
        """The patches of each level, and their labels."""
        grafts = round(positives * GRAFTED_SHARE)
        donors = self.nodules[torch.randint(len(self.nodules), (grafts,), device=self.nodules.tile.device)]
        # A graft lands beside the vessel or the wall that made a candidate.
        hosts = self.draw(self.negatives, self.negative_weight, grafts)
        away = torch.nn.functional.normalize(torch.randn_like(hosts.position), dim=1)
        hosts.position = hosts.position + away * (donors.diameter_mm[:, None] / 2 + 2)

        places = donors + self.draw(self.positives, self.positive_weight, positives - grafts)
        places = places + self.draw(self.negatives, self.negative_weight, negatives) + hosts
        positive = torch.arange(len(places), device=away.device) < positives
        levels = cut_warped(self.examples, places, positive, side, self.lesson.magnified_share)
        count = positives + negatives
        grafted = graft([each[:grafts] for each in levels], donors.diameter_mm / 2, [each[count:] for each in levels])
        levels = [torch.cat([first, rest[grafts:count]]) for first, rest in zip(grafted, levels, strict=True)]
        return rescan(levels), positive[:count].float()
