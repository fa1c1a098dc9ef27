from flask import Blueprint, abort, jsonify, request
from flask.views import MethodView
from flask_jwt_extended import current_user, jwt_required
from sqlalchemy import text

from .auth import roles_required
from .models import Page, db

bp = Blueprint("pages", __name__)


@bp.get("/search")
def search():
    rows = db.session.execute(
        text("SELECT id, title FROM pages WHERE published = true AND title LIKE :q"),
        {"q": f"%{request.args.get('q', '')}%"},
    )
    return jsonify([dict(row) for row in rows.mappings()])


class PageList(MethodView):
    decorators = (jwt_required(),)

    def get(self):
        pages = Page.query.filter_by(author_id=current_user.id).order_by(Page.id).all()
        return jsonify([page.to_dict() for page in pages])

    @roles_required("editor", "admin")
    def post(self):
        data = request.get_json()
        page = Page(title=data["title"], author_id=current_user.id)
        db.session.add(page)
        db.session.commit()
        return page.to_dict(), 201


class PageItem(MethodView):
    decorators = (jwt_required(),)

    def get(self, page_id):
        page = db.get_or_404(Page, page_id)
        if not page.published and page.author_id != current_user.id:
            abort(404)
        return page.to_dict()

    def put(self, page_id):
        page = db.get_or_404(Page, page_id)
        if not page.editable_by(current_user):
            abort(403)
        page.body = request.get_json()["body"]
        db.session.commit()
        return page.to_dict()

    def delete(self, page_id):
        page = db.get_or_404(Page, page_id)
        if page.author_id != current_user.id:
            return {"error": "forbidden"}, 403
        db.session.delete(page)
        db.session.commit()
        return "", 204


@bp.get("/bookmarks")
@jwt_required()
def bookmarks():
    sql = "SELECT id, url FROM bookmarks WHERE user_id = :uid"
    rows = db.session.execute(text(sql), {"uid": current_user.id})
    return jsonify([{"id": row.id, "url": row.url} for row in rows])


@bp.delete("/bookmarks/<int:bookmark_id>")
@jwt_required()
def delete_bookmark(bookmark_id):
    db.session.execute(
        text("DELETE FROM bookmarks WHERE id = :id AND user_id = :uid"),
        {"id": bookmark_id, "uid": current_user.id},
    )
    db.session.commit()
    return "", 204


bp.add_url_rule("/pages", view_func=PageList.as_view("list"))
bp.add_url_rule("/pages/<int:page_id>", view_func=PageItem.as_view("item"))
