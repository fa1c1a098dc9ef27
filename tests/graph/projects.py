"""One small app in each framework, whose only route has the body that a test gives."""

import textwrap

from sparda.cache import Cache
from tests.graph.trials import judged

CACHE = Cache()
_MODELS = """
class User(Base):
    __tablename__ = "user"
    id = Column(Integer, primary_key=True)
    email = Column(String, unique=True)
    password = Column(String)
    role = Column(String)
    is_admin = Column(Boolean)
    is_invited = Column(Boolean)
    projects = relationship("Project")

class Project(Base):
    __tablename__ = "project"
    id = Column(Integer, primary_key=True)
    owner_id = Column(Integer, ForeignKey("user.id"))
    name = Column(String)
    status = Column(String)
    published = Column(Boolean)
    is_private = Column(Boolean)
    archived = Column(Boolean)
    tasks = relationship("Task")

class Member(Base):
    __tablename__ = "member"
    id = Column(Integer, primary_key=True)
    project_id = Column(Integer, ForeignKey("project.id"))
    user_id = Column(Integer, ForeignKey("user.id"))
    role = Column(String)

class Task(Base):
    __tablename__ = "task"
    id = Column(Integer, primary_key=True)
    project_id = Column(Integer, ForeignKey("project.id"))
    done = Column(Boolean)
    project = relationship("Project")

class Share(Base):
    __tablename__ = "share"
    id = Column(Integer, primary_key=True)
    url = Column(String)
    password = Column(String)

class Player(Base):
    __tablename__ = "player"
    id = Column(Integer, primary_key=True)
    email = Column(String)
    password = Column(String)
"""
_ALCHEMY = """
from sqlalchemy import Boolean, Column, ForeignKey, Integer, String, delete, or_, select, text, update
from sqlalchemy.orm import DeclarativeBase, Session, relationship
"""
_FASTAPI = f"""
import os, jwt
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.responses import RedirectResponse as redirect
{_ALCHEMY}
app = FastAPI()
class Base(DeclarativeBase): ...
{_MODELS}
def abort(status):
    raise HTTPException(status)

def answer(value):
    return value

def signed_in(authorization: str = Header(), db: Session = Depends(Session)):
    return db.get(User, jwt.decode(authorization, os.environ["KEY"])["sub"]) or abort(401)

@app.post("/it/{{key}}")
def it(key: int, other_id: int, db: Session = Depends(Session), GUARD):
    other = other_id
"""
_FLASK = f"""
from flask import Flask, abort, jsonify as answer, redirect, render_template, request
from flask_login import LoginManager, current_user as me, login_required
from flask_sqlalchemy import SQLAlchemy
{_ALCHEMY}
app = Flask(__name__)
store = SQLAlchemy(app)
Base, db = store.Model, store.session
{_MODELS}
LoginManager(app).user_loader(lambda number: db.get(User, number))

@app.post("/it/<int:key>")
GUARD
def it(key):
    other = request.args["other_id"]
"""
_DJANGO = {
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'work.settings')",
    "work/__init__.py": "",
    "work/settings.py": "ROOT_URLCONF = 'work.urls'\nAUTH_USER_MODEL = 'work.User'\nINSTALLED_APPS = ['work']",
    "work/urls.py": "from django.urls import path\nfrom .views import it\nurlpatterns = [path('it/<int:key>', it)]",
    "work/models.py": """
from django.contrib.auth.models import AbstractUser
from django.db import models

class User(AbstractUser):
    role = models.TextField()

class Project(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="projects")
    name = models.TextField()
    status = models.TextField()
    published = models.BooleanField()
    is_private = models.BooleanField()
    archived = models.BooleanField()

class Member(models.Model):
    project = models.ForeignKey(Project, models.PROTECT)
    user = models.ForeignKey(User, models.PROTECT)
    role = models.TextField()

class Task(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="tasks")
    done = models.BooleanField()

class Share(models.Model):
    url = models.TextField()
    password = models.TextField()

class Player(models.Model):
    email = models.TextField()
    password = models.TextField()
""",
}
_VIEW = """
from django.contrib.auth.decorators import login_required
from django.db.models import Q, Subquery
from django.http import HttpResponse, JsonResponse as answer
from django.shortcuts import get_object_or_404, redirect, render
from .models import Member, Player, Project, Share, Task, User

GUARD
def it(request, key):
    me, other = request.user, request.GET["other"]
"""


def app(framework, body, is_open=False):
    """The body has `me`, `key` from the path and `other` from the query. Outside Django, it has the session `db`."""
    start = {"fastapi": _FASTAPI, "flask": _FLASK, "django": _VIEW}[framework]
    guard = "" if is_open else "me=Depends(signed_in)" if framework == "fastapi" else "@login_required"
    text = start.replace("GUARD", guard) + textwrap.indent(f"{textwrap.dedent(body)}\nreturn answer({{}})\n", "    ")
    return _DJANGO | {"work/views.py": text} if framework == "django" else {"main.py": text}


def verdict(framework, before, after, is_open=False):
    assert before != after
    return judged(app(framework, before, is_open), app(framework, after, is_open), CACHE)


def cases(alchemy, django):
    """Those for SQLAlchemy run under both of its frameworks."""
    listed = {"fastapi": alchemy, "flask": alchemy, "django": django}
    return [(name, *(each if type(each) is tuple else (each,))) for name in listed for each in listed[name]]
