from fastapi import APIRouter, Depends
from pydantic import BaseModel

from ..security import signed_by_psp
from ..services import Bookings

router = APIRouter(prefix="/hooks", dependencies=[Depends(signed_by_psp)])


class PaymentEvent(BaseModel):
    kind: str
    reference: int


@router.post("/payments", status_code=204)
def payment_event(event: PaymentEvent, service: Bookings):
    if event.kind == "payment.settled":
        service.mark_paid(event.reference)
