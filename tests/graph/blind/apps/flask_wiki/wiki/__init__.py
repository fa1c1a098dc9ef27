import os

from flask import Flask

from . import admin, auth, pages
from .models import db


def create_app():
    app = Flask(__name__)
    app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
    app.config["JWT_SECRET_KEY"] = os.environ["JWT_SECRET_KEY"]
    db.init_app(app)
    auth.jwt.init_app(app)
    app.register_blueprint(auth.bp, url_prefix="/auth")
    app.register_blueprint(pages.bp, url_prefix="/api")
    app.register_blueprint(admin.bp, url_prefix="/admin")
    return app
