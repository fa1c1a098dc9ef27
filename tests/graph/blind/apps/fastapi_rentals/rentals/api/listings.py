from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from sqlalchemy import select

from ..db import Db
from ..models import Listing
from ..repositories import FavouriteRepository
from ..schemas import ListingIn, ListingOut
from ..security import Actor, HostActor

router = APIRouter()
Favourites = Annotated[FavouriteRepository, Depends()]


def managed_listing(listing_id: int, db: Db, user: HostActor) -> Listing:
    listing = db.get(Listing, listing_id)
    if listing is None or listing.host_id != user.id:
        raise HTTPException(404, "No such listing")
    return listing


ManagedListing = Annotated[Listing, Depends(managed_listing)]


@router.get("/listings", response_model=list[ListingOut])
def browse(db: Db, city: str | None = None):
    query = select(Listing).where(Listing.archived.is_(False))
    if city:
        query = query.where(Listing.city == city)
    return db.scalars(query.limit(50)).all()


@router.post("/listings", response_model=ListingOut, status_code=201)
def create_listing(body: ListingIn, db: Db, user: HostActor):
    listing = Listing(host_id=user.id, **body.model_dump())
    db.add(listing)
    db.commit()
    return listing


@router.put("/listings/{listing_id}", response_model=ListingOut)
def update_listing(body: ListingIn, listing: ManagedListing, db: Db):
    for field, value in body.model_dump().items():
        setattr(listing, field, value)
    db.commit()
    return listing


@router.delete("/listings/{listing_id}", status_code=204)
def archive_listing(listing: ManagedListing, db: Db):
    listing.archived = True
    db.commit()


@router.post("/listings/{listing_id}/favourite", status_code=204)
def add_favourite(listing_id: int, user: Actor, favourites: Favourites):
    favourites.add(user.id, listing_id)


@router.delete("/favourites/{favourite_id}", status_code=204)
def remove_favourite(favourite_id: int, user: Actor, favourites: Favourites):
    favourites.remove(user.id, favourite_id)
