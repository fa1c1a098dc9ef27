from fastapi import APIRouter, BackgroundTasks, HTTPException
from sqlalchemy import select

from ..db import Db
from ..deps import Clinician, SignedIn
from ..models import LabResult, Prescription, Role
from ..schemas import LabResultOut, PrescriptionIn, PrescriptionOut
from ..services import pharmacy

router = APIRouter(tags=["records"])


@router.get("/prescriptions", response_model=list[PrescriptionOut])
def list_prescriptions(db: Db, user: SignedIn):
    return db.query(Prescription).filter_by(patient_id=user.id, revoked=False).all()


@router.post("/prescriptions", response_model=PrescriptionOut, status_code=201)
def prescribe(body: PrescriptionIn, db: Db, doctor: Clinician, tasks: BackgroundTasks):
    prescription = Prescription(prescriber_id=doctor.id, patient_id=body.patient_id, drug=body.drug)
    db.add(prescription)
    db.commit()
    tasks.add_task(pharmacy.transmit, prescription)
    return prescription


@router.post("/prescriptions/{prescription_id}/revoke", response_model=PrescriptionOut)
def revoke_prescription(prescription_id: int, db: Db, doctor: Clinician):
    prescription = db.get(Prescription, prescription_id)
    if prescription is None:
        raise HTTPException(404, "No such prescription")
    if prescription.prescriber_id != doctor.id and doctor.role != Role.ADMIN:
        raise HTTPException(403, "Only the prescriber may revoke")
    prescription.revoked = True
    db.commit()
    return prescription


@router.get("/lab-results/{result_id}", response_model=LabResultOut)
def read_lab_result(result_id: int, db: Db, user: SignedIn):
    result = db.scalar(select(LabResult).where(LabResult.id == result_id, LabResult.patient_id == user.id))
    if result is None:
        raise HTTPException(404, "No such result")
    return result
