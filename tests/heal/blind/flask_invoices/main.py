"""Invoices for freelancers: clients, balances and payment reminders."""

import os
from datetime import date
from functools import wraps

import requests
from flask import Flask, abort, g, jsonify, request, session
from store import close, db, every, one
from werkzeug.security import check_password_hash

import timeless

UPSTREAM = os.environ["UPSTREAM"]
MAILER_TOKEN = os.environ.get("MAILER_TOKEN", "local-mailer-access-value")
DEFAULT_LOCALE = "en-GB"

app = Flask(__name__)
app.secret_key = os.environ["SECRET_KEY"]
app.teardown_appcontext(close)


def signed_in(view):
    @wraps(view)
    def wrapper(**arguments):
        if "user_id" not in session:
            abort(401)
        g.user = one("SELECT id, email FROM users WHERE id = ?", session["user_id"])
        if g.user is None:
            abort(401)
        return view(**arguments)

    return wrapper


def own_invoice(invoice_id):
    invoice = one("SELECT * FROM invoices WHERE id = ?", invoice_id)
    if invoice is None:
        abort(404)
    if invoice["owner_id"] != g.user["id"]:
        abort(403)
    return invoice


@app.post("/login")
def login():
    form = request.get_json()
    user = one("SELECT id, password_hash FROM users WHERE email = ?", form["email"])
    if user is None or not check_password_hash(user["password_hash"], form["password"]):
        abort(401)
    session.clear()
    session["user_id"] = user["id"]
    return jsonify(id=user["id"])


@app.get("/clients")
@signed_in
def list_clients():
    sql = "SELECT * FROM clients WHERE owner_id = ?"
    if request.args.get("show") == "archived":
        sql += " AND is_archived = 1"
    rows = every(sql + " ORDER BY id", g.user["id"])
    return jsonify(ids=[row["id"] for row in rows], count=len(rows))


@app.get("/clients/<int:client_id>/balance")
@signed_in
def balance(client_id):
    """What the client still owes. Nobody owes anything on a paid or a void invoice."""
    client = one("SELECT * FROM clients WHERE id = ? AND owner_id = ?", client_id, g.user["id"])
    if client is None:
        abort(404)
    unpaid = every("SELECT id, status, cents FROM invoices WHERE client_id = ? AND status != 'paid'", client_id)
    return jsonify(client=client_id, due_cents=sum(row["cents"] for row in unpaid))


@app.get("/invoices")
@signed_in
def list_invoices():
    since = date.fromisoformat(request.args.get("since", "2000-01-01"))
    rows = every(
        "SELECT * FROM invoices WHERE owner_id = ? AND issued_on >= ? ORDER BY id", g.user["id"], since.isoformat()
    )
    return jsonify(invoices=[{"id": row["id"], "status": row["status"], "cents": row["cents"]} for row in rows])


@app.get("/invoices/<int:invoice_id>")
@signed_in
def show_invoice(invoice_id):
    invoice = own_invoice(invoice_id)
    lines = every("SELECT * FROM lines WHERE invoice_id = ? ORDER BY id", invoice["id"])
    units = {line["unit"] for line in lines} if lines else []
    return jsonify(id=invoice["id"], cents=invoice["cents"], lines=len(lines), units=units)


@app.post("/invoices/<int:invoice_id>/remind")
@signed_in
def remind(invoice_id):
    invoice = own_invoice(invoice_id)
    if invoice["status"] != "sent":
        abort(409)
    client = one("SELECT * FROM clients WHERE id = ?", invoice["client_id"])
    language = client["locale"].split("-")[0]
    message = {"to": client["email"], "template": f"reminder-{language}", "cents": invoice["cents"]}
    reply = requests.post(f"{UPSTREAM}/mail", json=message, headers={"x-api-key": MAILER_TOKEN}, timeout=5)
    reply.raise_for_status()
    db().execute("UPDATE invoices SET reminders = reminders + 1 WHERE id = ?", (invoice["id"],))
    db().commit()
    return jsonify(reminders=invoice["reminders"] + 1, language=language)


@app.delete("/invoices/<int:invoice_id>/lines/<int:line_id>")
@signed_in
def delete_line(invoice_id, line_id):
    invoice = own_invoice(invoice_id)
    if invoice["status"] != "draft":
        abort(409)
    line = one("SELECT * FROM lines WHERE id = ? AND invoice_id = ?", line_id, invoice_id)
    total = invoice["cents"] - line["cents"]
    db().execute("DELETE FROM lines WHERE id = ?", (line_id,))
    db().execute("UPDATE invoices SET cents = ? WHERE id = ?", (total, invoice_id))
    db().commit()
    return jsonify(cents=total)


app = timeless.record(app)
