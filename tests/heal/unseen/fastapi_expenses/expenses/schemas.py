import uuid

from pydantic import BaseModel, ConfigDict, Field


class Login(BaseModel):
    email: str
    password: str


class Token(BaseModel):
    access_token: str
    token_type: str = "bearer"


class ProjectIn(BaseModel):
    code: str = Field(min_length=2, max_length=12)
    title: str
    budget_cents: int = Field(ge=0)


class ProjectOut(ProjectIn):
    model_config = ConfigDict(from_attributes=True)
    id: uuid.UUID


class ClaimIn(BaseModel):
    project_id: uuid.UUID
    merchant: str = Field(min_length=1)
    currency: str = Field(min_length=3, max_length=3)
    amount_cents: int = Field(gt=0)


class ClaimOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: uuid.UUID
    project_id: uuid.UUID
    merchant: str
    currency: str
    amount_cents: int
    home_cents: int
    status: str
    transfer_ref: str | None
