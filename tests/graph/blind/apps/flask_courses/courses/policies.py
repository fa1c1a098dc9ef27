from flask import abort, g

from .models import Enrolment, Rank


def runs_course(user, course):
    return course.teacher_id == user.id or user.rank >= Rank.ADMIN


def may_read_work(user, submission):
    if submission.student_id == user.id:
        return True
    return runs_course(user, submission.course)


def demand_teacher(course):
    if not runs_course(g.user, course):
        abort(403)


def demand_enrolment(course_id):
    seat = Enrolment.query.filter_by(course_id=course_id, student_id=g.user.id).first()
    if seat is None:
        abort(403)
