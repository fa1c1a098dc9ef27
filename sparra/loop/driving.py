"""Takes a run through its units. One that waits for a person doesn't hold up the others."""

from contextlib import suppress

from sparra import decisions
from sparra.checks import holdouts
from sparra.loop import planning, rounds
from sparra.loop.judgement import Parked
from sparra.loop.site import Site
from sparra.records import Plan, Unit
from sparra.settings import ROLES


def _advance(site: Site) -> None:
    """The outcomes are the truth, and the branch follows them, so a kill between the two loses nothing."""
    if accepted := site.run.accepted():
        site.history.advance(site.run.branch, [site.order.base, *(each.commit for each in accepted.values())])


def _next(site: Site, plan: Plan) -> Unit | None:
    run, steering = site.run, site.team.steering
    accepted, waiting = run.accepted(), {each.unit for each in decisions.pending(run)}
    open_ = (each for each in plan.units if each.id not in waiting and not run.unit(each.id).file("outcome").exists())
    chosen = (each for each in open_ if not steering or steering.unit in (None, each.id))
    return next((each for each in chosen if accepted.keys() >= {*each.needs}), None)


def build(site: Site) -> None:
    run, steering, plan = site.run, site.team.steering, planning.frozen(site.run)
    _advance(site)
    if _next(site, plan):
        holdouts.of_the_user(site.home.holdouts)  # so that a fault in them shows before any work is paid for
        site.team.check([steering.role] if steering else ROLES[1:5])
    while unit := _next(site, plan):
        site.budget.note(unit=unit.id)
        with suppress(Parked):
            run.unit(unit.id).put("outcome", rounds.outcome(site, unit, len(run.accepted()) == len(plan.units) - 1))
            _advance(site)
            site.history.keep(f"{run.id}/{unit.id}", None)


def plan(site: Site) -> None:
    if not site.run.frozen and not site.run.file("plan").exists():
        holdouts.of_the_user(site.home.holdouts)
        site.team.check(ROLES[:5] if site.order.is_conducted else ["planner"])
        planning.plan(site)


def resume(site: Site) -> None:
    """As far as the run was asked to go: a plan that a person is to freeze waits for that."""
    plan(site)
    if site.order.is_conducted and not site.run.frozen:
        planning.freeze(site.run)
    if site.run.frozen:
        build(site)
