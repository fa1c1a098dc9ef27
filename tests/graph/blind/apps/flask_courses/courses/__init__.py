import os

from flask import Flask
from sqlalchemy import create_engine

from .auth import identify_caller
from .models import db
from .views import accounts, billing, catalog, coursework, registrar


def create_app():
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=os.environ["SECRET_KEY"],
        BILLING_SECRET=os.environ["BILLING_SECRET"],
    )
    db.configure(bind=create_engine(os.environ.get("DATABASE_URL", "sqlite:///courses.db")))
    app.before_request(identify_caller)

    @app.teardown_appcontext
    def close_session(error):
        db.remove()

    app.register_blueprint(accounts.bp)
    app.register_blueprint(catalog.bp, url_prefix="/courses")
    app.register_blueprint(coursework.bp)
    app.register_blueprint(registrar.bp, url_prefix="/registrar")
    app.register_blueprint(billing.bp)
    return app
