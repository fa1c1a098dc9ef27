from fastapi import APIRouter, Depends, Request

from ..db import Db
from ..deps import check_lab_signature
from ..models import LabResult

router = APIRouter(prefix="/hooks", tags=["hooks"])


@router.post("/lab", status_code=202, dependencies=[Depends(check_lab_signature)])
async def receive_lab_result(request: Request, db: Db):
    event = await request.json()
    db.add(LabResult(reference=event["reference"], patient_id=event["patient"], summary=event["summary"]))
    db.commit()
    return {"accepted": True}
