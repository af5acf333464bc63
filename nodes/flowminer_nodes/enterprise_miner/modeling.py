"""The Model and Assess tabs' nodes."""

import math
import re

from flowminer.core.errors import listed
from flowminer.core.imported import Fidelity
from flowminer.core.variables import Level, Role, with_role
from flowminer_nodes.enterprise_miner.draft import Draft, Near

_TRAINING = "It is trained by another method from other starting weights, and keeps its best pass on held-out rows."
_CLASS_CRITERIA = {"PROBCHISQ": "chi_square", "CHISQUARE": "chi_square", "ENTROPY": "entropy", "GINI": "gini"}
_STATISTICS = {
    "MISC": "misclassification",
    "ASE": "ase",
    "MSE": Near("ase", "it divides by the rows, not the degrees of freedom"),
    "RASE": "ase",
    "AUR": "roc_index",
    "GINI": "gini",
    "KS": "ks",
    "APROF": "auto",
    "ALOSS": "auto",
}
_AIMS = {"KS|KOLMOGOROV": "youden", "MISC": "misclassification", "PROFIT": "profit"}


def tree(draft: Draft) -> None:
    draft.settings["preset"] = "enterprise_miner"
    draft.approximate("Cuts of continuous inputs are adjusted for chance by another rule, so splits may differ.")
    draft.copy(max_depth="Maxdepth", max_branches="Maxbranch", min_leaf="LeafSize", significance="SigLevel")
    if draft.number("Splitsize"):
        draft.copy(min_split="Splitsize")
    _tree_criterion(draft)
    sized = Near("none", "growth stops at that many leaves, instead of pruning back to them")
    draft.choose("Subtree", "pruning", {"ASSESSMENT": "reduced_error", "LARGEST": "none", "N": sized})
    if draft.word("Subtree") == "N":
        draft.copy(max_leaves="NSubtree")
    draft.settle("NSubtree")
    target = draft.upstream.target
    by_errors = "misclassification"
    by_profit = Near(by_errors, "the tree is not pruned by profit") if target and target.profit else by_errors
    draft.choose("AssessMeasure", "prune_by", {"ASE": "ase", "MISC": by_errors, "PROFIT/LOSS": by_profit})
    if draft.is_on("CV"):
        draft.carry("CV", "pruning", Near("cost_complexity", "validation rows, if there are any, replace the folds"))


def _tree_criterion(draft: Draft) -> None:
    """A diagram has a criterion for each level of target, and only one applies."""
    target, is_class = draft.upstream.target, draft.upstream.has_class_target
    if is_class is None:
        # Left unset, the preset picks the criterion that suits whatever the target turns out to be.
        if not (draft.is_changed("NominalCriterion") or draft.is_changed("IntervalCriterion")):
            return
        is_class = draft.is_changed("NominalCriterion")
    if is_class:
        name = "OrdinalCriterion" if target and target.level == Level.ORDINAL else "NominalCriterion"
        draft.choose(name, "criterion", _CLASS_CRITERIA | {"IGR": "gain_ratio"})
    else:
        name = "IntervalCriterion"
        draft.choose(name, "criterion", {"PROBF": "f_test", "FTEST": "f_test", "VARIANCE": "variance"})
    draft.settle(*(other for other in ("NominalCriterion", "OrdinalCriterion", "IntervalCriterion") if other != name))


def regression(draft: Draft) -> None:
    is_hp = "SELECTMETHOD" in draft.original.properties
    method, criterion = ("SelectMethod", "SelectCriterion") if is_hp else ("ModelSelection", "SelectionCriterion")
    draft.choose(method, "selection", {name.upper(): name for name in ("none", "forward", "backward", "stepwise")})
    draft.copy(entry="SlEntry", stay="SlStay")
    draft.settle("SelectionDefault", "SelectUseDefault", outcome="lets the entry and stay levels count")
    if draft.settings.get("selection", "none") != "none":
        steps = {"NONE": "last", "DEFAULT": "last", "SL": "last", "AIC": "aic", "SBC": "sbc"}
        held_out = Near("aic", "AIC stands in for the error on validation rows")
        draft.choose(criterion, "choose", steps | dict.fromkeys(("VERROR", "VMISC", "VDECDATA", "XERROR"), held_out))
    else:
        draft.settle(criterion)
    if draft.is_on("Polynomial"):
        draft.settle("Polynomial", outcome="adds powers")
        draft.carry("PolynomialDegree", "degree", Near(draft.number("PolynomialDegree"), "only powers are added"))
        draft.carry("Polynomial", "interactions", Near(True, "products are of two interval inputs"))
    draft.settle("PolynomialDegree")
    if draft.is_on("TwoFactor"):
        draft.differs("TwoFactor", "interactions of class inputs are not added", Fidelity.UNSUPPORTED)
    draft.choose("InputCoding", "coding", {"DEVIATION": "deviation", "GLM": "reference"})
    if is_hp:
        draft.settings["coding"] = "reference"
    if draft.upstream.has_class_target is False:
        draft.settle("Error", "LinkFunction", outcome="follows from the interval target")
    draft.approximate("Any missing inputs that reach it are filled and flagged; Enterprise Miner left such rows out.")


def neural_net(draft: Draft) -> None:
    draft.approximate(_TRAINING)
    if draft.word("NetworkArchitecture") == "GLIM":
        draft.carry("NetworkArchitecture", "hidden", [])
        draft.settle("Hidden")
    else:
        draft.carry("Hidden", "hidden", [draft.number("Hidden")])
    draft.settings["activation"] = "tanh"
    draft.choose("HiddenActivation", "activation", {"TANH": "tanh", "TAN": "tanh", "LOGISTIC": "logistic"})
    decay = draft.number("WeightDecay")
    draft.carry("WeightDecay", "weight_decay", Near(decay, "the penalty is on another scale") if decay else decay)
    draft.copy(seed="InitialSeed")
    if draft.word("TrainingTechnique") == "BPROP":
        draft.carry("TrainingTechnique", "optimizer", "backpropagation")
        draft.copy(learning_rate="Learn", momentum="Momentum", max_iterations="Maxiter")
    _iterations(draft)


def hp_neural_net(draft: Draft) -> None:
    draft.approximate(_TRAINING)
    draft.settings["activation"] = "tanh"
    units, architecture = int(draft.number("Hidden") or 3), draft.word("Architecture")
    shapes = {"LAYER1": [units], "LAYER2": [math.ceil(units / 2), max(units // 2, 1)], "LOGISTIC": []}
    hidden = shapes.get(architecture.removesuffix("SKIP"), [units])
    draft.carry("Hidden", "hidden", hidden)
    if architecture in shapes:
        draft.settle("Architecture", outcome=f"becomes hidden = {hidden}")
    _iterations(draft)


def auto_neural(draft: Draft) -> None:
    draft.approximate("It tries a few sizes of one tanh layer, instead of adding units of several kinds.")
    draft.settings["activation"] = "tanh"


def _iterations(draft: Draft) -> None:
    if draft.is_changed("Maxiter") and "max_iterations" not in draft.settings:
        draft.differs("Maxiter", "a pass here does less than an iteration there, so training runs until it stalls")


def boosting(draft: Draft) -> None:
    draft.approximate("Every tree sees all training rows, and its size is limited by leaves instead of depth.")
    draft.settings.update(input_share=1, ridge=0)
    draft.copy(rounds="Iterations", learning_rate="Shrinkage", seed="Seed")
    draft.carry("MaxDepth", "leaves", _leaves(draft, draft.number("MaxBranch") or 2, 4096))
    draft.settle("MaxBranch", outcome="counts toward the leaves")
    if rows := draft.upstream.training_rows:
        draft.carry(
            "LeafFraction", "min_leaf", max(round(rows * min(abs(draft.percent("LeafFraction")), 100) / 100), 1)
        )
    draft.choose("SubSeries", "stop_early", {"BEST": True, "LONGEST": False})


def forest(draft: Draft) -> None:
    draft.approximate("The trees are grown by LightGBM, on other samples and with no test of significance.")
    draft.settings["stop_early"] = False
    draft.copy(trees="MaxTrees", min_leaf="LeafSize", seed="Seed")
    draft.carry("MaxDepth", "leaves", _leaves(draft, 2, 1024))
    inputs = [v for v in with_role(draft.upstream.variables, Role.INPUT) if not v.provisional]
    if draft.upstream.is_complete and inputs:
        tried = draft.number("Vars_To_Try") or math.sqrt(len(inputs))
        draft.carry("Vars_To_Try", "input_share", round(min(tried / len(inputs), 1), 4))


def _leaves(draft: Draft, branches: float, most: int) -> int:
    return int(min(min(abs(branches), most) ** max(0, min(draft.number("MaxDepth") or 1, 20)), most))


def neighbors(draft: Draft) -> None:
    draft.approximate("Inputs are standardized instead of weighted by their correlation with the target.")
    draft.settings["smoothing"] = False
    draft.copy(neighbors="NumberOfNeighbors")
    draft.settle("Method", "Buckets", outcome="changes only how neighbors are looked up")


def svm(draft: Draft) -> None:
    draft.approximate("Inputs are scaled, and probabilities derived, in another way.")
    solver = "ActiveSet" if draft.word("Method") == "ACTIVESET" else "InteriorPoint"
    draft.settle("Method", outcome="decides which kernel settings count")
    kernels = {"LINEAR": "linear", "POLYNOM": "polynomial", "RBF": "radial", "SIGMOID": "sigmoid"}
    draft.choose(f"{solver}Kernel", "kernel", kernels | {"POLYNOMIAL": "polynomial"})
    draft.copy(cost="Penalty")
    kernel = draft.settings.get("kernel")
    if kernel == "polynomial":
        draft.copy(degree=f"{solver}Degree")
    elif kernel == "sigmoid":
        draft.copy(gamma="SigmoidParameter1", offset="SigmoidParameter2")
    elif kernel == "radial" and draft.is_changed("RBFParameter"):
        draft.differs("RBFParameter", "the inputs have another scale, so gamma follows from their variance")


def ensemble(draft: Draft) -> None:
    name, other = ("Predicted", "Posterior") if draft.upstream.has_class_target is False else ("Posterior", "Predicted")
    by_votes = Near("vote", "the probability is the share of the votes")
    vote = "vote" if draft.word("VotingPosterior") == "PROPORTION" else by_votes
    draft.choose(name, "method", {"AVERAGE": "average", "VOTING": vote})
    draft.settle(other)
    draft.settle("VotingPosterior", outcome="is how votes are counted")


def choose_variables(draft: Draft) -> None:
    """For every model: the Use column, and one target where there are several."""
    edits = draft.original.edits.by_name
    unused = {name.casefold() for name in edits if edits[name].get("USE", "").upper() in ("N", "NO")}
    targets = [v.name for v in with_role(draft.upstream.variables, Role.TARGET) if v.name.casefold() not in unused]
    compared = {node.properties.get("TARGETNAME", "").casefold() for node in draft.followers}
    targets.sort(key=lambda name: name.casefold() not in compared)
    if targets[1:]:
        draft.approximate(f"A model has one target, so it predicts '{targets[0]}' and not {listed(targets[1:])}.")
    draft.leave_out(targets[1:], restore=False)


def comparison(draft: Draft) -> None:
    name = next(filter(draft.is_changed, ("SelectionCriteria", "HPCriteria")), "SelectionCriteria")
    target, is_class = draft.upstream.target, draft.upstream.has_class_target
    if draft.is_changed(name) and (statistic := _statistic(draft.word(name))):
        draft.carry(name, "statistic", statistic)
    elif target and target.profit:
        draft.settings["statistic"] = "profit"
    elif is_class is not None:
        draft.settings["statistic"] = "misclassification" if is_class else "ase"
    elif _statistic(draft.word("StatisticUsed")) == "misclassification":
        draft.settings["statistic"] = "misclassification"
    else:
        draft.approximate("The target's level is not known, so the squared error picks the champion.")
    if draft.is_changed(name) and draft.word("SelectionTable") != "VALIDATE" and draft.upstream.is_partitioned:
        draft.differs("SelectionTable", "the champion is always chosen on the validation rows")
    draft.settle("SelectionTable")


def _statistic(code: str) -> object:
    """The code may carry a V or T for its partition, as in _VMISC_."""
    word = code.strip("_")
    return _STATISTICS.get(word) or _STATISTICS.get(re.sub("^[VT]", "", word))


def cutoff(draft: Draft) -> None:
    method = draft.word("CutOff")
    if aim := next((aim for pattern, aim in _AIMS.items() if re.search(pattern, method)), None):
        draft.carry("CutOff", "aim", Near(aim, "every cutoff is tried, on validation rows if there are any"))
    else:
        draft.copy(cutoff="User_Input")
