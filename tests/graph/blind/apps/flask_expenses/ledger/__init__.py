import os

from flask import Flask

from . import auth, expenses, staff


def create_app():
    app = Flask(__name__)
    app.secret_key = os.environ["SECRET_KEY"]
    app.before_request(auth.load_user)
    for blueprint in (auth.bp, expenses.bp, staff.bp):
        app.register_blueprint(blueprint)
    return app
