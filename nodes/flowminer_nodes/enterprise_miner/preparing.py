"""The Sample and Explore tabs' nodes, other than sources and Filter."""

from dataclasses import replace

from flowminer.core.errors import listed
from flowminer_nodes.enterprise_miner.draft import Draft, Near, NoCounterpartError


def partition(draft: Draft) -> None:
    names = {"train": "TrainPct", "validate": "ValidatePct", "test": "TestPct"}
    shares = {setting: draft.number(name) or 0 for setting, name in names.items()}
    if "VALIDATEPCT" not in draft.original.properties:
        shares["validate"] = max(100 - shares["train"] - shares["test"], 0)
    if min(shares.values()) < 0 or not shares["train"]:
        raise NoCounterpartError("Its shares leave no training rows, or one is negative.")
    total = sum(shares.values())
    for setting, share in shares.items():
        scaled = Near(100 * share / total, f"the shares added up to {total:g}")
        draft.carry(names[setting], setting, share if abs(total - 100) < 1e-6 else scaled)
    draft.upstream = replace(draft.upstream, training_rows=draft.upstream.training_rows * shares["train"] / total)
    at_random = Near(False, "the rows drawn may differ")
    draft.choose("Method", "stratify", {"DEFAULT": True, "STRATIFY": True, "RANDOM": at_random, "SIMPLE": at_random})
    draft.settings["keep_ids_together"] = draft.word("Method") == "CLUSTER"
    draft.copy(seed="RandomSeed")


def hp_partition(draft: Draft) -> None:
    partition(draft)
    draft.approximate("The shares are the same, but the rows are dealt as by the Data Partition node.")


def sample(draft: Draft) -> None:
    draft.upstream = replace(draft.upstream, training_rows=0)
    draft.copy(seed="RandomSeed")
    method, criterion = draft.word("Method"), draft.word("StratifyCriterion")
    counts_rows = draft.word("SizeType") in ("NOBS", "OBS")
    if counts_rows:
        draft.copy(rows="SizeObs")
        draft.settle("SizeType", outcome="chooses rows over percent")
        draft.settle("SizePercent")
    if method in ("DEFAULT", "STRATIFY") and criterion in ("EQUAL", "LEVELBASED"):
        draft.settle("Method", outcome="is part of balancing")
        difference = "every row of the rare class is kept, and held-out rows keep their true rate"
        draft.carry("StratifyCriterion", "method", Near("balance", difference))
        if criterion == "LEVELBASED":
            draft.copy(event_percent="LevelSampleProportion")
        draft.carry("AdjustFreq", "correct_probabilities", draft.is_on("AdjustFreq"))
        return
    systematic = Near("random", "rows are drawn at random")
    methods = {"DEFAULT": "stratified", "STRATIFY": "stratified", "RANDOM": "random", "FIRSTN": "first"}
    draft.choose("Method", "method", methods | {"SYSTEMATIC": systematic, "NTH": systematic})
    if not counts_rows:
        draft.copy(percent="SizePercent")
    if strata := [name for name, role in draft.take_edits("SAMPLE_?ROLE").items() if role.upper().startswith("STRAT")]:
        draft.settings["strata"] = strata
        draft.exact(f"Stratified by {listed(strata)}.")
    if method != "FIRSTN":
        draft.approximate("The sample has the same size, but other rows are drawn.")


def merge(draft: Draft) -> None:
    by_keys = Near("keys", "rows that only a later table has are not added")
    draft.choose("MergeType", "match", {"ONETOONE": "position", "MATCH": by_keys, "MATCHMERGE": by_keys})
    if keys := [name for name, role in draft.take_edits("MERGE_?ROLE").items() if role.upper() == "BY"]:
        draft.settings["keys"] = keys
        draft.exact(f"Matched by {listed(keys)}.")


def explore(draft: Draft) -> None:
    if not draft.is_on("Correlation"):
        draft.carry("Correlation", "correlation", "none")
    elif draft.is_on("Spearman"):
        both = Near("spearman", "one kind of correlation is shown at a time")
        draft.carry("Spearman", "correlation", both if draft.is_on("Pearson") else "spearman")
    draft.leave_out([])


def plot(draft: Draft) -> None:
    draft.approximate("A diagram does not hold the plots that were drawn. Choose x and y.")
    draft.leave_out([])


def segment_profile(draft: Draft) -> None:
    draft.approximate("The segments' profiles are among the Cluster node's results; this node describes all rows.")
    draft.leave_out([])


def variable_selection(draft: Draft) -> None:
    draft.approximate("Each input is judged on its own, with no forward selection and no grouped levels.")
    draft.copy(max_missing_percent="MaxMissingPercent", max_levels="MaxLevel")
    criteria = {"DEFAULT": "r_square", "RSQUARE": "r_square", "CHISQUARE": "chi_square"}
    draft.choose("TargetModel", "criterion", criteria | {"BOTH": Near("r_square", "only R-square is used")})
    if draft.settings.setdefault("criterion", "r_square") == "r_square":
        draft.copy(threshold="MinR2")
        if draft.is_on("UseAov16"):
            draft.carry("UseAov16", "criterion", Near("binned_r_square", "the bins are used only for judging"))
    draft.leave_out([], restore=False)


def cluster(draft: Draft) -> None:
    draft.approximate("K-means starts from other centers, so the segments may differ.")
    if draft.word("NumberClusterMethod") == "USER":
        draft.settle("NumberClusterMethod", outcome="fixes the number of segments")
        draft.copy(clusters="MaxC")
    else:
        draft.carry("FinalMaxNum", "max_clusters", Near(draft.number("FinalMaxNum"), "the silhouette picks how many"))
        draft.settle("MaxC")
    by_range = Near(True, "inputs are scaled by their deviation")
    draft.choose("Stdize", "standardize", {"STD": True, "NONE": False, "RANGE": by_range})
    draft.carry("ClusvarRole", "segment_role", "input" if draft.word("ClusvarRole") == "INPUT" else "rejected")
    draft.leave_out([])
