import pandas as pd

from flowminer.core.charts import Plot, Series
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer_nodes.model.rules.conditions import Rule, simplified
from flowminer_nodes.model.rules.evolution import Breeding, Evolution
from flowminer_nodes.model.rules.rule_list import RuleListNode
from flowminer_nodes.model.rules.sample import Sample, condition_cost

_SEARCH_ROWS = 16_000


class GeneticRules(RuleListNode):
    """Evolve a list of if-then rules by selection, crossover and mutation.

    The first rule that a row meets decides. Fitness is the share of the uncertainty about the class that a
    list removes, less a cost for each condition. The fitness curve shows the population improving.
    """

    icon = "mdi6.dna"
    keywords = ("genetic algorithm", "evolution", "evolutionary", "ga", "rule induction")

    class Settings(NodeSettings):
        population: int = setting(100, "How many rule lists compete in each generation.", ge=4, le=2000)
        generations: int = setting(
            400, "The most generations. Evolution ends sooner after 60 with no improvement.", ge=1, le=100_000
        )
        crossover: float = setting(0.7, "The chance that a child takes rules from a second parent.", ge=0, le=1)
        mutation: float = setting(0.8, "The chance that one of a child's rules is changed at random.", ge=0, le=1)
        max_rules: int | None = setting(
            None, "The most rules in a list. Unset, it is 20 and 2 more for each class, up to 80.", ge=1, le=200
        )
        max_conditions: int = setting(3, "The most conditions in a rule.", ge=1, le=10)
        seed: int = seed_setting()

    settings: Settings

    def find_rules(self, problem: Problem, context: Context) -> list[Rule]:
        settings = self.settings
        sample = Sample.of(problem, _SEARCH_ROWS, settings.seed, context)
        conditions, sets = sample.conditions()
        if not conditions:
            return []
        breeding = Breeding(
            settings.population,
            settings.generations,
            settings.crossover,
            settings.mutation,
            settings.max_rules or min(20 + 2 * len(problem.classes), 80),
            settings.max_conditions,
            condition_cost(len(sample.y), len(conditions)),
        )
        rules, history = Evolution(sets, breeding, settings.seed).run(context.progress)
        if context.reporting:
            table = pd.DataFrame(history, columns=["best", "mean"]).reset_index(names="generation")
            curves = [Series(name, table["generation"].tolist(), table[name].tolist()) for name in ("best", "mean")]
            context.results.tables["fitness"] = table
            context.results.charts["fitness"] = Plot(
                "Fitness by generation", "Generation", "Fitness", curves, x_scale="whole"
            )
        return [simplified([conditions[number] for number in sorted(rule)]) for rule in rules]
