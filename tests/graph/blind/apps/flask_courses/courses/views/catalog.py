from flask import Blueprint, g, jsonify, request

from ..auth import rank_at_least, token_needed
from ..models import Course, Enrolment, Rank, db
from ..policies import demand_teacher
from ..services import fetch_or_404

bp = Blueprint("catalog", __name__)


@bp.get("")
def list_courses():
    page = request.args.get("page", 1, type=int)
    courses = Course.query.order_by(Course.title).offset(page * 20).limit(20)
    return jsonify([course.to_dict() for course in courses])


@bp.post("")
@rank_at_least(Rank.TEACHER)
def create_course():
    course = Course(title=request.json["title"], teacher_id=g.user.id)
    db.add(course)
    db.commit()
    return course.to_dict(), 201


@bp.patch("/<int:course_id>")
@rank_at_least(Rank.TEACHER)
def rename_course(course_id):
    course = fetch_or_404(Course, course_id)
    demand_teacher(course)
    course.title = request.json["title"]
    db.commit()
    return course.to_dict()


@bp.get("/<int:course_id>/roster")
@rank_at_least(Rank.TEACHER)
def roster(course_id):
    demand_teacher(fetch_or_404(Course, course_id))
    seats = Enrolment.query.filter_by(course_id=course_id)
    return jsonify([seat.student.to_dict() for seat in seats])


@bp.post("/<int:course_id>/enrol")
@token_needed
def enrol(course_id):
    course = fetch_or_404(Course, course_id)
    seat = Enrolment(course_id=course.id, student_id=g.user.id)
    db.add(seat)
    db.commit()
    return {"id": seat.id}, 201
