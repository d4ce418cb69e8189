import pytest

from core.knowledge.generated.import_targets import Linker
from core.knowledge.outlines import outliner
from core.knowledge.outlines.file_outline import outline

PROJECT = {
    "src/shop/__init__.py": "",
    "src/shop/json.py": "",
    "src/shop/pay/cards.py": "",
    "examples/redis.py": "",
    "src/shop/pay/refunds.py": """
import json, redis
from shop import json as ours
from . import cards
LIMIT = 3
@cached
class Refund(Base):
    '''Money back. In full.'''
    async def pay(self,
        amount: int) -> None:  # why
        pass
""",
    "web/package.json": '{"name": "@shop/web"}',
    "web/src/index.ts": "",
    "web/src/cart/index.tsx": "export default () => <b/>",
    "web/src/ui/button.js": "",
    "web/src/react.js": "",
    "web/src/app.ts": """
import React from "react";
import { Cart } from "./cart";
export * from "@/ui/button.js";
const web = require("@shop/web");
/** Adds up. */
export const total = (cart: Cart): number => 1;
export interface Till { open(): void }
""",
    "api/go.mod": "module example.com/api\n",
    "api/store/db.go": "package store",
    "api/main.go": """
package main
import ("fmt"; "example.com/api/store")
// Server listens.
type Server struct { port int }
func (s *Server) Run() error { return nil }
func main() {}
""",
    "core/Cargo.toml": '[package]\nname = "shop-core"',
    "core/src/lib.rs": "",
    "cli/src/args/mod.rs": "",
    "cli/src/run/fast.rs": "",
    "cli/src/run.rs": """
mod fast;
use crate::{args::Args};
use shop_core::Price;
/// One run.
#[derive(Debug)]
pub struct Run { n: u8 }
impl Run { pub fn go(&self) -> u8 { 1 } }
""",
    "j/com/shop/util/Money.java": "",
    "j/com/shop/tax/Vat.java": "",
    "j/com/shop/Line.java": "",
    "j/com/shop/Order.java": """
package com.shop;
import static com.shop.util.Money.round;
import com.shop.tax.*;
/** An order.
 * @author Ann */
public class Order { Line line; @Override public String toString() { return ""; } }
""",
}


@pytest.mark.parametrize(
    ("path", "symbols", "summary", "imports"),
    [
        (
            "src/shop/pay/refunds.py",
            ["LIMIT", "class Refund(Base)", "async def pay(self, amount: int) -> None"],
            "Money back.",
            ["src/shop/json.py", "src/shop/pay/cards.py"],
        ),
        (
            "web/src/app.ts",
            ["total = (cart: Cart): number =>", "interface Till", "open(): void"],
            "Adds up.",
            ["web/src/cart/index.tsx", "web/src/ui/button.js", "web/src/index.ts"],
        ),
        (
            "api/main.go",
            ["type Server struct", "func (s *Server) Run() error", "func main()"],
            "Server listens.",
            ["api/store"],
        ),
        (
            "cli/src/run.rs",
            ["pub struct Run", "impl Run", "pub fn go(&self) -> u8"],
            "One run.",
            ["cli/src/run/fast.rs", "cli/src/args/mod.rs", "core/src/lib.rs"],
        ),
        (
            "j/com/shop/Order.java",
            ["public class Order", "public String toString()"],
            "An order.",
            ["j/com/shop/util/Money.java", "j/com/shop/tax", "j/com/shop/Line.java"],
        ),
    ],
)
def test_each_language_gives_its_symbols_and_the_files_that_it_imports(path, symbols, summary, imports):
    outlines = {name: outline(name, text) for name, text in PROJECT.items()}
    found = outlines[path]

    assert [each.signature for each in found.symbols] == symbols
    assert [each.summary for each in found.symbols if each.summary] == [summary]
    assert Linker(PROJECT.keys(), outlines).targets(path, found.imports) == imports
    assert (found.is_program, found.is_damaged) == (path == "api/main.go", False)


@pytest.mark.parametrize(
    ("path", "text", "dependency"),
    [
        ("pyproject.toml", '[tool.poetry.dependencies]\nhttpx = {version = "^1"}', "httpx ^1"),
        ("requirements-dev.txt", "# tools\n-r base.txt\nruff==0.1 ; python_version > '3'\n", "ruff==0.1"),
        ("package.json", '{"dependencies": {"react": "^19"}}', "react ^19"),
        ("go.mod", "require (\n\ta.org/b v1.2.0\n\tc.org/d v2.0.0 // indirect\n)\n", "a.org/b v1.2.0"),
        ("build.gradle.kts", 'dependencies {\n  implementation("a.b:c:1")\n}', "a.b:c:1"),
        ("Gemfile", "gem 'rails', '~> 8'\n", "rails"),
        (
            "pom.xml",
            '<project xmlns="urn:m"><dependencies><dependency><groupId>a</groupId><artifactId>b</artifactId>'
            "</dependency></dependencies></project>",
            "a:b",
        ),
    ],
)
def test_manifests_give_their_dependencies(path, text, dependency):
    assert [name for group in outline(path, text).manifest.dependencies.values() for name in group] == [dependency]


@pytest.mark.parametrize(
    ("path", "text"), [("package.json", "[1]"), ("pom.xml", "<"), ("Cargo.toml", "package = 3"), ("a.rs", "fn (")]
)
def test_what_does_not_parse_is_marked_and_raises_nothing(path, text):
    assert outline(path, text).is_damaged


async def test_the_parser_is_started_only_for_a_file_that_takes_parsing():
    async with outliner.new_parser() as parser:
        plain = await outliner.outlines(parser, {"run.sh": "#!/bin/sh\n", ".gitignore": ".env\n"})
        assert plain["run.sh"].is_program and not plain[".gitignore"].is_program and parser.pid is None
        parsed = await outliner.outlines(parser, {"a.py": "def f(): pass\n", "package.json": '{"name": "shop"}'})
        assert parsed["a.py"].symbols and parsed["package.json"].manifest and parser.pid
