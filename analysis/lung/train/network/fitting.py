"""Trains one network."""

import math
from collections.abc import Callable

import torch
from examples import Examples, Places
from networks import Layout, Network
from patches import cut_plain
from sampling import Lesson, Sampler
from torch import Tensor
from torch.nn import functional

SCORING_BATCH = 1024

# The first round of mining scores every negative, and the later ones this share of them, the hardest.
RESCORED_SHARE = 0.25


POSITIVES, NEGATIVES = 64, 192  # In a batch.
RATE, WEIGHT_DECAY = 3e-3, 0.1
MINING_ROUNDS = 8


@torch.no_grad()
def score(network: Network, examples: Examples, places: Places) -> Tensor:
    network.eval()
    # Batches of one size keep cuDNN from tuning itself anew.
    index = torch.arange(math.ceil(len(places) / SCORING_BATCH) * SCORING_BATCH, device=places.tile.device) % len(
        places
    )
    parts = [network(cut_plain(examples, places[part], network.side)) for part in index.split(SCORING_BATCH)]
    network.train()
    return torch.cat(parts)[: len(places)]


def captured(step: Callable[[], None]) -> Callable[[], None]:
    """A step is hundreds of small kernels. As a CUDA graph it runs at the GPU's pace and not at Python's."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def fit(examples: Examples, tiles: Tensor, layout: Layout, lesson: Lesson, steps: int) -> Network:
    """Learns from the tiles that are marked in `tiles`."""
    on_gpu = tiles.is_cuda
    sampler = Sampler(examples, tiles, lesson)
    network = Network(layout).to(tiles.device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    rate = torch.zeros((), device=tiles.device)
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=on_gpu, capturable=on_gpu)

    def learn() -> None:
        levels, labels = sampler.batch(network.side, POSITIVES, NEGATIVES)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(network(levels), labels).backward()
        optimiser.step()

    step = captured(learn) if on_gpu else learn
    mining_steps = {steps * done // (MINING_ROUNDS + 1) for done in range(1, MINING_ROUNDS + 1)}
    probability = torch.ones_like(sampler.negative_weight)
    for done in range(steps):
        if done in mining_steps:
            pool = probability.topk(
                math.ceil(len(probability) * (RESCORED_SHARE if done > min(mining_steps) else 1))
            ).indices
            probability[pool] = score(network, examples, sampler.negatives[pool]).sigmoid()
            sampler.mine(probability)
        share = done / steps
        rate.fill_(RATE * min(1, share / 0.05) * (1 + math.cos(math.pi * share)) / 2)
        step()
    trained: Network = network.eval()
    return trained
