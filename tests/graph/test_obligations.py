import textwrap

import pytest

from sparda.rules import obligations
from sparda.rules.aggregates import Aggregates
from tests.graph.trials import graph

ALCHEMY = """
import hashlib, hmac, os, smtplib
import bcrypt, httpx, stripe
from flask import Flask, abort, request, session
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True)
    password_hash = db.Column(db.String)
    failures = db.Column(db.Integer)

class Order(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    code = db.Column(db.String, unique=True)

class Line(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    order_id = db.Column(db.ForeignKey("order.id", ondelete="CASCADE"))

def signed_in():
    if "user_id" not in session:
        abort(401)

def save(row):
    db.session.add(row)
    db.session.commit()

@app.post("/it")
def it():
"""
DJANGO = {
    "site/settings.py": "ROOT_URLCONF = 'site_urls'\nINSTALLED_APPS = ['shop']",
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Order(models.Model):
            code = models.CharField(unique=True)
        class Line(models.Model):
            order = models.ForeignKey(Order, on_delete=models.CASCADE)
    """,
    "site_urls.py": "from django.urls import path\nfrom shop.views import it\nurlpatterns = [path('it', it)]",
}
VIEW = """
from django.contrib.auth.decorators import login_required
from django.core.mail import send_mail
from django.db import transaction
from shop.models import Line, Order

@login_required
def it(request):
"""
UNGUARDED, NON_ATOMIC, IRREVERSIBLE = "UNGUARDED_MUTATION", "NON_ATOMIC_AGGREGATE_WRITE", "IRREVERSIBLE_OBSERVABLE"
SIGNATURE = "hmac.new(os.environ['HOOK_SECRET'].encode(), request.data, hashlib.sha256).hexdigest()"
LOGIN = "user = User.query.filter_by(email=request.json['email']).first()\n"
LOGIN += "if not bcrypt.checkpw(request.json['password'], user.password_hash):\n"


def failed(files):
    found = graph(files)
    (route,) = found.routes
    assert not found.all_blind_spots()
    return list(obligations.discharge(route, Aggregates(found.tables)))


def body(start, lines):
    return start + textwrap.indent(lines + "\nreturn 'ok'\n", "    ")


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        ("save(Order())", [UNGUARDED]),
        ("signed_in(); save(Order())", []),
        ("save(Order()); signed_in()", [UNGUARDED]),
        ("if not request.args.get('force'): signed_in()\nsave(Order())", [UNGUARDED]),
        ("try: signed_in()\nexcept Exception: pass\nsave(Order())", [UNGUARDED]),
        ("if not request.headers.get('Authorization'): abort(401)\nsave(Order())", [UNGUARDED]),
        ("if not session.get('cart'): abort(400)\nsave(Order())", [UNGUARDED]),
        ("if request.headers['X-Api-Key'] != os.environ['API_KEY']: abort(401)\nsave(Order())", []),
        ("if not User.query.get(request.headers['X-User']): abort(401)\nsave(Order())", [UNGUARDED]),
        ("open('/srv/upload', 'wb').write(request.data)", [UNGUARDED]),
        ("db.session.execute(db.text('delete from \"order\"'))", [UNGUARDED]),
        (f"if not hmac.compare_digest({SIGNATURE}, request.headers['Sig']): abort(400)\nsave(Order())", []),
        (
            "if not hmac.compare_digest(request.headers['A'], request.headers['B']): abort(400)\nsave(Order())",
            [UNGUARDED],
        ),
        ("stripe.Webhook.construct_event(request.data, request.headers['Sig'], os.environ['KEY']); save(Order())", []),
        ("save(User(password_hash=bcrypt.hashpw(request.json['password'])))", []),
        ("save(User(password_hash='')); Order.query.delete()", [UNGUARDED]),
        ("user = User.query.get(request.json['id']); user.password_hash = ''", [UNGUARDED]),
        (LOGIN + "    user.failures += 1\n    abort(401)", []),
        ("signed_in(); save(Order()); save(Line())", [NON_ATOMIC]),
        ("signed_in(); db.session.add(Order()); save(Line())", []),
        ("signed_in()\nif request.args.get('a'): save(Order())\nelse: save(Line())", []),
        ("signed_in(); stripe.Charge.create(amount=1); save(Order())", [IRREVERSIBLE]),
        ("signed_in(); db.session.add(Order()); smtplib.SMTP().send_message(1); db.session.commit()", [IRREVERSIBLE]),
        ("signed_in(); save(Order()); stripe.Charge.create(amount=1)", []),
        ("signed_in(); httpx.get('https://rates.example'); save(Order())", []),
        (
            "signed_in(); stripe.Charge.create()\n"
            "try: save(Order()); int(request.data)\nexcept Exception: stripe.Refund.create(); raise",
            [],
        ),
        ("signed_in(); save(Order(code=request.json['code']))", ["UNVALIDATED_CONSTRAINED_WRITE"]),
        ("signed_in(); code = request.json['code']\nif len(code) > 9: abort(400)\nsave(Order(code=code))", []),
        ("signed_in(); Line.query.delete()", ["AGGREGATE_MEMBER_BYPASS"]),
        ("signed_in(); Line.query.filter_by(order_id=Order.query.get_or_404(1).id).delete()", []),
    ],
)
def test_with_flask_and_sqlalchemy(lines, rules):
    assert [each.rule for each in failed({"app.py": body(ALCHEMY, lines)})] == rules


@pytest.mark.parametrize(
    ("lines", "rules"),
    [
        ("order = Order.objects.create(); order.line_set.create()", [NON_ATOMIC]),
        ("with transaction.atomic():\n    order = Order.objects.create(); order.line_set.create()", []),
        ("send_mail(); Order.objects.create()", [IRREVERSIBLE]),
        ("with transaction.atomic():\n    Order.objects.create(); send_mail()", [IRREVERSIBLE]),
        ("with transaction.atomic():\n    Order.objects.create(); transaction.on_commit(lambda: send_mail())", []),
        ("order = Order(); order.code = request.POST['code']; order.save()", ["UNVALIDATED_CONSTRAINED_WRITE"]),
    ],
)
def test_with_django(lines, rules):
    assert [each.rule for each in failed(DJANGO | {"shop/views.py": body(VIEW, lines)})] == rules


def test_a_finding_has_the_path_from_the_entry_to_the_effect():
    (finding,) = failed({"app.py": body(ALCHEMY, "save(Order())")})
    assert (finding.route, finding.file, finding.line) == ("POST /it", "app.py", 29)
    assert [step[::2] for step in finding.path] == [("it", 34), ("save", 29)]
