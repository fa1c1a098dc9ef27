"""The tables that Alembic's and Django's migrations leave."""

import graphlib
import posixpath
import re

from sparda import sql
from sparda.facts import Invariant, Table
from sparda.python import models, world
from sparda.python.catalog import hook
from sparda.resolver import calls, libraries, objects, terms
from sparda.resolver.machine import CALL, MARK, Call, Frame, Machine
from sparda.resolver.terms import NONE, Term, plain
from sparda.schema import Schema

MARKER = re.compile(rb"\n(down_revision\b|class Migration\()")
_OPERATIONS = """create_table drop_table rename_table add_column drop_column alter_column create_unique_constraint
create_check_constraint create_foreign_key create_primary_key create_index drop_index drop_constraint execute"""


@hook("alembic", _OPERATIONS)
def _operation(m: Machine, call: Call) -> Term:
    if "batch_alter_table" in call.origin and call.name != "execute":
        is_named_first = call.name.endswith(("constraint", "key", "index"))
        table = libraries.made_with(call.receiver).get(0, "table_name")
        call = call._replace(arguments=[*call.arguments[:is_named_first], table, *call.arguments[is_named_first:]])
    m.emit(MARK, call)
    return NONE


def _text(call: Call, position: int | None, *names: str) -> str:
    given = call.get(position, *names)
    return libraries.text_of(libraries.made_with(given).get(0) if given.kind == "call" else given) or ""


def _columns(given: Term) -> tuple[str, ...]:
    return tuple(sorted(libraries.text_of(each) or repr(each) for each in terms.items(given)))


def _alembic(schema: Schema, call: Call) -> None:
    name, first, second = (
        call.name,
        _text(call, 0, "table_name", "constraint_name", "index_name"),
        _text(call, 1, "table_name", "source_table", "column_name"),
    )
    if name in ("create_table", "add_column"):
        for each in call.arguments[1:]:
            models.alchemy_constraint(schema, first, each)
    elif name == "drop_table":
        schema.drop_table(first)
    elif name == "rename_table":
        schema.rename_table(first, second)
    elif name == "drop_column":
        schema.drop_column(first, second)
    elif name == "alter_column":
        if type(allows := plain(call.get(None, "nullable"))) is bool:
            schema.set(first, Invariant("not_null", (second,)), not allows)
        if new := _text(call, None, "new_column_name"):
            schema.rename_column(first, second, new)
    elif name in ("create_unique_constraint", "create_primary_key") or (
        name == "create_index" and plain(call.get(None, "unique"))
    ):
        schema.add(
            second,
            Invariant("primary_key" if name == "create_primary_key" else "unique", _columns(call.get(2, "columns"))),
            first,
        )
    elif name == "create_check_constraint":
        schema.add(second, Invariant("check", (), sql.normal_check(_text(call, 2, "condition"))), first)
    elif name == "create_foreign_key":
        cascades = _text(call, None, "ondelete").upper() == "CASCADE"
        schema.add(
            second,
            Invariant("foreign_key", _columns(call.get(3, "local_cols")), _text(call, 2, "referent_table"), cascades),
            first,
        )
    elif name == "drop_constraint":
        schema.drop_named(second, _text(call, 0, "constraint_name"))
    elif name == "drop_index":
        schema.drop_index(_text(call, 0, "index_name"))
    elif name == "execute":
        sql.declare(schema, _text(call, 0, "sqltext"))


def _replay(schema: Schema, frame: Frame) -> None:
    for event in frame.events:
        if event.kind == CALL:
            _replay(schema, event.data)
        elif event.kind == MARK and type(event.data) is Call:
            schema.line = event.at.line if event.at else 1
            _alembic(schema, event.data)


def _field(schema: Schema, table: str, name: str, field: Term) -> None:
    made = libraries.made_with(field)
    models.django_field(schema, table, name, made, "")


def _django(schema: Schema, label: str, operation: Term) -> None:
    call = libraries.made_with(operation)
    on_field = call.name.endswith(("Field", "Constraint"))
    table, name = (
        f"{label}_{_text(call, 0, 'model_name' if on_field else 'name', 'old_name').lower()}",
        _text(call, 1, "name", "old_name"),
    )
    schema.line = operation.parts[1][1] if operation.kind == "object" else 1
    if call.name == "CreateModel":
        for pair in terms.items(call.get(1, "fields")):
            if pair.kind == "list" and len(pair.parts) == 2:
                _field(schema, table, libraries.text_of(pair.parts[0]) or "", pair.parts[1])
        options = terms.named(call.get(2, "options"))
        models.unique_together(schema, table, options.get("unique_together", NONE))
        for each in terms.items(options.get("constraints")):
            models.django_constraint(schema, table, each)
    elif call.name == "DeleteModel":
        schema.drop_table(table)
    elif call.name == "RenameModel":
        schema.rename_table(table, f"{label}_{_text(call, 1, 'new_name').lower()}")
    elif call.name in ("AddField", "AlterField", "RemoveField", "RenameField"):
        for suffix in ("", "_id"):
            if call.name == "RenameField":
                schema.rename_column(table, name + suffix, _text(call, 2, "new_name") + suffix)
            elif call.name == "RemoveField":
                schema.drop_column(table, name + suffix)
            else:
                schema.drop_where(
                    table, ("unique", "not_null", "foreign_key", "default", "check", "primary_key"), (name + suffix,)
                )
        if call.name in ("AddField", "AlterField"):
            _field(schema, table, name, call.get(2, "field"))
    elif call.name == "AddConstraint":
        models.django_constraint(schema, table, call.get(1, "constraint"))
    elif call.name == "RemoveConstraint":
        schema.drop_named(table, name)
    elif call.name == "AlterUniqueTogether":
        schema.drop_where(table, ("unique",))
        models.unique_together(schema, table, call.get(1, "unique_together"))
    elif call.name == "RunSQL":
        sql.declare(schema, _text(call, 0, "sql"))


def _in_order(m: Machine, modules: dict[str, Term]) -> list[str]:
    """Alembic's name their parents, and Django's are numbered."""

    def texts(path: str, name: str) -> list[str]:
        value = objects.defined(m, modules[path].parts[0], name) or NONE
        return [text for each in terms.items(value) or [value] if (text := libraries.text_of(each))]

    revisions = {revision: path for path in modules for revision in texts(path, "revision")}
    parents = {
        path: [revisions[each] for each in texts(path, "down_revision") if each in revisions] for path in modules
    }
    try:
        return list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError:
        return list(modules)


def tables(m: Machine, paths: list[str]) -> list[Table]:
    """Of the migrations in one folder."""
    schema = Schema("migration")
    modules = {path: world.of(m).modules.module(m, path, alone=True) for path in paths}
    for path in _in_order(m, modules):
        schema.file, module = path, modules[path].parts[0]
        if (cls := objects.global_name(m, module, "Migration")) and cls.kind == "class":
            for operation in terms.items(objects.member(m, cls.parts[0], "operations")):
                _django(schema, posixpath.basename(posixpath.dirname(posixpath.dirname(path))), operation)
        elif upgrade := objects.global_name(m, module, "upgrade"):
            frame = Frame(m.frame.scope)
            m.frame.reads.add(frame)
            m.apart(frame, lambda upgrade=upgrade: calls.call(m, upgrade, [], {}))  # type: ignore[misc]
            _replay(schema, frame)
    return schema.tables()
