from flask import Flask

from .extensions import csrf, db, login_manager
from .settings import Config
from .views import auth, catalog, desk, loans, payments


def create_app(config=Config):
    app = Flask(__name__, static_folder=None)
    app.config.from_object(config)

    db.init_app(app)
    login_manager.init_app(app)
    csrf.init_app(app)

    app.register_blueprint(auth.bp, url_prefix="/auth")
    app.register_blueprint(catalog.bp)
    app.register_blueprint(loans.bp)
    app.register_blueprint(desk.bp, url_prefix="/desk")
    app.register_blueprint(payments.bp, url_prefix="/payments")
    return app
