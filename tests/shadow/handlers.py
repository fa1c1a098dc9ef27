"""Typical handlers, each run as one flight. What follows `crash()` is for the shadow to answer.

The argument is a library and the address of PostgreSQL, if that is the database.
"""

import datetime as dt
import sys
from contextlib import suppress
from decimal import Decimal
from http import HTTPMethod

import timeless

LIBRARY, _, ADDRESS = sys.argv[1].partition(":")
KEY = "serial" if ADDRESS else "integer"
RESET = [
    "DROP TABLE IF EXISTS item",
    "DROP TABLE IF EXISTS shelf",
    f"CREATE TABLE shelf (id {KEY} PRIMARY KEY, code varchar(20) NOT NULL UNIQUE)",
    f"""CREATE TABLE item (id {KEY} PRIMARY KEY, shelf_id integer REFERENCES shelf (id),
    sku varchar(20) NOT NULL UNIQUE, stock integer NOT NULL, price decimal(10, 2), listed bool NOT NULL,
    due {"timestamptz" if ADDRESS else "datetime"})""",
    "INSERT INTO shelf (code) VALUES ('top'), ('low'), ('bare')",
    """INSERT INTO item (shelf_id, sku, stock, price, listed, due) VALUES
    (1, 'nut', 5, 1.25, true, '2026-01-02 03:04:05'), (1, 'bolt', 0, 2.5, false, NULL),
    (2, 'nail', 7, NULL, true, NULL), (NULL, 'pin', 1, 3.75, true, NULL)""",
]
DUE = dt.datetime(2027, 1, 2, 3, 4, 5, 6, dt.UTC)


def with_sqlalchemy():
    import sqlalchemy as sa
    from sqlalchemy import func, orm, select

    class Base(orm.DeclarativeBase):
        pass

    class Shelf(Base):
        __tablename__ = "shelf"
        id = sa.Column(sa.Integer, primary_key=True)
        code = sa.Column(sa.String(20))
        items = orm.relationship("Item", back_populates="shelf")

    class Item(Base):
        __tablename__ = "item"
        id = sa.Column(sa.Integer, primary_key=True)
        shelf_id = sa.Column(sa.ForeignKey("shelf.id"))
        sku, stock, price = sa.Column(sa.String(20)), sa.Column(sa.Integer), sa.Column(sa.Numeric(10, 2))
        listed, due = sa.Column(sa.Boolean), sa.Column(sa.DateTime(timezone=True))
        shelf = orm.relationship(Shelf, back_populates="items")

    engine = sa.create_engine(f"postgresql+psycopg://{ADDRESS}" if ADDRESS else "sqlite://")
    db = orm.Session(engine)

    def own_refresh_after_commit():
        item = db.get(Item, 1)
        crash()
        item.stock, item.price, item.due = Item.stock - 1, Decimal("9.5"), DUE
        db.commit()
        db.refresh(item)

    def own_insert_and_refresh():
        crash()
        db.add(shelf := Shelf(code="new"))
        db.commit()
        assert not shelf.items
        db.add_all([Item(sku=sku, stock=1, listed=True, shelf=shelf) for sku in ("cog", "rod")])
        db.commit()
        assert len(shelf.items) == 2

    def own_corrected_query():
        db.query(Item).filter_by(shelf_id=1).all()
        crash()
        own = db.query(Item).filter_by(shelf_id=1)
        own.filter(Item.stock > 0, Item.listed.is_(True)).first(), own.count(), db.query(own.exists()).scalar()
        own.filter(Item.due.is_not(None)).all(), own.order_by(Item.stock.desc()).offset(1).all()
        db.scalar(select(func.coalesce(func.sum(Item.stock), 0)).where(Item.shelf_id == 1))

    def own_count_after_insert():
        db.query(Item).filter_by(shelf_id=2).count()
        crash()
        db.add(Item(sku="cog", stock=1, listed=True, shelf_id=2))
        db.query(Item).filter_by(shelf_id=2).count()

    def own_get_or_create():
        db.query(Shelf).filter_by(code="new").first()
        crash()
        with db.begin_nested():
            db.add(Shelf(code="new"))
        db.query(Shelf).filter_by(code="new").one()

    def own_savepoint():
        item = db.get(Item, 1)
        crash()
        with suppress(KeyError), db.begin_nested():
            item.stock = 0
            db.flush()
            raise KeyError
        assert item.stock == 5

    def own_lookup_after_a_refusal():
        db.add(Shelf(code="top"))
        with suppress(sa.exc.IntegrityError):
            db.commit()
        db.rollback()
        crash()
        assert db.scalar(select(sa.exists().where(Shelf.code == "top")))

    def own_delete():
        shelf = db.scalars(select(Shelf).options(orm.joinedload(Shelf.items)).filter_by(id=1)).unique().one()
        crash()
        db.delete(shelf.items[0])
        db.commit()
        assert len(shelf.items) == 1

    def lent_reads():
        crash()
        db.get(Item, 3).shelf.items, db.get(Item, 99), db.query(Item).count()
        db.query(Item).join(Shelf).filter(Shelf.code == "top", Item.listed).one()
        db.query(Item).filter(Item.id.in_([]) | Item.price.is_(None)).with_for_update().all()
        for load in (orm.joinedload, orm.selectinload, orm.subqueryload):
            db.expunge_all()
            db.query(Shelf).options(load(Shelf.items)).order_by(Shelf.id).limit(2).all()
        db.query(Shelf).filter(~Shelf.items.any()).all()
        db.query(Shelf.id, func.count(Item.id)).outerjoin(Item).group_by(Shelf.id).order_by(Shelf.id).all()

    def lent_writes():
        crash()
        db.execute(sa.update(Item).where(Item.stock > 0).values(stock=Item.stock - 1).returning(Item.stock)).all()
        db.delete(db.get(Shelf, 2))
        db.commit()
        db.query(Item).filter_by(shelf_id=None).count()

    def run(sql):
        db.execute(sa.text(sql)).close()

    def listing():
        return db.query(Item).all(), db.query(Shelf).all()

    def crash():
        run("SELECT 42")

    return locals(), lambda: (db.commit(), db.close())


def with_django():
    import django
    from django.conf import settings

    host, _, port = ADDRESS.partition("@")[2].partition("/")[0].partition(":")
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres", "HOST": host}
    local = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(DATABASES={"default": database | {"PORT": port} if ADDRESS else local}, USE_TZ=True)
    django.setup()
    from django.db import connection, models, transaction
    from django.db.models import Count, F, Q, Sum

    class Shelf(models.Model):
        code = models.CharField()

        class Meta:
            app_label, db_table = "auth", "shelf"

    class Item(models.Model):
        shelf = models.ForeignKey(Shelf, models.CASCADE, null=True)
        sku, stock, listed = models.CharField(), models.IntegerField(), models.BooleanField()
        price, due = models.DecimalField(max_digits=10, decimal_places=2, null=True), models.DateTimeField(null=True)

        class Meta:
            app_label, db_table = "auth", "item"

    def own_save_and_refresh():
        item = Item.objects.get(pk=1)
        crash()
        item.stock, item.price, item.due = F("stock") - 1, Decimal("9.5"), DUE
        item.save()
        item.refresh_from_db()

    def own_get_or_create():
        Shelf.objects.filter(code="new").exists()
        crash()
        shelf, _ = Shelf.objects.get_or_create(code="new")
        Item.objects.create(shelf=shelf, sku="cog", stock=1, listed=True)
        Shelf.objects.get_or_create(code="new"), Item.objects.filter(shelf=shelf).count()

    def own_corrected_query():
        list(Item.objects.filter(shelf_id=1))
        crash()
        own = Item.objects.filter(shelf_id=1)
        own.filter(listed=True).first(), own.count(), own.exclude(stock=0).exists(), own.last()
        own.aggregate(Sum("stock", default=0)), list(own.filter(due__lt=DUE).values_list("sku"))

    def own_savepoint():
        with transaction.atomic():
            item = Item.objects.select_for_update().get(pk=1)
            crash()
            with suppress(KeyError), transaction.atomic():
                Item.objects.filter(pk=1).update(stock=0)
                raise KeyError
            item.refresh_from_db()

    def lent_reads():
        crash()
        Item.objects.select_related("shelf").get(sku="nail"), Item.objects.get(pk=1).shelf, Item.objects.count()
        list(Item.objects.filter(Q(price=None) | Q(price__gt=Decimal(2)), shelf__code__in=["top", HTTPMethod.GET]))
        list(Item.objects.filter(shelf__in=Shelf.objects.filter(code="low"))), Item.objects.in_bulk([1, 2, 99])
        list(Item.objects.values("shelf").annotate(Count("id")).order_by(F("shelf").desc(nulls_last=True)))

    def lent_writes():
        crash()
        Item.objects.update_or_create(sku="nut", defaults={"stock": 9})
        Item.objects.filter(shelf_id=2).delete()
        Shelf.objects.get(pk=2).delete()
        Item.objects.aggregate(Sum("stock"))

    def run(sql):
        connection.cursor().execute(sql)

    def listing():
        return list(Item.objects.all()), list(Shelf.objects.all())

    def crash():
        run("SELECT 42")

    return locals(), lambda: None


def with_sqlite3():
    import sqlite3

    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row

    def run(sql, *parameters):
        return db.execute(sql, *parameters).fetchall()

    def own_update():
        db.execute("SELECT * FROM item WHERE id = ?", ["1"]).fetchone()
        crash()
        run(
            "UPDATE item SET stock = stock - :n, listed = :on WHERE id = :id AND stock >= :n",
            {"n": 2, "id": 1, "on": False},
        )
        run("SELECT stock, listed, COALESCE(price, 0) AS price FROM item WHERE id = ? LIMIT 1", ["1"])

    def own_insert():
        crash()
        made = db.execute("INSERT INTO shelf (code) VALUES (?)", ["new"]).lastrowid
        run("SELECT * FROM shelf WHERE id = ?", [made])

    def lent_upserts():
        crash()
        run("INSERT OR IGNORE INTO shelf (code) VALUES (?)", ["top"])
        run("INSERT INTO shelf VALUES (9, 'new') ON CONFLICT (code) DO NOTHING")
        run("""INSERT INTO item (sku, stock, listed) VALUES ('nut', 2, 1)
            ON CONFLICT (sku) DO UPDATE SET stock = stock + excluded.stock RETURNING stock""")
        db.executemany("DELETE FROM item WHERE sku = ?", [["pin"], ["nail"]])
        run("SELECT s.code, avg(stock) AS mean FROM shelf s, item i WHERE i.shelf_id = s.id GROUP BY 1")

    def listing():
        return run("SELECT * FROM item"), run("SELECT * FROM shelf")

    def crash():
        run("SELECT 42")

    return locals(), db.commit


timeless.record(lambda environ, start: [])
found, end = globals()[f"with_{LIBRARY}"]()
for name in ["listing", *(name for name in found if name.startswith(("own_", "lent_")))]:
    for statement in RESET:
        found["run"](statement)
    end()
    with timeless.flight(name):
        found[name]()
    end()
timeless.flush()
