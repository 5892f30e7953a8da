"""The methods that can be trained, by name: `histograms:width=96`."""

from importlib import import_module
from typing import TYPE_CHECKING

from steadywhite.errors import unknown_name
from steadywhite.estimators.registry import canonical_name, parse_parameters

if TYPE_CHECKING:
    from steadywhite.training.objective import Recipe

# Each recipe's home, as `module:Class` in this package.
RECIPES = {
    "auto": "auto.recipe:AutoRecipe",
    "histograms": "histograms.recipe:HistogramsRecipe",
    "fc4": "fc4.recipe:FC4Recipe",
    "siie": "siie.recipe:SIIERecipe",
    "quasi-unsupervised": "quasi_unsupervised.recipe:QuasiUnsupervisedRecipe",
    "ffcc": "ffcc.recipe:FFCCRecipe",
    "stages": "geometry.selectors:StagesRecipe",
    "natural-statistics": "geometry.selectors:NaturalStatisticsRecipe",
    "indoor-outdoor": "geometry.classifier:NetworkRecipe",
    "stage-network": "geometry.classifier:NetworkRecipe",
    "stage-sift": "geometry.bag_of_words:SiftRecipe",
    "light-map": "geometry.light_map:LightMapRecipe",
}


def make_recipe(method: str) -> "Recipe":
    name = canonical_name(method.partition(":")[0])
    if name not in RECIPES:
        raise unknown_name("learned method", name, RECIPES)
    module, _, class_name = RECIPES[name].partition(":")
    recipe_class = getattr(import_module(f"{__package__}.{module}"), class_name)
    recipe: Recipe = recipe_class(**parse_parameters(recipe_class, method))
    return recipe
