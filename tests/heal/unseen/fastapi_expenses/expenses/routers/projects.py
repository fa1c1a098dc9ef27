from fastapi import APIRouter, Depends

from expenses.db import Session
from expenses.schemas import ProjectIn, ProjectOut
from expenses.security import current_user, require_role
from expenses.services import projects

router = APIRouter(prefix="/projects", dependencies=[Depends(current_user)])


@router.get("", response_model=list[ProjectOut])
async def list_projects(session: Session):
    return await projects.list_all(session)


@router.post("", response_model=ProjectOut, status_code=201, dependencies=[Depends(require_role("finance"))])
async def create_project(body: ProjectIn, session: Session):
    return await projects.create(session, body)
