"""How nodes are sorted and what they declare. Free of heavy imports, so that the window can use it."""

from enum import StrEnum


class Tab(StrEnum):
    SAMPLE = "Sample"
    EXPLORE = "Explore"
    MODIFY = "Modify"
    MODEL = "Model"
    ASSESS = "Assess"


class Capability(StrEnum):
    LEARNS = "learns"
    """Its output depends on which rows are for training, so a later Partition refits it."""
    SUPERVISED = "supervised"
    """It learns from the target."""
    PREDICTS = "predicts"
    """Its output carries a model."""
    NEEDS_MODELS = "needs_models"
    """Its inputs, or at least the first, must carry models."""
    SCORES_ROWS = "scores_rows"
    """Its steps apply to each new row on its own."""
    EXPORTS_SQL = "exports_sql"
    THINS_TRAINING = "thins_training"
    """It drops training rows only, and leaves held-out rows as they are."""
    STARTS_PATH = "starts_path"
    """It makes a new raw table with new row ids, where replays and scoring start."""
