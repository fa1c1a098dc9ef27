from flask import Blueprint, abort, g, jsonify, request
from flask.views import MethodView

from ..auth import rank_at_least, token_needed
from ..models import Note, Rank, Submission, db
from ..policies import demand_enrolment, demand_teacher, may_read_work
from ..services import fetch_or_404, record_score

bp = Blueprint("coursework", __name__)


@bp.post("/courses/<int:course_id>/submissions")
@token_needed
def hand_in(course_id):
    demand_enrolment(course_id)
    work = Submission(course_id=course_id, student_id=g.user.id, body=request.json["body"])
    db.add(work)
    db.commit()
    return work.to_dict(), 201


@bp.put("/submissions/<int:submission_id>/score")
@rank_at_least(Rank.TEACHER)
def grade(submission_id):
    work = fetch_or_404(Submission, submission_id)
    demand_teacher(work.course)
    record_score(work, int(request.json["score"]))
    return work.to_dict()


class SubmissionView(MethodView):
    decorators = (token_needed,)

    def get(self, submission_id):
        work = fetch_or_404(Submission, submission_id)
        if not may_read_work(g.user, work):
            abort(403)
        return work.to_dict()

    def delete(self, submission_id):
        work = fetch_or_404(Submission, submission_id)
        if work.student_id != g.user.id:
            return {"error": "not your submission"}, 403
        db.delete(work)
        db.commit()
        return "", 204


class PersonalView(MethodView):
    decorators = (token_needed,)
    model = None

    def own_rows(self):
        return self.model.query.filter_by(author_id=g.user.id)


class NoteList(PersonalView):
    model = Note

    def get(self):
        return jsonify([{"id": note.id, "text": note.text} for note in self.own_rows()])

    def post(self):
        note = Note(author_id=g.user.id, text=request.json["text"])
        db.add(note)
        db.commit()
        return {"id": note.id}, 201


class NoteItem(PersonalView):
    model = Note

    def delete(self, note_id):
        self.own_rows().filter_by(id=note_id).delete()
        db.commit()
        return "", 204


bp.add_url_rule("/submissions/<int:submission_id>", view_func=SubmissionView.as_view("work"))
bp.add_url_rule("/notes", view_func=NoteList.as_view("notes"))
bp.add_url_rule("/notes/<int:note_id>", view_func=NoteItem.as_view("note"))
