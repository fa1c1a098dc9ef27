from pydantic import BaseModel, Field, field_validator


class InvoiceIn(BaseModel):
    title: str = Field(min_length=1, max_length=80)
    amount: int = Field(gt=0)
    currency: str

    @field_validator("currency")
    @classmethod
    def known_currency(cls, value):
        if value not in ("EUR", "USD"):
            raise ValueError("unknown currency")
        return value


class Line(BaseModel):
    label: str
    price: int = Field(ge=1)


class Batch(BaseModel):
    lines: list[Line]
