"""Bytes as text."""

lazy from bs4.dammit import UnicodeDammit


def decoded(data: bytes, encoding: str | None = None) -> str:
    """By its byte-order mark, as UTF-8 if it is that, or else in `encoding` or Windows-1252."""

    order = ["utf-8", encoding or "cp1252", "latin-1"]
    return (data and UnicodeDammit(data, user_encodings=order).unicode_markup) or ""
