"""Trains the lung networks on the tiles that `cadnode train` has exported. That command runs it."""

import argparse
from dataclasses import replace
from pathlib import Path

import examples
import torch
from fitting import Recipe, fit
from networks import JUDGE, SCREEN
from safetensors.torch import save_file

RECIPES = {"screen": Recipe(SCREEN), "judge": Recipe(JUDGE)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, help="the folder of tiles")
    parser.add_argument("out", type=Path, help="the folder for the networks")
    parser.add_argument("--steps", type=int, default=Recipe.steps, help="batches per network (%(default)s)")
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
        tensors = {}
        for name, recipe in RECIPES.items():
            tensors |= fit(tiles, tiles.fold != fold, replace(recipe, steps=arguments.steps)).tensors(name)
        save_file(tensors, path, {"corpus": tiles.corpus})


main()
