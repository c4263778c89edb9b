"""Text to a checked tree. Python's parser reads the text; nothing ever compiles or runs it."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from hepsift.runtime.errors import InputError

MAX_LENGTH = 10_000
MAX_DEPTH = 100

OPERATORS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==",
    ast.NotEq: "!=", ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or",
    ast.Not: "not", ast.USub: "negative",
}  # fmt: skip
CURES: dict[type, str] = {
    ast.BitAnd: "Write 'and' for &.",
    ast.BitOr: "Write 'or' for |, and abs(x) for |x|.",
    ast.Invert: "Write 'not' for ~.",
    ast.BitXor: "Write ** for a power.",
    ast.Is: "Write ==, or exists(x) to ask whether an object is there.",
    ast.IsNot: "Write !=, or exists(x) to ask whether an object is there.",
    ast.Tuple: "Write a vector in square brackets.",
    ast.ListComp: "Filter a collection as in jets[jets.pt > 20].",
    ast.GeneratorExp: "Attributes apply to whole collections, as in sum(jets.pt).",
    ast.Call: "Only the language's functions can be called, by their bare names: sum(jets.pt).",
}


@dataclass(frozen=True, eq=False)
class Node:
    kind: str  # constant, name, field, attribute, index, slice, list, operator or call
    value: Any
    text: str
    children: tuple["Node", ...] = ()
    keywords: tuple[str, ...] = ()  # name the last children of a call
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        waiting, seen = [self], set()
        while waiting:
            # The middle of a chained comparison is shared, so this is not quite a tree.
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                yield node
                waiting += reversed(node.children)


def shortened(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


@lru_cache(maxsize=4096)
def parse(text: str, own_name: str = "") -> Node:
    """In a definition, `own_name` means the events' field: jets = "jets[jets.pt > 20]"."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have {MAX_LENGTH} characters. Use definitions.")
    if not text.strip():
        raise InputError("the expression is empty.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"({text}\n)" if "\n" in text else text.strip(), mode="eval")
        return _convert(tree.body, own_name, 1)
    except InputError:
        raise
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"cannot read {shortened(text)}: {getattr(error, 'msg', error)}. The syntax is "
            "Python's, with ==, and, or, not; numbers are in GeV and mm, with no unit after them; "
            'an awkward name goes in column("...").'
        ) from None
    except (RecursionError, MemoryError):
        raise too_deep() from None


def too_deep() -> InputError:
    return InputError(f"an expression may nest {MAX_DEPTH} levels deep, definitions included.")


def _node(kind: str, value: Any, text: str, *children: Node, names: tuple[str, ...] = ()) -> Node:
    depth = 1 + max((child.depth for child in children), default=0)
    return Node(kind, value, text, children, names, depth)


def _convert(tree: ast.expr, own_name: str, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise too_deep()

    def inner(*trees: ast.expr) -> list[Node]:
        return [_convert(each, own_name, depth + 1) for each in trees]

    def refuse(part: ast.AST) -> InputError:
        cure = CURES.get(type(part), "See docs/expressions.md for what is.")
        return InputError(f"{shortened(ast.unparse(tree))} is not part of the language. {cure}")

    def symbol(operator: ast.AST) -> str:
        if type(operator) not in OPERATORS:
            raise refuse(operator)
        return OPERATORS[type(operator)]

    match tree:
        case ast.Constant(value=bool() | str() as value):
            return _node("constant", value, repr(value))
        case ast.Constant(value=int() | float() as value):
            if abs(value) > 1e308:
                raise InputError("a number is too large: the limit is 1e308.")
            return _node("constant", value if abs(value) < 2**63 else float(value), repr(value))
        case ast.Name(id=name):
            return _field(name) if name == own_name else _node("name", name, name)
        case ast.Call(func=ast.Name(id="column")):
            match tree:
                case ast.Call(args=[ast.Constant(value=str() as name)], keywords=[]):
                    return _field(name)
            raise InputError('column takes one name in quotes, as in column("jet 1 pT").')
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            names = tuple(keyword.arg or "" for keyword in keywords)
            if not all(names) or len(set(names)) < len(names):
                raise InputError(f"give each keyword of {name} once, by its name.")
            return _call(name, inner(*args, *(keyword.value for keyword in keywords)), names)
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return _call("where", inner(test, body, otherwise), ())
        case ast.Attribute(value=owner, attr=name):
            [base] = inner(owner)
            return _node("attribute", name, f"{_wrapped(base)}.{name}", base)
        case ast.Subscript(value=owner, slice=ast.Constant(value=str() as name)):
            [base] = inner(owner)
            return _node("attribute", name, f"{_wrapped(base)}[{name!r}]", base)
        case ast.Subscript(value=owner, slice=ast.Slice(lower=lower, upper=upper, step=step)):
            if step is not None:
                raise InputError("a slice takes no step. To reverse an order, use sort_by.")
            base, *ends = inner(owner, lower or ast.Constant(0), *([upper] if upper else []))
            label = f"{ends[0].text}:{ends[1].text if upper else ''}"
            return _node("slice", label, f"{_wrapped(base)}[{label}]", base, *ends)
        case ast.Subscript(value=owner, slice=index):
            base, key = inner(owner, index)
            return _node("index", key.text, f"{_wrapped(base)}[{key.text}]", base, key)
        case ast.List(elts=[_, *_] as elements):
            items = inner(*elements)
            return _node("list", None, f"[{', '.join(item.text for item in items)}]", *items)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return inner(operand)[0]
        case ast.UnaryOp(op=unary, operand=operand):
            return _operator(symbol(unary), *inner(operand))
        case ast.BinOp(left=left, op=binary, right=right):
            return _operator(symbol(binary), *inner(left, right))
        case ast.BoolOp(op=logical, values=values):
            return _operator(symbol(logical), *inner(*values))
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as member], comparators=[right]):
            if not isinstance(right, ast.List | ast.Tuple | ast.Set):
                raise InputError("'in' takes a list of values, as in abs(pdg) in [11, 13].")
            subject, *choices = inner(left, *right.elts)
            text = f"{_wrapped(subject)} {symbol(member)} [{', '.join(c.text for c in choices)}]"
            return _node("operator", symbol(member), text, subject, *choices)
        case ast.Compare(left=left, ops=comparisons, comparators=rights):
            signs, terms = [symbol(each) for each in comparisons], inner(left, *rights)
            if {"in", "not in"} & set(signs):
                raise InputError("'in' cannot be part of a chain. Join the parts with 'and'.")
            links = [_operator(sign, *terms[i : i + 2]) for i, sign in enumerate(signs)]
            chain = zip(["", *signs], terms, strict=True)
            text = " ".join(f"{sign} {_wrapped(term)}" for sign, term in chain).strip()
            return links[0] if len(links) == 1 else _node("operator", "and", text, *links)
    raise refuse(tree)


def _wrapped(node: Node) -> str:
    return f"({node.text})" if node.kind == "operator" else node.text


def _field(name: str) -> Node:
    return _node("field", name, f"column({name!r})")


def _call(name: str, arguments: list[Node], keywords: tuple[str, ...]) -> Node:
    labels = [""] * (len(arguments) - len(keywords)) + [f"{word}=" for word in keywords]
    inside = ", ".join(label + node.text for label, node in zip(labels, arguments, strict=True))
    return _node("call", name, f"{name}({inside})", *arguments, names=keywords)


def _operator(sign: str, *operands: Node) -> Node:
    prefix = {"not": "not ", "negative": "-"}.get(sign, "")
    return _node("operator", sign, prefix + f" {sign} ".join(map(_wrapped, operands)), *operands)
