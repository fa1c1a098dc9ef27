from pydantic import BaseModel, ConfigDict, Field


class OrderIn(BaseModel):
    reference: str = Field(max_length=40)
    total_cents: int = Field(ge=0)


class OrderPatch(BaseModel):
    note: str | None = None


class OrderOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: int
    reference: str
    status: str


class TenantOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: int
    name: str
