"""Formulas over the columns of a table. Python's parser reads them, and nothing is executed."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from keyword import iskeyword, kwlist
from typing import Any

import numpy as np
import pandas as pd
from pydantic import model_validator

from orebox.base.errors import InputError
from orebox.base.record import Array
from orebox.base.settings import REQUIRED, Settings, setting

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    # A test is 1, 0, or NaN where a blank leaves it open.
    ast.Not: lambda test: np.where(np.isnan(test), np.nan, test == 0),
    ast.And: lambda a, b: np.where((a == 0) | (b == 0), 0, np.sign(np.abs(a * b))),
    ast.Or: lambda a, b: np.where(np.fmax(abs(a), abs(b)) > 0, 1, a + b),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
}
EXTREMES = {"min": np.minimum, "max": np.maximum}
# Python reserves these words, but a column may be called class, yield or as.
RESERVED = "|".join(sorted({*kwlist} - {"and", "or", "not", "if", "else", "True", "False"}))
PREVIEW_ROWS = 20_000
DENSITY_UNIT = "t/m3"


class Calculation(Settings):
    """A column worked out from the others, such as a copper equivalent or a net smelter return."""

    name: str = setting(REQUIRED, "Column", "Its name, such as CuEq.", min_length=1)
    formula: str = setting(
        REQUIRED,
        "Formula",
        "As in Cu + 0.6 * Au, or 2.9 if domain == 'Skarn' else 2.6. One that gives texts "
        "makes a code. Put a name with spaces or signs in square brackets.",
        min_length=1,
        max_length=1000,
    )
    unit: str = setting(
        "",
        "Unit",
        "A grade's unit gives metal too, and t/m3 makes it the density.",
        suggest=("%", "g/t", "ppm", "ppb", "oz/t", "$/t", DENSITY_UNIT),
    )

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (parts := re.fullmatch(r"([^=(]+?) *(?:\((.*?)\))? *=(.*)", given.strip())):
            raise ValueError(f"Give NAME=FORMULA or NAME(UNIT)=FORMULA, not '{given}'")
        return {"name": parts[1], "unit": parts[2] or "", "formula": parts[3].strip()}


def calculate(formula: str, table: pd.DataFrame) -> Array | pd.Categorical:
    """A number or a code for each row, blank where a column that it needs is."""
    values = evaluate(formula, table)
    if isinstance(values, pd.Categorical):
        return values
    blank = table[columns_in(formula, list(table))].isna().any(axis=1).to_numpy()
    if (undefined := np.isinf(values) | (np.isnan(values) & ~blank)).any():
        raise InputError(
            f"'{formula}' divides by zero, or has no value, in {undefined.sum():,} rows. Give "
            "those a condition, as in Au / Cu if Cu > 0 else 0."
        )
    return values


def evaluate(formula: str, table: pd.DataFrame) -> Array | pd.Categorical:
    """As `calculate`, but a division by zero passes."""
    tree = _parsed(formula, list(table))
    try:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(_value(tree, table), len(table))
        if values.dtype != object:
            return values.astype(float)
        if not all(isinstance(own, str) or pd.isna(own) for own in pd.unique(values)):
            raise InputError(f"'{formula}' gives both numbers and texts. Give one kind.")
    except InputError:
        raise
    except RecursionError:
        raise InputError("The formula has too many terms. Make a column of some of them.") from None
    except SyntaxError, TypeError, ValueError, KeyError, OverflowError:
        raise _unreadable(formula) from None
    # Parts of one model must agree on the codes, whichever of them each part holds.
    codes = pd.Index([*dict.fromkeys(filter(None, _codes(tree, table)))])
    return pd.Categorical.from_codes(codes.get_indexer(values), codes)


def columns_in(formula: str, columns: Sequence[str]) -> list[str]:
    """Those that the formula uses, in the order written."""
    names = sorted(_names(_parsed(formula, columns)), key=lambda name: name.col_offset)
    return list(dict.fromkeys(name.id for name in names))


def spelled(column: str) -> str:
    """A column's name as it is typed in a formula."""
    return column if column.isidentifier() and not iskeyword(column) else f"[{column}]"


def _parsed(formula: str, columns: Sequence[str]) -> ast.expr:
    """With each name as the table spells it. `[Cu %]` names any column."""
    quoted: dict[str, str] = {}

    def readable(match: re.Match[str]) -> str:
        if not match.lastindex:
            return "**" if match[0] == "^" else match[0]
        quoted[key := f"_{len(quoted)}"] = match[match.lastindex]
        return key

    text = re.sub(rf"""'[^']*'|"[^"]*"|\[([^]]*)]|\b({RESERVED})\b|\^""", readable, formula.strip())
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise _unreadable(formula) from None
    for node in _names(tree):
        name = quoted.get(node.id, node.id)
        if (found := _one_of(name, columns)) is None:
            raise InputError(f"There is no column '{name}', only {', '.join(columns)}.")
        node.id = found
    return tree


def _names(tree: ast.expr) -> list[ast.Name]:
    nodes = list(ast.walk(tree))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    return [node for node in nodes if isinstance(node, ast.Name) and node not in functions]


def _one_of(given: str, names: Sequence[str]) -> str | None:
    alike = [name for name in names if name.casefold() == given.casefold()]
    return given if given in names else alike[0] if len(alike) == 1 else None


def _unreadable(formula: str) -> InputError:
    return InputError(
        f"Cannot read the formula '{formula}'. Write it as in Cu + 0.6 * Au, or as in "
        f"2.9 if domain == 'Skarn' else 2.6. The functions are "
        f"{', '.join([*FUNCTIONS, *EXTREMES, 'known'])}."
    )


def _value(node: ast.expr, table: pd.DataFrame) -> Array:
    """Numbers, or texts as objects."""

    def number(part: ast.expr) -> Array:
        if (value := _value(part, table)).dtype == object:
            raise TypeError
        return value

    match node:
        case ast.Constant(value=str() as text):
            return np.array(text, object)
        case ast.Constant(value=int() | float() as constant):
            return np.array(float(constant))
        case ast.Name(id=name):
            return table[name].to_numpy(float if table[name].dtype.kind in "biuf" else object)
        case ast.UnaryOp(op=sign, operand=operand):
            return OPERATORS[type(sign)](number(operand))
        case ast.BinOp(left=left, op=sign, right=right):
            return OPERATORS[type(sign)](number(left), number(right))
        case ast.BoolOp(op=sign, values=parts):
            return reduce(OPERATORS[type(sign)], map(number, parts))
        case ast.Compare(left=left, ops=signs, comparators=rights):
            tests = map(partial(_test, table), signs, [left, *rights], rights, strict=False)
            return reduce(OPERATORS[ast.And], tests)
        case ast.IfExp(test=test, body=chosen, orelse=other):
            passed = number(test)
            either = np.where(passed, _value(chosen, table), _value(other, table))
            return np.where(np.isnan(passed), np.nan, either)
        case ast.Call(func=ast.Name(id=name), args=[given], keywords=[]) if name.lower() == "known":
            value = _value(given, table)
            return np.asarray(pd.notna(value) & (value != ""), float)
        case ast.Call(func=ast.Name(id=name), args=[given], keywords=[]):
            return FUNCTIONS[name.lower()](number(given))
        case ast.Call(func=ast.Name(id=name), args=several, keywords=[]):
            return reduce(EXTREMES[name.lower()], map(number, several))
    raise SyntaxError


def _test(table: pd.DataFrame, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> Array:
    """A misspelt code would match nothing, and quietly give every row the other value."""
    sides = [_value(left, table), _value(right, table)]
    if all(side.dtype != object for side in sides):
        passed = OPERATORS[type(sign)](*sides)
        return np.where(np.isnan(sides[0]) | np.isnan(sides[1]), np.nan, passed)
    if any(side.dtype != object and side.ndim for side in sides):
        raise TypeError
    if not isinstance(sign, ast.Eq | ast.NotEq):
        raise InputError("Codes have no order, even if they are numbers. Test them with == or !=.")
    for place, (given, column) in enumerate([(left, right), (right, left)]):
        if isinstance(given, ast.Constant) and isinstance(column, ast.Name):
            codes = _codes(column, table)
            if (code := _one_of(str(given.value), codes)) is None:
                raise InputError(
                    f"{column.id} is never '{given.value!s}', only {', '.join(codes)}."
                )
            sides[place] = np.array(code, object)
    return np.asarray(OPERATORS[type(sign)](*sides), float)


def _codes(node: ast.expr, table: pd.DataFrame) -> list[str]:
    """Every text that a part of a formula can give."""
    match node:
        case ast.Constant(value=str() as text):
            return [text]
        case ast.Name(id=name) if table[name].dtype.kind == "O":
            return list(map(str, table[name].astype("category").cat.categories))
        case ast.IfExp(body=chosen, orelse=other):
            return _codes(chosen, table) + _codes(other, table)
    return []
