from enum import IntEnum

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Integer,
    String,
    Text,
    UniqueConstraint,
)
from sqlalchemy.orm import declarative_base, relationship, scoped_session, sessionmaker

db = scoped_session(sessionmaker())
Base = declarative_base()
Base.query = db.query_property()


class Rank(IntEnum):
    STUDENT = 10
    TEACHER = 20
    REGISTRAR = 30
    ADMIN = 40


class User(Base):
    __tablename__ = "users"
    PUBLIC_FIELDS = ("id", "email", "name", "rank")

    id = Column(Integer, primary_key=True)
    email = Column(String(200), unique=True, nullable=False)
    name = Column(String(100), nullable=False)
    password_hash = Column(String(255), nullable=False)
    rank = Column(Integer, nullable=False, default=Rank.STUDENT)

    def to_dict(self):
        return {field: getattr(self, field) for field in self.PUBLIC_FIELDS}


class Course(Base):
    __tablename__ = "courses"

    id = Column(Integer, primary_key=True)
    title = Column(String(200), nullable=False)
    teacher_id = Column(ForeignKey("users.id"), nullable=False)

    def to_dict(self):
        return {"id": self.id, "title": self.title}


class Enrolment(Base):
    __tablename__ = "enrolments"
    __table_args__ = (UniqueConstraint("course_id", "student_id"),)

    id = Column(Integer, primary_key=True)
    course_id = Column(ForeignKey("courses.id"), nullable=False)
    student_id = Column(ForeignKey("users.id"), nullable=False)
    paid = Column(Boolean, nullable=False, default=False)
    student = relationship(User)


class Submission(Base):
    __tablename__ = "submissions"
    __table_args__ = (CheckConstraint("score BETWEEN 0 AND 100"),)

    id = Column(Integer, primary_key=True)
    course_id = Column(ForeignKey("courses.id"), nullable=False)
    student_id = Column(ForeignKey("users.id"), nullable=False)
    body = Column(Text, nullable=False)
    score = Column(Integer)
    course = relationship(Course)

    def to_dict(self):
        return {"id": self.id, "body": self.body, "score": self.score}


class Note(Base):
    __tablename__ = "notes"

    id = Column(Integer, primary_key=True)
    author_id = Column(ForeignKey("users.id"), nullable=False)
    text = Column(Text, nullable=False)
