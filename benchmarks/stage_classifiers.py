"""Both stage classifiers in five folds, scored on real photos only.

    python benchmarks/stage_classifiers.py PHOTOS [network] [sift]

PHOTOS has a labels.csv. Its unlabelled photos give the textures of rendered scenes, and the codebook.
"""

import sys
import warnings

import torch

from steadywhite.datasets import open_dataset
from steadywhite.errors import Notice
from steadywhite.evaluation.geometry.precision import mean_precisions, precisions
from steadywhite.training.examples import Sources
from steadywhite.training.geometry.classifier import NetworkRecipe
from steadywhite.training.geometry.cross_validation import folds_of, network_answers, sift_scores
from steadywhite.training.geometry.objectives import Lessons, Origin
from steadywhite.training.geometry.photos import labelled_photos


def unseen(done, total):
    pass


def network(labelled, folds):
    torch.manual_seed(0)
    recipe = NetworkRecipe()
    model = recipe.network()
    lessons = Lessons(labelled, model, recipe.scenes(labelled), unseen)
    torch.manual_seed(0)
    answers = network_answers(model, lessons, folds)
    print(lessons.figures((lessons.origins == Origin.PHOTO).nonzero()[:, 0], *answers))
    return answers[0].numpy()


CLASSIFIERS = {"network": network, "sift": lambda labelled, folds: sift_scores(labelled, folds, unseen)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", Notice)
    photos, _ = labelled_photos(Sources([open_dataset(sys.argv[1])], share=0))
    for name in sys.argv[2:] or CLASSIFIERS:
        each = precisions(CLASSIFIERS[name](photos, folds_of(photos)), [one.stage for one in photos.labels])
        print(name, {stage: round(value, 3) for stage, value in (each | mean_precisions(each)).items()})
