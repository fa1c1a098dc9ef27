"""One evaluation of the working tree, whoever wrote it. Nothing is committed to a branch."""

from sparra.loop import planning
from sparra.loop.evaluation import Evaluation, Terms
from sparra.loop.site import Site
from sparra.records import Built, Contract, Holdouts, Unit
from sparra.state import Run
from timeless.errors import UnusableInput


def terms_of(run: Run, name: str) -> Terms:
    units = planning.frozen(run, name).units
    (unit,) = (each for each in units if each.id == name)
    if not (contract := run.unit(name).get("contract", Contract)):
        raise UnusableInput(f"the unit {name} has no contract yet")
    withheld = run.unit(name).get("holdouts", Holdouts) or Holdouts([])
    return Terms(unit, contract, withheld.assertions, {}, unit == units[-1])


def evaluate(site: Site, terms: Terms | None, has_evaluator: bool) -> None:
    history, base = site.history, site.order.base
    terms = terms or Terms(Unit("working-tree", "The working tree", site.order.prompt), None, [], {}, True)
    if not (terms.contract or site.ground.has_graph or site.ground.flights or site.settings.checks):
        raise UnusableInput("the harness has nothing to check here: set `checks` in [tool.sparra], or name a --unit")
    site.team.check(["evaluator"] * has_evaluator)
    tree = history.working_tree()
    built = site.run.put("build", Built(history.commit(tree, base, "The working tree\n", site.order.created), base, ""))
    Evaluation(site, terms, built, site.run).judged(has_evaluator)
