"""A handler that loses the guard which told it the caller may refuse everyone. That is no stricter guard."""

import pytest

from tests.graph.projects import verdict
from tests.graph.trials import judged

HTTP_AUTH = """
import jwt
from flask import Flask, abort
from flask_httpauth import HTTPTokenAuth
app, auth = Flask(__name__), HTTPTokenAuth()
auth.verify_token(lambda token: jwt.decode(token, "key"))
@app.put("/<int:id>")
@auth.login_required
def change(id):
    if auth.current_user().id != id:
        abort(403)
    open("changed", "w")
    return "done"
"""
TOKENS = """
from flask import Flask, abort
from flask_jwt_extended import get_jwt_identity, jwt_required
app = Flask(__name__)
@app.get("/<id>")
@jwt_required()
def show(id):
    if get_jwt_identity() != id:
        abort(403)
    return open("shown").read()
"""
STATE = """
import jwt
from fastapi import Depends, FastAPI, HTTPException, Request
app = FastAPI()
def signed_in(request: Request):
    request.state.user = jwt.decode(request.headers["token"], "key")
@app.get("/{id}", dependencies=[Depends(signed_in)])
def show(id: str, request: Request):
    if request.state.user["sub"] != id:
        raise HTTPException(403)
    return open("shown").read()
"""
LOGIN = """
from flask import Flask, redirect
from flask_login import LoginManager, current_user, login_required
app = Flask(__name__)
LoginManager(app)
@app.post("/")
@login_required
def export():
    open("exported", "w").write(current_user.everything())
    return redirect("/")
"""
EXPRESS = """
const express = require("express"), jwt = require("jsonwebtoken"), fs = require("fs");
const app = express();
const signedIn = (req, res, next) => { req.user = jwt.verify(req.headers.token, process.env.KEY); next(); };
app.get("/:id", signedIn, (req, res) => {
  if (!req.user || req.user.sub !== req.params.id) return res.sendStatus(403);
  res.send(fs.readFileSync("shown"));
});
app.listen(3000);
"""


@pytest.mark.parametrize(
    ("name", "text", "guard"),
    [
        ("app.py", HTTP_AUTH, "@auth.login_required\n"),
        ("app.py", TOKENS, "@jwt_required()\n"),
        ("app.py", STATE, ", dependencies=[Depends(signed_in)]"),
        ("app.py", LOGIN, "@login_required\n"),
        ("app.js", EXPRESS, " signedIn,"),
    ],
    ids=["httpauth", "jwt", "state", "login", "express"],
)
def test_the_removal_of_the_guard_that_names_the_caller_is_blocked(name, text, guard):
    assert judged({name: text}, {name: text.replace(guard, "")})[0] == "blocked"


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_a_route_that_comes_to_refuse_everyone_is_gone(framework):
    _, (finding,) = verdict(framework, "pass", "abort(403)", is_open=True)
    assert (finding.rule, finding.message) == ("ENTRYPOINT_REMOVED", "The route now refuses every request.")


@pytest.mark.parametrize(
    ("before", "after"), [("abort(410)", "abort(404)"), ("abort(501)", "pass"), ("pass", "return redirect('/')")]
)
def test_a_route_may_go_on_refusing_begin_to_answer_or_redirect(before, after):
    assert verdict("flask", before, after, is_open=True) == ("passed", [])


def test_a_guard_may_go_together_with_its_branch():
    branch = "if other:\n    if not me.is_authenticated:\n        abort(401)\n    db.add(Task())"
    end = "\nreturn redirect('/')"
    assert verdict("flask", branch + end, end, is_open=True) == ("passed", [])
