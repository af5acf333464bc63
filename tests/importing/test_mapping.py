"""What each component, setting and link becomes."""

import random

import numpy as np
import pytest

from flowminer.engine.workflow_file import from_toml, to_toml
from flowminer_nodes.enterprise_miner.components import component_named
from flowminer_nodes.enterprise_miner.defaults import defaults_of
from tests.importing.diagrams import ROLES, imported, node, rows, source, table_file, tag
from tests.support import message_codes, mixed_table, run

MAPPINGS = [
    ("Partition", {}, "partition", {"train": 40, "validate": 30, "test": 30, "stratify": True}),
    ("Partition", {"TrainPct": 2, "ValidatePct": 1, "TestPct": 1}, "partition", {"train": 50, "test": 25}),
    ("HPDMPartition", {}, "partition", {"train": 70, "validate": 30, "test": 0}),
    ("Sample", {"SizeType": "NOBS", "SizeObs": "50", "Method": "RANDOM"}, "sample", {"rows": 50, "method": "random"}),
    (
        "Sample",
        {"StratifyCriterion": "LEVELBASED", "LevelSampleProportion": 20},
        "sample",
        {"method": "balance", "event_percent": 20, "correct_probabilities": False},
    ),
    ("Filter", {}, "filter", {"outliers": "deviations", "cutoff": 3, "rare_percent": 1}),
    ("Replace", {}, "replace", {"outliers": "deviations", "cutoff": 3, "outliers_become": "limit"}),
    (
        "Replace",
        {"CalcMethod": "MADS", "ReplaceMethod": "MISSING"},
        "replace",
        {"cutoff": 9, "outliers_become": "missing"},
    ),
    ("StatExplore", {"Spearman": "Y"}, "explore", {"correlation": "spearman"}),
    ("MultiPlot", {}, "explore", {}),
    ("HPDMExplore", {}, "explore", {}),
    ("GraphExplore", {}, "plot", {}),
    ("VariableSelection", {}, "variable_selection", {"criterion": "r_square", "threshold": 0.005, "max_levels": 100}),
    ("HPDMVariableSelection", {}, "variable_selection", {}),
    ("Cluster", {"NumberClusterMethod": "USER", "MaxC": "5.0"}, "cluster", {"clusters": 5, "segment_role": "rejected"}),
    ("Transform", {"DefaultMethod": "LOG"}, "transform", {"method": "log"}),
    ("HPDMTransform", {"DefaultMethod": "BUCKET", "NumberofBins": 8}, "binning", {"method": "equal_width", "bins": 8}),
    ("Transform", {"DefaultClassMethod": "GROUP"}, "replace", {"rare_percent": 10}),
    ("Impute", {"MethodInterval": "MEDIAN"}, "impute", {"interval_method": "median", "class_method": "mode"}),
    ("Binning", {"NumBins": 10}, "binning", {"bins": 10, "method": "quantile"}),
    ("IGN", {}, "binning", {"output": "weight_of_evidence", "bins": 5, "min_information_value": 0.1}),
    ("PrinComp", {"EigenSource": "COV"}, "principal_components", {"variance_percent": 99, "matrix": "covariance"}),
    ("Drop", {}, "metadata", {}),
    ("ControlPoint", {}, "control_point", {}),
    (
        "DecisionTree",
        {"NominalCriterion": "GINI", "Maxbranch": 3, "Subtree": "LARGEST", "LeafSize": 8},
        "tree",
        {"preset": "enterprise_miner", "criterion": "gini", "max_branches": 3, "pruning": "none", "min_leaf": 8},
    ),
    ("HPDMTree", {}, "tree", {"criterion": "entropy", "max_depth": 10}),
    (
        "Regression",
        {"ModelSelection": "FORWARD", "SlEntry": "1.0", "Polynomial": "Y", "InputCoding": "GLM"},
        "regression",
        {"selection": "forward", "entry": 1, "degree": 2, "coding": "reference"},
    ),
    ("HPDMReg", {"SelectMethod": "STEPWISE", "SelectCriterion": "SBC"}, "regression", {"choose": "sbc"}),
    ("NeuralNetwork", {}, "neural_net", {"hidden": [3], "activation": "tanh"}),
    ("NeuralNetwork", {"NetworkArchitecture": "GLIM"}, "neural_net", {"hidden": []}),
    ("HPDMNeural", {"HIDDEN": 6, "ARCHITECTURE": "LAYER2"}, "neural_net", {"hidden": [3, 3]}),
    ("Boost", {"LeafFraction": 0.05}, "boosting", {"min_leaf": 15, "rounds": 50, "leaves": 4, "learning_rate": 0.1}),
    ("HPDMForest", {"MAXTREES": 10, "VARS_TO_TRY": 3}, "forest", {"trees": 10, "input_share": 0.75}),
    ("MBR", {}, "nearest_neighbors", {"neighbors": 16}),
    ("HPDMSVM", {}, "svm", {"kernel": "linear", "cost": 1}),
    ("HPDMSVM", {"method": "ACTIVESET"}, "svm", {"kernel": "polynomial", "degree": 2}),
]


def inputs_of(outcome):
    return {variable.name for variable in outcome.dataset.inputs()}


@pytest.mark.parametrize(("component", "properties", "node_type", "settings"), MAPPINGS)
def test_a_component_runs_with_the_diagrams_settings(component, properties, node_type, settings, tmp_path):
    flow, summary = imported(tmp_path, [source(), node("It", component, **properties)], "Ids It")
    assert flow.nodes["It"].type == node_type
    assert {name: flow.nodes["It"].settings[name] for name in settings} == settings
    assert "unsupported:" not in summary
    assert all(f"{name} = " in summary for name in properties)
    run(flow)


def test_odd_values_never_give_an_invalid_workflow(tmp_path):
    rng, values = random.Random(1), ["", ".", "NaN", "-1", "0", "2.5", "1E300", "Y", "N", "USER", "LOG", "MANUAL", '"']
    attributes = ["ROLE", "LEVEL", "USE", "METHOD", "DROP", "ORDER", "LOWERLIMIT", "UPPERLIMIT"]
    for bound in (True, False) * 3:
        nodes = [source()]
        for index, (component, *_) in enumerate(MAPPINGS):
            names = defaults_of(component_named(component).defaults)
            properties = {name: rng.choice(values) for name in names if rng.random() < 0.4 and "/" not in name}
            edits = {name: {rng.choice(attributes): rng.choice(values)} for name in ("AGE", "region", "buy", "x")}
            nodes.append(node(f"N{index}", component, edits=edits, **properties))
        flow, _ = imported(tmp_path, nodes, *(f"Ids N{index}" for index in range(len(MAPPINGS))), bound=bound)
        from_toml(to_toml(flow.set("Ids", path=table_file(tmp_path)), tmp_path), tmp_path).check_runnable()


def test_no_changed_setting_is_dropped_in_silence(tmp_path):
    tree = node("Tree", "DecisionTree", Nsurrs=4, Maxdepth=99, Novel="Z", edits={"age": {"ODD": "7"}})
    flow, summary = imported(tmp_path, [source(), tree, node("Net", "NeuralNetwork")], "Ids Tree Net")
    for text in (
        "Nsurrs = 4 is not",
        "Maxdepth = 99 is out of range",
        "Novel = Z",
        "ODD = 7 for 'age'",
        "later models",
    ):
        assert any(text in line for line in summary.splitlines() if line.startswith("    unsupported:")), text
    assert "max_depth" not in flow.nodes["Tree"].settings


def test_sas_code_is_kept_and_holds_up_what_follows_until_it_is_bypassed(tmp_path):
    code = 'data &em_export_train; x = "a<b" &not; run;'
    nodes = [
        source(),
        node("Code", "SASCode", files={"USERTRAINCODE": code, "EMNOTES": "Mine."}),
        node("Reg", "Regression"),
    ]
    flow, summary = imported(tmp_path, nodes, "Ids Code Reg")
    assert "Code (unsupported)" in summary
    assert code in flow.nodes["Code"].settings["text"]
    assert [note.text for note in flow.notes] == ["Code: Mine."]
    outcome = flow.run(cache=False)
    assert [outcome[name].status for name in flow.nodes] == ["ran", "failed", "skipped"]
    assert message_codes(run(flow.set("Code", bypass=True))["Code"]) == {"bypassed"}


def test_code_inside_a_transform_gets_a_placeholder_too(tmp_path):
    nodes = [source(), node("Trans", "Transform", files={"EDITORCODE": "a = 1;"}), node("Reg", "Regression")]
    flow, _ = imported(tmp_path, nodes, "Ids Trans Reg")
    assert flow.nodes[flow.nodes["Reg"].inputs[0]].type == "placeholder"


@pytest.mark.parametrize("bound", [True, False])
def test_use_holds_for_its_node_alone(bound, tmp_path):
    nodes = [
        source(),
        node("Impt", "Impute", edits={"AGE": {"USE": "N"}}),
        node("Reg", "Regression", edits={"INCOME": {"USE": "N"}, "spend": {"USE": "Y"}, "buy": {"USE": "Y"}}),
        node("Tree", "DecisionTree"),
    ]
    flow, _ = imported(tmp_path, nodes, "Ids Impt Reg", "Impt Tree", bound=bound)
    outcome = run(flow.set("Ids", path=table_file(tmp_path)))
    assert inputs_of(outcome["Tree"]) == {"age", "income", "IMP_region", "member"}
    assert inputs_of(outcome["Reg"]) == {"age", "spend", "IMP_region", "member"}


def test_variables_keep_methods_of_their_own(tmp_path):
    frame = mixed_table().assign(a=np.arange(300.0), b=np.arange(300.0) % 50, sparse=[*range(100), *[None] * 200])
    methods = {"INCOME": {"METHOD": "LOG"}, "A": {"METHOD": "QUANTILE"}, "b": {"METHOD": "SQUARE"}}
    nodes = [
        source(),
        node("Impt", "Impute", edits={"AGE": {"METHOD": "MEDIAN"}, "region": {"METHOD": "NONE"}}),
        node("Trans", "Transform", DefaultMethod="RANGE", edits=methods),
        node("Drop", "Drop", edits={"PCTL_a": {"DROP": "Y"}}),
    ]
    outcome = run(imported(tmp_path, nodes, "Ids Impt Trans Drop", frame=frame)[0])["Drop"]
    assert inputs_of(outcome) == {"RANGE_IMP_age", "LOG_income", "SQR_b", "region", "member"}
    np.testing.assert_allclose(outcome.data["IMP_age"], frame["age"].fillna(frame["age"].median()))
    np.testing.assert_allclose(outcome.data["LOG_income"], np.log1p(frame["income"]))


def test_limits_and_recodes_by_hand(tmp_path):
    recode = rows({"NAME": "REGION", "LEVEL": "east", "REPLACE_VALUE": "west"}, {"NAME": "REGION", "LEVEL": "north"})
    ages = {"AGE": {"FILTERMETHOD": "MANUAL", "INTERVALMIN": "30"}}
    incomes = {"Income": {"INTERVALMETHOD": "MANUAL", "INTERVALMAX": "3E4", "REPLACEMETHOD": "MISSING"}}
    nodes = [
        source(),
        node("Filter", "Filter", IntervalFilterMethod="NONE", ClassFilterMethod="NONE", edits=ages),
        node("Repl", "Replace", CalcMethod="NONE", edits=incomes, files={"OUTCLASS": recode}),
        node("Part", "Partition"),
    ]
    data = run(imported(tmp_path, nodes, "Ids Filter Repl Part")[0])["Part"].data
    expected = mixed_table().query("not age < 30")
    np.testing.assert_allclose(data["REP_income"], expected["income"].where(expected["income"] <= 3e4))
    assert set(data["REP_region"].dropna()) == {"north", "south", "west"}


def test_filter_spares_inputs_with_many_levels(tmp_path):
    frame = mixed_table().assign(town=[f"t{row % 120}" for row in range(300)], kind=["odd"] * 2 + ["usual"] * 298)
    nodes = [source(), node("Filter", "Filter", IntervalFilterMethod="NONE"), node("Meta", "Metadata")]
    outcome = run(imported(tmp_path, nodes, "Ids Filter Meta", frame=frame)[0])["Meta"]
    assert len(outcome.data) == 298
    assert "town" in inputs_of(outcome)


def profile(name="BUY", kind="PROFIT", use="Y", labels=("YES", "NO"), amounts=((10, 0), (-1, 0)), cost=""):
    data = [
        {name: level, "DECPRIOR": prior, "DECISION1": line[0], "DECISION2": line[1]}
        for level, prior, line in zip(("YES", "NO"), (0.1, 0.9), amounts, strict=True)
    ]
    meta = [
        {"_TYPE_": "MATRIX", "LEVEL": kind, "USE": use},
        {"_TYPE_": "TARGET", "VARIABLE": name, "LEVEL": "BINARY", "EVENT": "YES"},
        {"_TYPE_": "DECPRIOR", "VARIABLE": "DECPRIOR", "USE": use},
        {"_TYPE_": "DECISION", "VARIABLE": "DECISION1", "LABEL": labels[0], "COST": cost, "USE": "Y"},
        {"_TYPE_": "DECISION", "VARIABLE": "DECISION2", "LABEL": labels[1], "USE": "Y"},
    ]
    return tag("EmTargetAttributes", tag(name, tag("DecData", rows(*data)) + tag("DecMeta", rows(*meta))))


@pytest.mark.parametrize(
    ("options", "profit"),
    [
        ({}, [10, 0, -1, 0]),
        ({"labels": ("Ignore", "Mail"), "amounts": ((0, 10), (0, -1))}, [10, 0, -1, 0]),
        ({"kind": "REVENUE", "amounts": ((11, 0), (0, 0)), "cost": "1"}, [10, 0, -1, 0]),
        ({"kind": "LOSS", "amounts": ((0, 5), (1, 0))}, [0, -5, -1, 0]),
        ({"cost": "income"}, []),
        ({"use": "N"}, []),
    ],
)
@pytest.mark.parametrize("bound", [True, False])
def test_priors_and_profit(options, profit, bound, tmp_path):
    nodes = [source(inside=profile(**options)), node("Reg", "Regression"), node("Cmp", "ModelCompare")]
    flow, summary = imported(tmp_path, nodes, "Ids Reg Cmp", bound=bound)
    target = run(flow.set("Ids", path=table_file(tmp_path)))["Ids"].dataset.variable("buy")
    assert target.priors == ({} if "use" in options else {"yes": 0.1, "no": 0.9})
    assert [target.profit[a][d] for a in ("yes", "no") for d in ("yes", "no") if target.profit] == profit
    assert flow.nodes["Cmp"].settings["statistic"] == ("profit" if profit else "misclassification")
    assert ("unsupported: The matrix" in summary) == (options == {"cost": "income"})


@pytest.mark.parametrize(
    ("inside", "compared", "target", "reason"),
    [
        (profile(), "", "buy", "target profile"),
        ("", "GRADE", "grade", "model comparison names it"),
        ("", "", "TargetAmt", "such a name"),
    ],
    ids=["profile", "comparison", "name"],
)
def test_a_target_that_is_only_implied(inside, compared, target, reason, tmp_path):
    nodes = [
        source(edits={}, inside=inside),
        node("Tree", "DecisionTree"),
        node("Cmp", "ModelCompare", TargetName=compared),
    ]
    flow, summary = imported(
        tmp_path, nodes, "Ids Tree Cmp", frame=mixed_table().rename(columns={"spend": "TargetAmt"})
    )
    tree = run(flow)["Tree"]
    assert tree.dataset.prediction.target.name == target
    assert "TargetAmt" not in inputs_of(tree)
    assert reason in summary


def test_a_model_takes_one_of_several_targets(tmp_path):
    edits = ROLES | {"SPEND": {"ROLE": "TARGET"}}
    nodes = [source(edits=edits), node("A", "Regression"), node("B", "DecisionTree", edits={"BUY": {"USE": "N"}})]
    outcome = run(imported(tmp_path, nodes, "Ids A", "Ids B")[0])
    assert [outcome[name].dataset.prediction.target.name for name in "AB"] == ["buy", "spend"]


def test_links_through_a_control_point_to_an_ensemble_a_cutoff_and_a_score(tmp_path):
    components = ["Regression", "DecisionTree", "ControlPoint", "Ensemble", "ModelCompare", "Cutoff", "Score"]
    options = {
        "Ensemble": {"Posterior": "VOTING"},
        "ModelCompare": {"SelectionCriteria": "_AUR_"},
        "Cutoff": {"User_Input": 0.3},
    }
    nodes = [source(), source("Valid", Role="VALIDATE"), node("Impt", "Impute")]
    nodes += [node(name, name, **options.get(name, {})) for name in components]
    chains = [
        "Valid Impt DecisionTree ControlPoint ModelCompare",
        "Ids Impt Regression ControlPoint Ensemble ModelCompare Cutoff Score",
    ]
    flow, _ = imported(tmp_path, nodes, *chains)
    assert "Give each source its own file" in flow.run(cache=False).errors[0]
    mixed_table(seed=1).to_csv(tmp_path / "later.csv", index=False)
    outcome = run(flow.set("Valid", path=tmp_path / "later.csv"))
    statistics = outcome["ModelCompare"].tables["fit_statistics"]
    assert set(statistics["model"]) == {"Regression", "DecisionTree", "Ensemble"}
    assert set(statistics["partition"]) == {"train", "validate"}
    assert flow.nodes["ModelCompare"].settings == {"statistic": "roc_index"}
    scored = outcome["Score"].data
    assert list(scored["D_buy"] == "yes") == list(scored["P_buyyes"] >= 0.3)


def test_merge(tmp_path):
    nodes = [source(), node("Impt", "Impute"), node("PC", "PrinComp"), node("Merge", "Merge", MergeType="ONETOONE")]
    merged = run(imported(tmp_path, nodes, "Ids Impt Merge", "Ids PC Merge")[0])["Merge"].data
    assert len(merged) == 300
    assert {"IMP_age", "PC_1"} <= set(merged)
