"""The results that belong to the user, under the names that a file gives them.

These names never change. When a class or an attribute is renamed, its line here follows, as in
`key="attribute"`. A new field needs a default that is true of the results already saved. Any other
record is a cache: it is stored under its class's own names, and made again if it no longer fits.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    class_name: str
    attributes: dict[str, str]


def _kind(class_name: str, keys: str, /, **renamed: str) -> Kind:
    return Kind(class_name, {key: key for key in keys.split()} | renamed)


SCHEMA = {
    "finding": _kind(
        "Finding", "rule message severity count file rows holes left_out grade wordings values"
    ),
    "samples": _kind(
        "Samples", "xyz values holes domains lengths imputed name columns unfoldings folds"
    ),
    "unfolding": _kind("Unfolding", "origin axes step heights"),
    # Block models
    "grid": _kind("Grid", "corner size counts rotation tilt pitch splits"),
    "targets": _kind("Targets", "xyz"),
    "block model": _kind(
        "BlockModel",
        "grid cells table divided boxes grade method offsets tally volumes assayed_only partial",
    ),
    "combined model": _kind(
        "Resource",
        "grid cells table divided boxes grades titles roles estimates proportions "
        "automatic_density class_rule test calculated formulas",
    ),
    "confidence test": _kind("ConfidenceTest", "life tolerance confidence"),
    # Reported tables
    "tonnage": _kind("Tonnage", "table curves axes note checks recoverable stated terms"),
    "recoverable": _kind("Recoverable", "table benches curves note"),
    "statistics": _kind("StatisticsResult", "table"),
    "declustering": _kind(
        "DeclusteringResult", "weights mean cell_size cell_height table sizes means"
    ),
    "validation": _kind("ValidationResult", "method held_out"),
    "held-out estimates": _kind("HeldOut", "table seconds"),
    "swaths": _kind("SwathsResult", "sums means"),
    "comparison": _kind("ComparisonResult", "rankings"),
    "tuning": _kind("TuningResult", "contenders"),
    "scored method": _kind("Contender", "training scores problem fold_scores shown"),
    "uncertainty": _kind("UncertaintyResult", "samples bands checks quantiles"),
    "error bands": _kind("Bands", "pooled own trust"),
    "quantile curves": _kind("QuantileCurves", "knots distances weights lowest"),
    "label validation": _kind("HeldOutLabels", "table"),
    # Versions and comparisons
    "version": _kind("Version", "model holes settings date"),
    "reported model": _kind(
        "ReportedModel",
        "name whole resource grade density length_unit grade_units mass_unit tonnage",
    ),
    # Blast holes
    "labels": _kind(
        "Labels",
        "model decoding profiles units probabilities uncertain cell_of depths given_depths "
        "cleaned_out unfamiliar corrected gp_units gp_probability gp_variance given_labels",
    ),
    "labelling rules": _kind("Decoding", "thinnest use_neighbours"),
    "profiles": _kind(
        "Profiles",
        "holes rigs collars directions offsets depths values rig_names rig_factors cell_length "
        "metre",
    ),
    "blast-hole model": _kind(
        "UnitModel",
        "recipe units examples classifier rig_names rig_factors metre contradictions",
        succession="stratigraphy",
    ),
    "training rules": _kind("Recipe", "approach channels keep_order"),
    "unit classifier": _kind(
        "UnitClassifier",
        "approach channels signature centre spread process calibration shares memory "
        "usual_variances skill signature_share forest",
    ),
    "bed forest": _kind("BedForest", "roots inputs cuts children votes calibration axes"),
    "signature": _kind("Signature", "means noise hole_weights step_weights"),
    "gaussian process": _kind("GaussianProcess", "hyperparameters centres weights explained"),
    "stratigraphy": _kind("Stratigraphy", "follows thickness layers contacts contact_units"),
}
