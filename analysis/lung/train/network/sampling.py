"""Draws batches: every nodule equally often, and normal places by how much they fool the network."""

import torch
from examples import CROP, LABEL_NODULE, LABEL_NORMAL, UNLABELLED, Examples, Places
from patches import CROP_USED_MM, Variation, chance, cut_warped, graft, rescan
from torch import Tensor

# An unlabelled scan has nodules. What may be one is left out: large candidates, and all around a likely one.
UNLABELLED_MOST_MM, UNLABELLED_MOST_PROBABILITY, UNLABELLED_CLEARANCE_MM = 13.0, 0.8, 12.0


def normal_places(examples: Examples, tiles: Tensor) -> Places:
    places = examples.candidates
    kind, size = examples.kind[places.tile], examples.size[0][places.tile]
    at_crop_edge = (kind == CROP) & ((places.position - size / 2).abs().amax(1) > CROP_USED_MM + 2)
    maybe_tumour = (kind == UNLABELLED) & (places.diameter_mm > UNLABELLED_MOST_MM)
    return places[tiles[places.tile] & (examples.label == LABEL_NORMAL) & ~at_crop_edge & ~maybe_tumour]


def distances(one: Places, other: Places) -> Tensor:
    """Between all pairs; infinite across tiles."""
    apart = torch.cdist(one.position, other.position, compute_mode="donot_use_mm_for_euclid_dist")
    return apart.masked_fill(one.tile[:, None] != other.tile, torch.inf)


def nodule_places(examples: Examples, tiles: Tensor) -> tuple[Places, Tensor]:
    """Each nodule's centre and the candidates near it, with weights that add up to 1 for each nodule."""
    nodules = examples.nodules[tiles[examples.nodules.tile]]
    places = nodules + examples.candidates[tiles[examples.candidates.tile] & (examples.label == LABEL_NODULE)]
    apart, owner = distances(places, nodules).min(1)
    weight = torch.exp(-((apart / (0.25 * nodules.diameter_mm[owner] + 0.5)) ** 2))
    return places, weight / torch.zeros_like(nodules.diameter_mm).index_add(0, owner, weight)[owner]


class Sampler:
    def __init__(self, examples: Examples, tiles: Tensor, variation: Variation) -> None:
        """`tiles` says for each tile whether it may be learnt from."""
        self.examples, self.variation = examples, variation
        self.nodules = examples.nodules[tiles[examples.nodules.tile]]
        self.positives, self.positive_weight = nodule_places(examples, tiles)
        self.negatives = normal_places(examples, tiles)
        self.unlabelled = examples.kind[self.negatives.tile] == UNLABELLED
        self.negative_weight = (~self.unlabelled).float()

    def mine(self, probability: Tensor, focus: float) -> None:
        """Weighs the negatives by the network's present opinion of them. A high `focus` favours the hardest."""
        suspects = self.negatives[self.unlabelled & (probability > UNLABELLED_MOST_PROBABILITY)]
        clear = torch.ones_like(self.unlabelled)
        for first in range(0, len(suspects), 256):
            clear &= distances(self.negatives, suspects[first : first + 256]).amin(1) > UNLABELLED_CLEARANCE_MM
        hard, broad = probability**focus * clear, probability ** (focus / 3) * clear
        self.negative_weight.copy_(hard / hard.sum() + broad / broad.sum())

    def draw(self, places: Places, weight: Tensor, count: int) -> Places:
        totals = weight.cumsum(0)
        index = torch.searchsorted(totals, torch.rand(count, device=weight.device) * totals[-1])
        drawn = places[index.clamp(max=len(places) - 1)]
        drawn.position = drawn.position + 0.6 * torch.randn_like(drawn.position) * chance(drawn.tile, 0.7, 1)
        return drawn

    def batch(self, side: int, positives: int, negatives: int) -> tuple[list[Tensor], Tensor]:
        """The patches of each level, and their labels."""
        grafts = round(positives * self.variation.grafted_share)
        donors = self.nodules[torch.randint(len(self.nodules), (grafts,), device=self.unlabelled.device)]
        # A graft lands beside the vessel or the wall that made a candidate.
        hosts = self.draw(self.negatives, self.negative_weight, grafts)
        away = torch.nn.functional.normalize(torch.randn_like(hosts.position), dim=1)
        hosts.position = hosts.position + away * (donors.diameter_mm[:, None] / 2 + 2)

        places = donors + self.draw(self.positives, self.positive_weight, positives - grafts)
        places = places + self.draw(self.negatives, self.negative_weight, negatives) + hosts
        positive = torch.arange(len(places), device=away.device) < positives
        levels = cut_warped(self.examples, places, positive, side, self.variation)
        count = positives + negatives
        grafted = graft([each[:grafts] for each in levels], donors.diameter_mm / 2, [each[count:] for each in levels])
        levels = [torch.cat([first, rest[grafts:count]]) for first, rest in zip(grafted, levels, strict=True)]
        return rescan(levels, self.variation), positive[:count].float()
