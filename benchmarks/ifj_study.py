"""The figures and pictures of docs/ifj.md: python -m benchmarks.ifj_study [STUDENT_POR_CSV]."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

import flowminer
from flowminer.core.charts import Guide, Mark, Plot, Series
from flowminer.engine.run import Run
from flowminer.engine.workflow import Workflow
from flowminer.export.charts import save_chart
from flowminer.export.style import Style

IMAGES = Path(__file__).parents[1] / "docs" / "images"
MODELS = ("tree", "neural_net", "regression")
TASKS = (1, 2)
SPLITS = 50
MARGIN = 0.15
"""How far apart two marks must be, as shares of their maximums, to count as a habit."""


def show(title: str, lines: Iterable[dict[str, object]]) -> None:
    table = pd.DataFrame(lines).astype(str)
    rows = [list(table), ["---"] * len(table.columns), *table.to_numpy().tolist()]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")


def kinds_of_student(marks: pd.DataFrame) -> pd.Series:
    """Told from the marks alone, so that it works for a real gradebook too. The first kind that fits is taken."""
    so_far, exams = marks["midterm"] + marks["project"], (marks["midterm"] + marks["final"]) / 75
    swing = marks["final"] / 55 - so_far / 45
    return pd.Series("none of these", marks.index).case_when(
        [
            ((so_far >= 36) & (swing <= -MARGIN), "eased off"),
            ((so_far < 27) & (swing >= MARGIN), "crammed"),
            ((exams >= 0.7) & (exams - marks["project"] / 25 >= MARGIN), "weak in practice"),
        ]
    )


def misclassified(run: Run, task: int) -> pd.Series:
    """Whether most of a student's out-of-fold answers, over all models and repeats, were wrong."""
    wrong = run[f"folds{task}"].tables["mistakes"].set_index("row").filter(like="_wrong").mean(axis=1) > 0.5
    return wrong.set_axis(wrong.index - 1).reindex(run["students"].data.index, fill_value=False)


def errors(run: Run, task: int, model: str) -> dict[str, object]:
    name = f"{model}{task}"
    split = run[name].tables["fit_statistics"].set_index("partition").loc["validate"]
    means = run[f"folds{task}"].tables["means"].set_index(["model", "statistic"]).loc[name]
    return {
        "task": task,
        "model": model,
        "split: ASE": f"{split['ase']:.4f}",
        "split: ROC index": f"{split['roc_index']:.3f}",
        "folds: ASE": f"{means['mean']['ase']:.4f} ± {means['standard_deviation']['ase']:.4f}",
        "folds: ROC index": f"{means['mean']['roc_index']:.3f}",
        "folds: misclassified": f"{means['mean']['misclassification']:.1%}",
    }


def tallies(flow: Workflow, run: Run, task: int) -> dict[str, object]:
    tree, net, regression = (f"{model}{task}" for model in MODELS)
    folds = run[f"folds{task}"].tables["folds"].pivot(index=["repeat", "fold"], columns="model", values="ase")
    runs = [flow.copy().set(f"split{task}", seed=seed).run(f"task{task}", cache=False) for seed in range(1, SPLITS + 1)]
    tables = (one[f"task{task}"].tables["fit_statistics"].query("partition == 'validate'") for one in runs)
    splits = pd.DataFrame(table.set_index("model")["ase"] for table in tables)
    scores = {model: run[model].dataset.validate[run[model].model.prediction.value_names[0]] for model in folds}
    line: dict[str, object] = {"task": task}
    for rows, ase in (("folds", folds), ("splits", splits)):
        line[f"tree worst, {rows}"] = f"{(ase.idxmax(axis=1) == tree).sum()} of {len(ase)}"
        line[f"net beats regression, {rows}"] = f"{(ase[net] < ase[regression]).sum()} of {len(ase)}"
    return line | {f"scores of {model}": len(set(scores[f"{model}{task}"])) for model in MODELS}


def report(flow: Workflow) -> Run:
    run = flow.run(cache=False)
    marks, kinds = run["derive"].data, kinds_of_student(run["students"].data)
    print(f"\n{len(marks)} students; events: {marks[['good_project', 'top_grade']].sum().to_dict()}")
    show("Errors", (errors(run, task, model) for task in TASKS for model in MODELS))
    show("How often", (tallies(flow, run, task) for task in TASKS))
    show(
        "Differences",
        (line for task in TASKS for line in run[f"folds{task}"].tables["differences"].round(4).to_dict("records")),
    )
    counts = {f"misclassified in task {task}": misclassified(run, task).groupby(kinds).sum() for task in TASKS}
    show(
        "Kinds", pd.DataFrame({"students": kinds.value_counts()} | counts).reset_index(names="kind").to_dict("records")
    )
    return run


def draw(run: Run) -> None:
    marks, style = run["students"].data, Style(run.workflow.models())
    kinds, points = kinds_of_student(marks), []
    for task in TASKS:
        for kind, rows in marks[misclassified(run, task)].groupby(kinds):
            so_far, final = 100 * (rows["midterm"] + rows["project"]) / 45, 100 * rows["final"] / 55
            points.append(Series(str(kind), so_far.tolist(), final.tolist(), Mark.POINTS, f"task {task}"))
    title, x_label = "The misclassified students (synthetic)", "midterm and project (% of points)"
    save_chart(
        Plot(title, x_label, "final (% of points)", points, [Guide()]), [IMAGES / "ifj_mistakes.png"], style, dpi=90
    )
    save_chart(run["regions2"].charts["regions"], [IMAGES / "ifj_regions.png"], style, dpi=90)


def as_gradebook(student_por: str, path: Path) -> Path:
    """The three terms' grades, each out of 20, on the scales of the midterm, the project and the final."""
    grades = pd.read_csv(student_por, sep=";")
    marks = {"midterm": grades["G1"], "project": grades["G2"] * 25 / 20, "final": grades["G3"] * 55 / 20}
    pd.DataFrame(marks).to_csv(path, index_label="student")
    return path


if __name__ == "__main__":
    draw(report(flowminer.load("ifj")))
    with tempfile.TemporaryDirectory() as folder:
        for source in sys.argv[1:]:
            report(flowminer.load("ifj").set("students", path=as_gradebook(source, Path(folder, "grades.csv"))))
