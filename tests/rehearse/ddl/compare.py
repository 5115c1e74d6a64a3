#!/usr/bin/env python3
"""Sends each statement of statements.sql to a server whose tables have rows, and to rehearse.

The server is watched in other ways than rehearse uses: a session stands in the way at each table,
and the work is read from the rows that were touched. Run it under with-postgres.sh.
"""

import csv
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODES = ["AccessShare", "RowShare", "RowExclusive", "ShareUpdateExclusive", "Share",
         "ShareRowExclusive", "Exclusive", "AccessExclusive"]
# What stands in the way, and the weakest mode that it stops.
OBSTACLES = {"SHARE UPDATE EXCLUSIVE": "ShareUpdateExclusive", "ROW EXCLUSIVE": "Share",
             "ACCESS SHARE": "AccessExclusive"}
Locks = list[tuple[str, str]]

libpq = ctypes.CDLL("libpq.so.5")
for function in ("PQconnectdb", "PQgetResult"):
    getattr(libpq, function).restype = ctypes.c_void_p
for function in ("PQgetvalue", "PQresultErrorMessage"):
    getattr(libpq, function).restype = ctypes.c_char_p
NoticeProcessor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)


class Session:
    def __init__(self) -> None:
        self.handle = ctypes.c_void_p(libpq.PQconnectdb(b""))
        self.notices: list[str] = []
        self.processor = NoticeProcessor(lambda _, text: self.notices.append(text.decode()))
        libpq.PQsetNoticeProcessor(self.handle, self.processor, None)
        self.pid = libpq.PQbackendPID(self.handle)

    def send(self, sql: str) -> None:
        assert libpq.PQsendQuery(self.handle, sql.encode()), sql

    def is_busy(self) -> bool:
        return bool(libpq.PQconsumeInput(self.handle) and libpq.PQisBusy(self.handle))

    def rows(self) -> list[list[str]]:
        rows = []
        while (result := ctypes.c_void_p(libpq.PQgetResult(self.handle))):
            assert not (error := libpq.PQresultErrorMessage(result)), error
            rows = [[libpq.PQgetvalue(result, row, column).decode()
                     for column in range(libpq.PQnfields(result))]
                    for row in range(libpq.PQntuples(result))]
            libpq.PQclear(result)
        return rows

    def run(self, sql: str) -> list[list[str]]:
        self.send(sql)
        return self.rows()


def strength(mode: str) -> int:
    return MODES.index(mode.removesuffix("Lock"))


def first_on_each(locks: Locks, weakest: str) -> Locks:
    first: dict[str, str] = {}
    for table, mode in locks:
        if strength(mode) >= strength(weakest):
            first.setdefault(table, mode)
    return list(first.items())


def strongest_on_each(locks: Locks) -> dict[str, str]:
    return dict(sorted(locks, key=lambda lock: strength(lock[1])))


class Server:
    def __init__(self) -> None:
        self.ddl, self.watcher = Session(), Session()
        self.ddl.run((HERE / "schema.sql").read_text() + (HERE / "rows.sql").read_text())
        self.ddl.run("SET client_min_messages = debug1")
        found = self.watcher.run("""SELECT oid, relnamespace::regnamespace || '.' || relname,
            oid::regclass, relkind FROM pg_class
            WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm')""")
        self.names = {oid: name for oid, name, _, _ in found}
        self.tables = {oid: in_sql for oid, _, in_sql, kind in found if kind in "rp"}
        self.stored = {oid: in_sql for oid, _, in_sql, kind in found if kind in "rm"}
        self.obstacles = {oid: Session() for oid in self.tables}

    def order(self, statement: str, obstacle: str) -> Locks:
        """Runs the statement, and gives the locks that it had to wait for."""
        standing = dict(self.obstacles)
        for oid, session in standing.items():
            session.run(f"BEGIN; LOCK ONLY {self.tables[oid]} IN {obstacle} MODE")
        self.ddl.send(statement)
        waits = []
        while self.ddl.is_busy():
            for oid, mode, blockers in self.watcher.run(f"""SELECT relation, mode,
                    pg_blocking_pids(pid) FROM pg_locks
                    WHERE pid = {self.ddl.pid} AND NOT granted"""):
                if oid in standing:
                    waits.append((self.names[oid], mode))
                    standing.pop(oid).run("ROLLBACK")
                elif not oid:  # CONCURRENTLY waits for a transaction.
                    for other in [o for o, s in standing.items() if f"{{{s.pid}}}" == blockers]:
                        standing.pop(other).run("ROLLBACK")
            time.sleep(0.0005)
        self.ddl.rows()
        for session in standing.values():
            session.run("ROLLBACK")
        return waits

    def held(self) -> Locks:
        rows = self.watcher.run(f"SELECT relation, mode FROM pg_locks WHERE pid = {self.ddl.pid}")
        return [(self.names[oid], mode) for oid, mode in rows if oid in self.names]

    def counts(self) -> dict[str, list[int]]:
        """Each table's file, and its rows that this transaction has read and written."""
        self.ddl.notices.clear()
        return {row[0]: list(map(int, row[1:])) for row in self.ddl.run("""SELECT oid, relfilenode,
            pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid),
            pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) +
            pg_stat_get_xact_tuples_deleted(oid) FROM pg_class
            WHERE oid >= 16384 AND relkind IN ('r', 'm')""")}

    def work_since(self, before: dict[str, list[int]], in_transaction: bool) -> str:
        notices = list(self.ddl.notices)
        after = self.counts()
        filled = [oid for oid in after if oid in self.stored and self.ddl.run(
            f"SELECT 1 FROM pg_class WHERE oid = {oid} AND pg_relation_size(oid) > 0")]
        names = [self.names[oid].split(".")[1] for oid in filled]
        if any(after[oid][0] != before[oid][0] for oid in filled):
            return "rewrite"
        if in_transaction and any(after[o][2] > before.get(o, [0] * 3)[2] for o in after):
            return "rows"
        if any("building index" in text and f'on table "{name}"' in text
               for text in notices for name in names):
            return "index_build"
        has_read = in_transaction and any(after[oid][1] > before[oid][1] for oid in filled)
        return "scan" if has_read else "none"


def rehearse(alone: list[str], rolled_back: list[str]) -> dict[str, tuple[Locks, str]]:
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as file:
        file.writelines([f"BEGIN;\n{text}\nROLLBACK;\n" for text in rolled_back] + alone)
        file.flush()
        # With no sizes, it says what it has measured and goes no further.
        result = subprocess.run([os.environ["PGCONTEND"], "rehearse", "--rate-per-table", "1",
                                 "--schema", HERE / "schema.sql", "--migration", file.name,
                                 "--json"], capture_output=True, text=True)
    assert "size" in result.stderr, result.stderr
    return {each["sql"] + ";": ([(lock["relation"], lock["mode"]) for lock in each["locks"]],
                                each["work"]) for each in json.loads(result.stdout)["statements"]}


def comparisons(server: Server, statement: str, in_transaction: bool, locks: Locks,
                work: str) -> Iterator[tuple[str, object, object]]:
    tables = [server.names[oid] for oid in server.tables]
    for obstacle, weakest in list(OBSTACLES.items())[:3 if in_transaction else 1]:
        if in_transaction:
            server.ddl.run("BEGIN")
        before = server.counts()
        yield (f"order behind {obstacle}", server.order(statement, obstacle),
               first_on_each([lock for lock in locks if lock[0] in tables], weakest))
        if weakest == "ShareUpdateExclusive":
            held = strongest_on_each(server.held())
            yield "work", server.work_since(before, in_transaction), work
            if in_transaction:
                yield "locks", held, strongest_on_each(
                    [lock for lock in locks if lock[0] in server.names.values()])
        if in_transaction:
            server.ddl.run("ROLLBACK")


def main() -> int:
    assert "pgcontend-postgres." in os.environ.get("PGHOST", ""), "run it under with-postgres.sh"
    _, rolled_back, alone = [part.splitlines()[1:]
                             for part in (HERE / "statements.sql").read_text().split("-- ")]
    ours = rehearse(alone, rolled_back)
    server = Server()
    faults = [f"{statement}\n  {what}\n    server:   {real}\n    rehearse: {found}"
              for statement in rolled_back + alone
              for what, real, found in comparisons(server, statement, statement in rolled_back,
                                                   *ours[statement]) if real != found]

    recorded: dict[str, Locks] = {}
    with open(HERE / "../../data/ddl-lock-order.csv") as file:
        for row in csv.DictReader(file):
            lock = ("public." + row["table"], row["mode"])
            recorded.setdefault(row["statement"], []).append(lock)
    for statement, locks in recorded.items():
        found = [lock for lock in first_on_each(ours[statement + ";"][0], "Share")
                 if lock[0] in server.names.values()]
        if found != locks:
            faults.append(f"{statement}\n  recorded: {locks}\n  rehearse: {found}")
    kinds = Counter(ours[statement][1] for statement in rolled_back + alone)
    print(*faults, f"{len(faults)} faults in {kinds.total()} statements: {dict(kinds)}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
