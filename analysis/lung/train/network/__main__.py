"""Trains the lung networks on the tiles that `cadnode train` has exported. That command runs it."""

import argparse
from pathlib import Path

import examples
import torch
from fitting import fit
from networks import JUDGE, SCREEN
from safetensors.torch import save_file
from sampling import SMALL_ONLY, WITH_MASSES

NETWORKS = {"screen": (SCREEN, WITH_MASSES), "small": (JUDGE, SMALL_ONLY), "large": (JUDGE, WITH_MASSES)}
STEPS = 4000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, help="the folder of tiles")
    parser.add_argument("out", type=Path, help="the folder for the networks")
    parser.add_argument("--steps", type=int, default=STEPS, help="batches per network (%(default)s)")
    arguments = parser.parse_args()

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    tiles = examples.load(arguments.examples, device)
    arguments.out.mkdir(exist_ok=True)
    folds = int(tiles.fold.max()) + 1
    # The file for all folds comes last, so it shows that the run is complete.
    for fold in range(folds + 1):
        path = arguments.out / (f"without-{fold}.safetensors" if fold < folds else "all.safetensors")
        print(f"Training {path} on {device.type}", flush=True)
        torch.manual_seed(fold)
        tensors: dict[str, torch.Tensor] = {}
        for name, (layout, lesson) in NETWORKS.items():
            tensors |= fit(tiles, tiles.fold != fold, layout, lesson, arguments.steps).tensors(name)
        save_file(tensors, path, {"corpus": tiles.corpus})


main()
