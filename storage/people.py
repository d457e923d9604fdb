"""The names of those who have decided something, as Slack gives them."""

from storage.database import Database


class People:
    def __init__(self, db: Database) -> None:
        self.db = db

    def meet(self, user: str) -> None:
        self.db.write("INSERT OR IGNORE INTO people VALUES (?, NULL, 0)", user)

    def next_to_ask_about(self, now: float) -> str | None:
        user: str | None = self.db.value("SELECT id FROM people WHERE ask_at <= ? LIMIT 1", now)
        return user

    def learn(self, user: str, name: str | None, ask_again_at: float) -> None:
        sql = "UPDATE people SET name = coalesce(?, name), ask_at = ? WHERE id = ?"
        self.db.write(sql, name, ask_again_at, user)

    def names(self) -> dict[str, str]:
        return dict(self.db.rows("SELECT id, name FROM people WHERE name NOTNULL"))
