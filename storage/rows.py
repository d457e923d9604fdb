"""Rows are pydantic models, whose lists and objects are stored as JSON.

sqlite-utils' insert and update look at the schema on each call, which slows a card by a fifth.
"""

import secrets
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_core import from_json, to_json

from storage.database import Database

Value = TypeVar("Value")
Json = Annotated[Value, BeforeValidator(lambda v: from_json(v) if isinstance(v, str) else v)]
_AS_THEY_ARE = (str, int, float)
_AS_JSON = (BaseModel, dict, list, tuple, set, frozenset)


def parsed_once(model: type[BaseModel]) -> BeforeValidator:
    """In place of `Json`, for a frozen value that is large and is read several times a note."""
    parse = lru_cache(maxsize=256)(model.model_validate_json)
    return BeforeValidator(lambda value: parse(value) if isinstance(value, str) else value)


def new_id() -> str:
    """Random, so a button from another deployment or an older backup matches no row here."""
    return secrets.token_hex(8)


def _as_stored(value: Any) -> Any:
    if value is None or isinstance(value, _AS_THEY_ARE):
        return value
    return to_json(value).decode() if isinstance(value, _AS_JSON) else str(value)


class Row(BaseModel):
    id: str = Field(default_factory=new_id)


Model = TypeVar("Model", bound=BaseModel)


class Rows(Generic[Model]):
    name: ClassVar[str]
    key: ClassVar[str] = "id"
    row: type[Model]

    def __init__(self, db: Database) -> None:
        self.db, self._columns = db, tuple(self.row.model_fields)

    def get(self, key: str | None) -> Model | None:
        return self._first(f"{self.key} = ?", key) if key else None

    def has(self, key: str) -> bool:
        return bool(self.db.value(f"SELECT 1 FROM {self.name} WHERE {self.key} = ?", key))

    def __getitem__(self, key: str) -> Model:
        if (row := self.get(key)) is None:
            raise KeyError(key)
        return row

    def all(self) -> list[Model]:
        return self._where("true")

    def add(self, *rows: Model) -> None:
        columns = self._columns
        sql = f"INSERT INTO {self.name} ({', '.join(columns)}) VALUES ({self.db.slots(columns)})"
        self.db.write_many(sql, [[_as_stored(getattr(row, c)) for c in columns] for row in rows])

    def update(self, row: Model, **changes: Any) -> None:
        """Write just these columns, to the database and to `row`."""
        for column, value in changes.items():
            setattr(row, column, value)
        sql = f"UPDATE {self.name} SET {' = ?, '.join(changes)} = ? WHERE {self.key} = ?"
        self.db.write(sql, *map(_as_stored, changes.values()), getattr(row, self.key))

    def _where(
        self, where: str, *values: Any, order: str = "rowid", limit: int = -1
    ) -> list[Model]:
        sql = f"SELECT * FROM {self.name} WHERE {where} ORDER BY {order} LIMIT {limit}"
        return [self.row.model_validate(each) for each in self.db.records(sql, *values)]

    def _first(self, where: str, *values: Any, order: str = "rowid") -> Model | None:
        return next(iter(self._where(where, *values, order=order, limit=1)), None)

    def _last(self, where: str, *values: Any) -> Model | None:
        return self._first(where, *values, order="rowid DESC")
