from cachelib import SimpleCache
from flask import abort

from .models import Submission, db

cache = SimpleCache(default_timeout=60)


def fetch_or_404(model, key):
    row = db.get(model, key)
    if row is None:
        abort(404)
    return row


def transcript_for(student_id):
    key = f"transcript:{student_id}"
    rows = cache.get(key)
    if rows is None:
        graded = Submission.query.filter(
            Submission.student_id == student_id,
            Submission.score.is_not(None),
        )
        rows = [{"course": work.course.title, "score": work.score} for work in graded]
        cache.set(key, rows)
    return rows


def record_score(submission, score):
    submission.score = score
    db.commit()
