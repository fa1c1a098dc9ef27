"""What the graph says of a candidate: the compiler's laws, the gate, and what each route may write."""

from heal.checks.writes import is_write
from heal.trial import Trial
from sparda import facts, gate, laws
from sparda.facts import Effect, Route
from sparda.rules import findings, reading


def _writes(route: Route) -> dict[tuple[str, ...], Effect]:
    return {each[:3]: each for each in route.effects if is_write(each) or each.kind == facts.FS_WRITE}


def _same_work(trial: Trial) -> None:
    """This also covers the paths that no flight takes."""
    count, before = (
        trial.evidence.regressions,
        {(each.label, each.app, each.rank): each for each in trial.case.graph.routes},
    )
    for new in trial.graph.routes:
        if (old := before.get((new.label, new.app, new.rank))) is None or old == new:
            continue
        was, now = _writes(old), _writes(new)
        gained, lost = now.keys() - was.keys(), was.keys() - now.keys()
        # An ORM's `save` reads as an insert or as an update, depending on what is known of the row.
        renamed = {key[::2] for key in gained if key[1] != "delete"} & {key[::2] for key in lost if key[1] != "delete"}
        for key in sorted(each for each in gained | lost if each[::2] not in renamed):
            effect = (was | now)[key]
            rule, verb = ("stray write", "gains") if key in now else ("skipped write", "loses")
            count.refuse(rule, f"{new.label} {verb} {findings.words(effect)}, at {effect.file}:{effect.line}")
        if any(map(reading.is_answer, old.effects)) and not any(map(reading.is_answer, new.effects)):
            count.refuse("regression", f"{new.label} can no longer succeed")


def check(trial: Trial) -> None:
    case, evidence = trial.case, trial.evidence
    for law, ways in laws.check(trial.sources).items():
        evidence.laws.shown += [f"{law} holds"] * (not ways)
        for way in ways[:5]:
            evidence.laws.refuse("broken law", f"{law}: {way}")
    evidence.laws.is_judged = evidence.regressions.is_judged = True
    count, base = evidence.regressions, case.options.base
    judgement = gate.judge(case.options.repository, trial.sources, base, [base])
    for each in (one for one in judgement.findings if one.blocks):
        count.refuse("blocked by the gate", f"{each.rule} at {each.file}:{each.line}: {each.message}", [each.fix])
    for doubt in judgement.doubts:
        count.refuse("can't tell", f"the gate can't judge {doubt.file}:{doubt.line}: {doubt.message}")
    count.figures["gate"] = [each.as_json() for each in judgement.findings]
    count.shown += ["the gate passes"] * (judgement.code == gate.PASS)
    _same_work(trial)
    if not case.routes:
        evidence.assumptions.append(f"{case.route} keeps its protections: it isn't in the graph, so the gate can't say")
