"""What the networks of one fit of Noda's method share."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from markersift.methods.auxiliary_history import History, ScaledSamples
from markersift.methods.seeds import draw_seed
from markersift.network.gates import AuxiliaryWeightGate
from markersift.network.losses import Loss
from markersift.network.model import Networks


@dataclass(frozen=True)
class AuxiliaryWeightSettings:
    """`AuxiliaryWeightSelector`'s parameters, with every automatic choice made."""

    hidden: tuple[int, ...]
    activation: str
    loss: Loss
    rounds: int
    steps: int
    learning_rate: float
    l1: float
    weight_l1: float
    update_rate: float
    batch_size: int
    batches_per_update: int
    invalidator: bool


@dataclass
class Setup:
    """One fit's state, and the means to start its networks.

    Attributes
    ----------
    sets : list of ScaledSamples
        The training set and any validation set, offset by the outputs of the last main network.
    n_outputs : int
    settings : AuxiliaryWeightSettings
    random : Generator
    history : History
    """

    sets: list[ScaledSamples]
    n_outputs: int
    settings: AuxiliaryWeightSettings
    random: np.random.Generator
    history: History

    @property
    def n_samples(self) -> int:
        return self.sets[0].inputs.shape[0]

    @property
    def n_features(self) -> int:
        return self.sets[0].inputs.shape[1]

    @property
    def device(self) -> torch.device:
        return self.sets[0].inputs.device

    def new_network(self, n_inputs: int, hidden: tuple[int, ...], activation: str, first_gain: float) -> Networks:
        """One untrained network."""
        widths = (n_inputs, *hidden, self.n_outputs)
        return Networks.random(widths, activation, [draw_seed(self.random)], self.device, first_gain)

    def new_gate(self, columns: Tensor, quantile: float, spared: float = 0.0) -> AuxiliaryWeightGate:
        """A gate with a weight of 1 at each of some columns. The other columns count as weights of zero."""
        gate = AuxiliaryWeightGate(
            self.n_features,
            update_rate=self.settings.update_rate,
            batches_per_update=self.settings.batches_per_update,
            quantile=quantile,
            l1=self.settings.weight_l1,
            invalidator=self.settings.invalidator,
            random_state=draw_seed(self.random),
            spared=spared,
        ).to(self.device)
        gate.keep(columns)
        return gate

    def narrowed(self, columns: Tensor) -> list[ScaledSamples]:
        """Copies of the sets that have only some columns."""
        return [samples._replace(inputs=samples.inputs.index_select(1, columns)) for samples in self.sets]
