import uuid
from datetime import datetime

from expenses.models import Base, Claim, PayoutAccount, Project, User
from expenses.security import hash_password
from sqlalchemy import create_engine
from sqlalchemy.orm import Session


def key(name):
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.example.org")


engine = create_engine("sqlite:///expenses.db")
Base.metadata.create_all(engine)
with Session(engine) as session:
    for name in ("finance", "sales", "support", "field"):
        role = "finance" if name == "finance" else "employee"
        hashed = hash_password(f"{name}-pass-1")
        session.add(User(id=key(name), email=f"{name}@example.org", password_hash=hashed, role=role))
    session.add(Project(id=key("fair"), code="FAIR", title="Trade fair", budget_cents=500000))
    session.add(Project(id=key("ops"), code="OPS", title="Operations", budget_cents=120000))
    for name, ref, archived in [
        ("sales", "ba_71c2", False),
        ("support", "ba_09fe", True),
        ("support", "ba_55d1", False),
        ("field", "ba_c3a8", False),
    ]:
        session.add(PayoutAccount(user_id=key(name), provider_ref=ref, archived=archived))
        session.flush()
    rows = [
        ("sales", "Rail desk", 8900),
        ("sales", "Print shop", 2350),
        ("support", "Cable store", 4100),
        ("field", "Fuel stop", 6075),
        ("field", None, 1820),  # imported from the card feed, which may lack a merchant
    ]
    for number, (name, merchant, cents) in enumerate(rows, 1):
        session.add(
            Claim(
                id=key(f"claim{number}"),
                owner_id=key(name),
                project_id=key("ops"),
                merchant=merchant,
                currency="EUR",
                amount_cents=cents,
                home_cents=cents,
                created_at=datetime(2025, 3, number, 9),
            )
        )
    session.commit()
