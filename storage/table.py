"""Rows as dataclasses: each field is the column of the same name."""

import json
import secrets
from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_origin

from pydantic import BaseModel

from storage.database import Database

Row = TypeVar("Row")


def new_id() -> str:
    """Random, so a button from another deployment or an older backup matches no row here."""
    return secrets.token_hex(8)


class Table(Generic[Row]):
    name: ClassVar[str]
    row: ClassVar[Any]  # The dataclass. Its first field is the primary key.

    def __init__(self, db: Database) -> None:
        self.db = db
        self._columns = [field.name for field in fields(self.row)]
        self._decoders = [_decoder(field.type) for field in fields(self.row)]
        self._select = f"SELECT {', '.join(f'{self.name}.{c}' for c in self._columns)}"

    def get(self, key: str | None) -> Row | None:
        return self._first(f"WHERE {self._columns[0]} = ?", key)

    def __getitem__(self, key: str) -> Row:
        row = self.get(key)
        if row is None:
            raise KeyError(key)
        return row

    def add(self, *rows: Row) -> None:
        slots = ", ".join("?" * len(self._columns))
        self.db.write_many(
            f"INSERT INTO {self.name} ({', '.join(self._columns)}) VALUES ({slots})",
            ([_encode(getattr(row, column)) for column in self._columns] for row in rows),
        )

    def update(self, row: Row, **changes: Any) -> None:
        """Write just these columns, to the database and to `row`."""
        key, settings = self._columns[0], ", ".join(f"{column} = ?" for column in changes)
        values = [*map(_encode, changes.values()), getattr(row, key)]
        self.db.write(f"UPDATE {self.name} SET {settings} WHERE {key} = ?", *values)
        for column, value in changes.items():
            setattr(row, column, value)

    def all(self) -> list[Row]:
        return self._find("ORDER BY rowid")

    def _find(self, clauses: str, *values: Any) -> list[Row]:
        return [
            self.row(
                *(
                    decode(value) if decode and value is not None else value
                    for decode, value in zip(self._decoders, found, strict=True)
                )
            )
            for found in self.db.rows(f"{self._select} FROM {self.name} {clauses}", *values)
        ]

    def _first(self, clauses: str, *values: Any) -> Row | None:
        return next(iter(self._find(f"{clauses} LIMIT 1", *values)), None)


def _encode(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    return json.dumps(value) if isinstance(value, dict | list) else value


def _decoder(annotation: Any) -> Callable[[Any], Any] | None:
    for kind in (annotation, *get_args(annotation)):
        if get_origin(kind) in (dict, list):
            return json.loads
        if kind is bool:
            return bool
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind.model_validate_json
    return None
