"""Usage: check.py OPEN_PORT SECURED_PORT CERTIFICATE. Uses two servers through PyHive and impyla."""

import sys
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from impala import dbapi
from pyhive import hive
from TCLIService.ttypes import TOperationState

TIMESTAMP = datetime.fromisoformat("2024-02-29 12:34:56.123456")
NUMBERS = (True, -8, 300, 70000, 9007199254740993, 0.1, 2.5, Decimal("12345678901234567.500"))
TEXTS = ("café", "short", "ab  ", b"A\xff\x00")
COMPLEX = ("[1,null]", '{"k":1}', '{"a":1,"b":"x"}', '{1:"u"}')


def expect(expected: object, found: object) -> None:
    assert expected == found, f"expected {expected!r}\nfound    {found!r}"


def failure(call: Callable[[], object]) -> str:
    try:
        call()
    except Exception as error:  # noqa: BLE001 (each transport has errors of its own)
        return str(error)
    raise AssertionError("expected a failure")


def rows(cursor: Any, hql: str) -> list[Any]:
    cursor.execute(hql)
    return list(cursor.fetchall())


def next_state(poll: Callable[[], object], present: object) -> object:
    """The server holds each answer back for half a second, so this waits for up to a minute."""
    return next(state for state in (poll() for _ in range(120)) if state != present)


def check_queries(cursor: Any) -> None:
    expect([("child",), ("endless",), ("every",), ("numbers",), ("parent",)], rows(cursor, "SHOW TABLES"))
    expect(("c_int", "int", "a number"), rows(cursor, "DESCRIBE every")[3])
    expect([(n,) for n in range(25000)], rows(cursor, "SELECT n FROM numbers ORDER BY n"))
    assert "Table not found nothing" in failure(lambda: cursor.execute("SELECT * FROM nothing"))


def check_pyhive(**options: object) -> None:
    with hive.connect("localhost", username="ada", database="shop", **options) as connection:
        cursor = connection.cursor()
        check_queries(cursor)
        values = (*NUMBERS, *TEXTS, "2024-02-29", TIMESTAMP, *COMPLEX)
        expect([values, (None,) * len(values)], rows(cursor, "SELECT * FROM every ORDER BY c_int"))
        expect(("every.c_decimal", "DECIMAL_TYPE"), cursor.description[7][:2])
        expect([], cursor.fetch_logs())

        cursor.execute("SELECT * FROM endless", async_=True)
        expect(TOperationState.RUNNING_STATE, cursor.poll().operationState)
        cursor.cancel()
        expect(
            TOperationState.CANCELED_STATE,
            next_state(lambda: cursor.poll().operationState, TOperationState.RUNNING_STATE),
        )
        expect([("ada",)], rows(cursor, "SELECT current_user()"))


def check_impyla(**options: object) -> None:
    with dbapi.connect("localhost", database="shop", **options) as connection, connection.cursor(user="ada") as cursor:
        check_queries(cursor)
        assert cursor.ping() and cursor.database_exists("shop") and cursor.table_exists("every", "shop")
        expect([("parent_id", "INT"), ("day", "STRING")], cursor.get_table_schema("child", "shop"))
        # impyla leaves the text of an array as bytes.
        values = (*NUMBERS, *TEXTS, date(2024, 2, 29), TIMESTAMP, COMPLEX[0].encode(), *COMPLEX[1:])
        expect([values, (None,) * len(values)], rows(cursor, "SELECT * FROM every ORDER BY c_int"))
        expect("", cursor.get_log())

        cursor.execute_async("SELECT * FROM endless")
        assert cursor.is_executing()
        cursor.cancel_operation(reset_state=False)
        expect("CANCELED_STATE", next_state(cursor.status, "RUNNING_STATE"))
        expect([("ada",)], rows(cursor, "SELECT current_user()"))


def main(open_port: int, secured_port: int, certificate: str) -> None:
    check_pyhive(port=open_port)
    check_pyhive(port=open_port, auth="NOSASL")
    check_pyhive(port=open_port, scheme="http")

    check_impyla(port=open_port)
    tls = {"port": secured_port, "use_ssl": True, "auth_mechanism": "PLAIN", "user": "ada"}
    check_impyla(**tls, password="hush", ca_cert=certificate)
    # Over HTTP, impyla cannot be given a certificate to trust.
    check_impyla(**tls, password="hush", use_http_transport=True, http_path="cliservice")
    assert "wrong user name or password" in failure(lambda: check_impyla(**tls, password="wrong"))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
