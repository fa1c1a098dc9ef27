from models import Base, Bike, Ride, Rider, SessionLocal, Station, engine
from security import hasher

Base.metadata.create_all(engine)
with SessionLocal() as db:
    hashed = hasher.hash("pedal-Quartz-81")
    db.add_all(
        [
            Rider(id=1, email="orvane@example.com", password_hash=hashed, credit_cents=2000),
            Rider(id=2, email="teskil@example.com", password_hash=hashed, credit_cents=750),
            Rider(id=3, email="wendrix@example.com", password_hash=hashed, credit_cents=300, is_staff=True),
            Station(id=1, label="Harbour", rate_cents=15),
            Station(id=2, label="Hilltop", rate_cents=22),
            Bike(id=1, station_id=1, rate_cents=30),
            Bike(id=2, station_id=1, rate_cents=18),
            Bike(id=3, station_id=2, rate_cents=None),
            Ride(id=11, rider_id=1, bike_id=1, status="done", minutes=20, fare_cents=600),
            Ride(id=12, rider_id=1, bike_id=2, status="done", minutes=10, fare_cents=180),
            Ride(id=13, rider_id=1, bike_id=3, status="open"),
            Ride(id=14, rider_id=2, bike_id=1, status="open"),
        ]
    )
    db.commit()
