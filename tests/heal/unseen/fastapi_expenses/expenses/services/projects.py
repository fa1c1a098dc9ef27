from sqlalchemy import select

from expenses.models import Project
from expenses.schemas import ProjectIn


async def list_all(session):
    return (await session.scalars(select(Project).order_by(Project.budget_cents))).all()


async def create(session, data: ProjectIn) -> Project:
    project = Project(code=data.code.upper(), title=data.title, budget_cents=data.budget_cents)
    session.add(project)
    await session.commit()
    return project
