"""From a prompt to a plan, which a person may edit until it is frozen."""

from sparra.loop.site import Site
from sparra.records import Plan
from sparra.roles import desks, messages
from sparra.state import Run
from timeless.errors import UnusableInput


def fault(plan: Plan) -> str:
    known = set[str]()
    for number, unit in enumerate(plan.units, start=1):
        if unit.id in known:
            return f"unit {number} has the id of an earlier one"
        if not known.issuperset(unit.needs):
            return f"unit {number} needs one that isn't listed before it"
        known.add(unit.id)
    return ""


def plan(site: Site) -> None:
    def ask() -> Plan:
        message = messages.to_plan(site.order.prompt, site.about(site.order.base))
        with desks.reading(site.checker, site.order.base) as desk:
            return site.team.ask("planner", message, Plan, desk, fault)

    if not site.run.frozen:
        site.run.step("plan", Plan, ask)


def freeze(run: Run) -> Plan:
    if not (draft := run.get("plan", Plan)):
        raise UnusableInput(f"the run {run.id} has no plan yet: resume it")
    if problem := fault(draft):
        raise UnusableInput(f"{run.file('plan')} is invalid: {problem}")
    if run.frozen not in (None, draft) and (run / "units").folder.exists():
        raise UnusableInput(f"the run {run.id} has begun to build its frozen plan: plan another")
    return run.put("frozen", draft)


def frozen(run: Run, unit: str | None = None) -> Plan:
    """Which must have `unit`, if one is named."""
    if not (found := run.frozen):
        raise UnusableInput(f"the plan of {run.id} isn't frozen: read {run.file('plan')}, then run `sparra freeze`")
    if unit not in (None, *(each.id for each in found.units)):
        raise UnusableInput(f"the units of {run.id} are: {', '.join(each.id for each in found.units)}")
    return found
