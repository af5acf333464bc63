"""The network's settings."""

from typing import Annotated, Literal

from pydantic import Field

from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer_nodes.model.neural_net.training import Optimizer


class NetSettings(NodeSettings):
    hidden: list[Annotated[int, Field(ge=1, le=2048)]] | None = setting(
        None, "The units in each hidden layer. Unset, the net tries a few sizes.", max_length=12
    )
    activation: Literal["relu", "tanh", "logistic"] = setting(
        "relu", "The hidden units' function; logistic is the sigmoid."
    )
    optimizer: Optimizer = setting("adam", "Adam adapts each weight's step; backpropagation is the textbook rule.")
    learning_rate: float | None = setting(
        None, "The step size. Unset, it is 0.01 for Adam and 0.3 for backpropagation.", advanced=True, gt=0, le=10
    )
    momentum: float = setting(
        0.5,
        "The share of the last step that is repeated.",
        shown_when={"optimizer": ["backpropagation"]},
        ge=0,
        lt=1,
    )
    weight_decay: float | None = setting(
        None, "The penalty on squared weights. Unset, it follows from the data.", advanced=True, ge=0, le=10
    )
    max_iterations: int | None = setting(
        None,
        "The most passes over the rows; on a large table, lots of 100 batches.",
        advanced=True,
        ge=1,
        le=100_000,
    )
    early_stopping: bool = setting(True, "Stop when held-out rows no longer improve.", advanced=True)
    seed: int = seed_setting()
