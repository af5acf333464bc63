"""The mapping table: each of Enterprise Miner's components, and the node that it becomes.

To add one, add a line here with its default properties and a function that fills in the `Draft`.
A component that is not listed becomes a placeholder.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from flowminer.core.node import Node
from flowminer_nodes.assess.assessment.node import Assessment
from flowminer_nodes.assess.cutoff import Cutoff
from flowminer_nodes.assess.score import Score
from flowminer_nodes.enterprise_miner import defaults, modeling, modifying, outliers, preparing, sources, variables
from flowminer_nodes.enterprise_miner.draft import Draft
from flowminer_nodes.explore.cluster.node import Cluster
from flowminer_nodes.explore.explore.node import Explore
from flowminer_nodes.explore.plot.node import Plot
from flowminer_nodes.explore.variable_selection import VariableSelection
from flowminer_nodes.model.boosting import Boosting
from flowminer_nodes.model.ensemble import Ensemble
from flowminer_nodes.model.forest import Forest
from flowminer_nodes.model.nearest_neighbors import NearestNeighbors
from flowminer_nodes.model.neural_net.node import NeuralNet
from flowminer_nodes.model.regression.node import Regression
from flowminer_nodes.model.svm.node import Svm
from flowminer_nodes.model.tree.node import Tree
from flowminer_nodes.modify.binning.node import Binning
from flowminer_nodes.modify.control_point import ControlPoint
from flowminer_nodes.modify.impute import Impute
from flowminer_nodes.modify.metadata import Metadata
from flowminer_nodes.modify.principal_components import PrincipalComponents
from flowminer_nodes.modify.replace import Replace
from flowminer_nodes.modify.transform import Transform
from flowminer_nodes.sample.append import Append
from flowminer_nodes.sample.data_source import DataSource
from flowminer_nodes.sample.filter import Filter
from flowminer_nodes.sample.merge import Merge
from flowminer_nodes.sample.partition import Partition
from flowminer_nodes.sample.sample import Sample


class Component(NamedTuple):
    names: str
    """A pattern for its COMPONENT attribute, in any letter case. A twin that is not listed shares its line."""
    node: type[Node]
    defaults: str = ""
    translate: Callable[[Draft], None] = lambda draft: None


COMPONENTS = (
    Component("DataSource|InputData|FileImport", DataSource, defaults.SOURCE, sources.source),
    Component("(Data)?Partition", Partition, defaults.PARTITION, preparing.partition),
    Component("HPPart(ition)?", Partition, defaults.HP_PARTITION, preparing.hp_partition),
    Component("Sample", Sample, defaults.SAMPLE, preparing.sample),
    Component("Filter", Filter, defaults.FILTER, outliers.filter_rows),
    Component("Merge", Merge, defaults.MERGE, preparing.merge),
    Component("Append", Append),
    Component("(Stat)?Explore|MultiPlot|DMDB", Explore, defaults.EXPLORE, preparing.explore),
    Component("GraphExplore?", Plot, "", preparing.plot),
    Component("(Segment)?Profile", Explore, defaults.PROFILE, preparing.segment_profile),
    Component("Var(iable)?Sel(ect(ion)?)?", VariableSelection, defaults.SELECTION, preparing.variable_selection),
    Component("Clus(ter)?", Cluster, defaults.CLUSTER, preparing.cluster),
    Component("Transform", Transform, defaults.TRANSFORM, modifying.transform),
    Component("Impute", Impute, defaults.IMPUTE, modifying.impute),
    Component("Replace(ment)?", Replace, defaults.REPLACE, outliers.replacement),
    Component("(Interactive)?Binning", Binning, defaults.BINNING, modifying.binning),
    Component("IGN", Binning, defaults.GROUPING, modifying.grouping),
    Component("Prin(cipal)?Comp(onents)?|PCA?", PrincipalComponents, defaults.PRINCOMP, modifying.principal_components),
    Component("Metadata|Drop", Metadata, defaults.METADATA, variables.metadata),
    Component("Decisions?", Metadata, "", variables.decisions),
    Component("ControlPoint", ControlPoint),
    Component("(Decision)?Tree", Tree, defaults.TREE, modeling.tree),
    Component("HP(Tree|Split)", Tree, defaults.HP_TREE, modeling.tree),
    Component("Reg(ression)?", Regression, defaults.REGRESSION, modeling.regression),
    Component("Neural(Network)?", NeuralNet, defaults.NEURAL_NET, modeling.neural_net),
    Component("HPNeural", NeuralNet, defaults.HP_NEURAL_NET, modeling.hp_neural_net),
    Component("AutoNeural", NeuralNet, defaults.AUTO_NEURAL, modeling.auto_neural),
    Component("Boost|GradientBoosting", Boosting, defaults.BOOSTING, modeling.boosting),
    Component("Forest", Forest, defaults.FOREST, modeling.forest),
    Component("MBR", NearestNeighbors, defaults.NEIGHBORS, modeling.neighbors),
    Component("SVM", Svm, defaults.SVM, modeling.svm),
    Component("Ensemble", Ensemble, defaults.ENSEMBLE, modeling.ensemble),
    Component("ModelCompar(e|ison)", Assessment, defaults.COMPARISON, modeling.comparison),
    Component("Cutoff", Cutoff, defaults.CUTOFF, modeling.cutoff),
    Component("Score", Score, defaults.SCORE),
)


def component_named(name: str) -> Component | None:
    plain = re.sub(r"[\W_]", "", name).upper().replace("HPDM", "HP")
    for candidate in (plain, plain.removeprefix("HP")):
        for component in COMPONENTS:
            if re.fullmatch(component.names, candidate, re.I):
                return component
    return None
