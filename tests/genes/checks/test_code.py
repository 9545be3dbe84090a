import json

import pytest

from genes.checks.actions import Write
from genes.checks.languages import WITH_CALLS, language_of
from tests.genes.checks.support import hits, lines

# In each source, exactly the lines that end with a space hit.
CALLS = [
    ("a.py", "print", "print(1) \nx.print(1)\n# print(1)\n'print(1)'\nf'{print(1)}' \npprint(1)"),
    (
        "a.py",
        "time.sleep",
        "import time as t\nfrom time import (a,\n sleep as z)\nt.sleep(1) \nz(1) ",
    ),
    ("a.py", "time.sleep", "from asyncio import sleep\nimport time\nsleep(1)\ntime.sleep (1) "),
    ("a.py", "os.system", "from os import *\nsystem('x') "),
    ("a.py", "datetime.utcnow", "import datetime as d\nd.datetime.utcnow() "),
    ("a.py", "pd.read_csv", "import pandas as pd\npd.read_csv(x) "),
    ("a.py", "pandas.read_csv", "import pandas as pd\npd.read_csv(x) "),
    ("a.py", ".iterrows", "(df\n  .dropna()\n  .iterrows()) \niterrows()"),
    ("a.py", "eval", "model.eval()\ndef eval(x): pass\neval(x for x in y) "),
    ("a.py", "print", "import re\nfrom rich import print\nprint(1) "),
    ("a.js", "console.*", "console?.warn(1) \nwindow.console.log(1) \nconsoles.log(1)"),
    ("a.js", "fs.rmSync", "const {rmSync: r} = require('node:fs')\nr(1) \nrmSync(1)"),
    (
        "a.ts",
        "fs.rmSync",
        "import * as f from 'fs'\nimport {rmSync} from 'fs'\nf.rmSync() \nrmSync() ",
    ),
    ("a.tsx", "fetch", "const a = <b c={fetch<T>(1)}/> \nwindow.fetch(1) \napi.fetch(1)"),
    ("a.js", "fs.rmSync", "a = fs \n  .rmSync(1)\n  .trim()"),
    ("a.js", "confirm", "a = [...confirm(1)] "),
    ("a.py", "os.getenv", "a = [*os.getenv(1)] "),
    ("a.h", "malloc", "class A { void f() { malloc(1); } }; "),
    ("a.js", "new Date", "new Date() \nnew Date \nDate.now()"),
    ("a.vue", "alert", "<p>alert(1)</p>\n<script setup lang='ts'>\nalert(1) \n</script>"),
    ("a.svelte", "alert", "<script>\nalert('é') \n</script>\nalert(1)"),
    ("a.go", "fmt.Println", 'package a\nimport f "fmt"\nfunc a() {\nf.Println(1) \nf.Print(1) }'),
    ("a.rs", ".unwrap", "fn a() {\nb.unwrap(); \nb.unwrap_or(1);\nassert!(b().unwrap()); \n}"),
    ("a.rs", "dbg!", "fn a() {\ndbg!(1); \nstd::dbg!(1); \nlet dbg = 1; }"),
    ("a.rs", "std::process::exit", "use std::{io, process::exit as e};\nfn a() { e(1); } "),
    (
        "A.java",
        "System.out.println",
        "class A { void a() {\nSystem.out.println(1); \nb.println(1); }}",
    ),
    ("A.java", "Thread.sleep", "import static java.lang.Thread.sleep;\nclass A {{ sleep(1); }} "),
    ("a.kt", "GlobalScope.launch", "fun a() {\nGlobalScope.launch { b() } \nscope.launch { } }"),
    ("a.swift", "print", 'func a() {\nprint("a") \nlog.print("a") }'),
    ("a.dart", "print", "void a() {\nprint(1); \ndebugPrint(1); }"),
    ("a.c", "strcpy", "void a() {\nstrcpy(a, b); \nstrncpy(a, b, 1); }"),
    ("a.cpp", "printf", 'void a() {\nstd::printf("a"); \nb->printf("a"); }'),
    ("a.cs", "Console.WriteLine", "class A { void B() {\nSystem.Console.WriteLine(1); \n}}"),
    ("a.rb", "puts", "puts 'a' \nio.puts 'a'\nputs "),
    ("a.rb", "binding.pry", "binding.pry \n'binding.pry'"),
    ("a.rb", ".nil?", "a.nil? \nb.nil"),
    ("a.php", "var_dump", "<?php\nvar_dump($a); \n\\var_dump($a); \n$a->var_dump();"),
    ("a.php", "DB::raw", "<?php\nDB::raw($a); \nB::raw($a);"),
    ("a.scala", "println", "object A {\nprintln(1) \nb.println(1) }"),
    ("a.ex", "IO.inspect", "IO.inspect(a) \na |> IO.inspect \nB.inspect(a)"),
    ("a.lua", "os.execute", "os.execute 'a' \n-- os.execute('a')"),
    ("a.sol", "selfdestruct", "contract A { function b() public {\nselfdestruct(c); \n}}"),
    ("a.zig", "debug.print", 'fn a() void {\nstd.debug.print("a", .{}); \n}'),
]
IMPORTS = [
    (
        "a.py",
        "requests",
        "import a, requests as r \nfrom requests.b import c \nimport requests_mock",
    ),
    ("a.py", "requests", "from . import requests\nfrom a import requests\n__import__('requests') "),
    ("a.py", "os.path", "from os import path \nimport os\nfrom os import (a,  # b \n path)"),
    ("a.js", "lodash", "import 'lodash' \nimport a from 'lodash/a' \nimport b from 'lodash-es'"),
    (
        "a.js",
        "lodash",
        "require('lodash') \nimport(`lodash`) \nexport * from 'lodash' \nf('lodash')",
    ),
    (
        "a.ts",
        "@mui/*",
        "import type {A} from '@mui/a' \nimport b = require('@mui/b') \nimport './@mui/a'",
    ),
    ("a.ts", "react.useEffect", "import {useEffect} from 'react' \nimport {a} from 'react'"),
    ("a.js", "node:fs", "import a from 'fs' "),
    ("a.js", "fs", "import a from 'node:fs/promises' "),
    ("a.go", "io/ioutil", 'package a\nimport (\n"io"\nb "io/ioutil" \n)'),
    (
        "a.go",
        "github.com/pkg/errors",
        'package a\nimport "github.com/pkg/errors" \nimport "errors"',
    ),
    ("a.rs", "std::sync::Mutex", "use std::{io, sync::{Arc, Mutex}}; \nuse tokio::sync::Mutex;"),
    ("a.rs", "libc", "extern crate libc; \npub(crate) use ::libc::c_int; "),
    ("A.java", "java.util.Date", "import java.util.Date; \nimport java.util.DateX;"),
    ("a.kt", "android.util", "import android.util.Log as L \nimport android.utility.A"),
    ("a.swift", "UIKit", "@testable import UIKit \nimport class UIKit.UIView \nimport SwiftUI"),
    ("a.dart", "http", "import 'package:http/http.dart' as h; \nimport 'package:dio/http.dart';"),
    ("a.dart", "dart:io", "import 'dart:io'; \nimport 'dart:math';"),
    ("a.c", "stdio.h", '#include <stdio.h> \n# include "stdio.h" \n// #include <stdio.h>'),
    ("a.cpp", "boost", "#include <boost/any.hpp> \n#include <booster>"),
    ("a.cs", "Newtonsoft.Json", "using Newtonsoft.Json; \nusing J = Newtonsoft.Json.Linq; "),
    ("a.rb", "pry", "require 'pry' \nputs 'pry'"),
    ("a.php", "App\\Old", "<?php\nuse App\\Old\\A; \nuse App\\{Old\\B, C}; \nuse App\\Older;"),
    ("a.scala", "scala.collection.mutable", "import scala.collection.{mutable => m} "),
    ("a.ex", "Ecto.Query", "import Ecto.Query, only: [a: 1] \nalias Ecto.Repo"),
    ("a.lua", "socket", "local s = require('socket.http') "),
    ("a.sol", "hardhat", 'import "hardhat/console.sol"; '),
    ("a.zig", "builtin", 'const b = @import("builtin"); '),
]


def marked(source):
    return [number for number, line in enumerate(source.split("\n"), 1) if line.endswith(" ")]


@pytest.mark.parametrize(("path", "name", "source"), CALLS)
def test_calls_are_found_by_name(path, name, source):
    assert lines({"calls": name}, path, source) == marked(source)


@pytest.mark.parametrize(("path", "name", "source"), IMPORTS)
def test_imports_are_found_in_every_form(path, name, source):
    assert lines({"imports": name}, path, source) == marked(source)


def test_every_language_that_claims_calls_is_tried():
    assert {language_of(path) for path, _, _ in CALLS} == WITH_CALLS - {"notebook"}


def test_a_header_counts_as_c_and_as_cpp():
    for language in "c", "cpp":
        assert lines(
            {"languages": language, "pattern": "goto $A;"}, "a.h", "void f(){goto a;}"
        ) == [1]


def test_a_pattern_ignores_layout_comments_and_strings():
    definition = {"languages": "python", "pattern": "$F($$$, shell=True)"}
    source = "run( \n  a,\n  shell = True)\n# run(a, shell=True)\n'run(a, shell=True)'\nrun(a)"
    assert lines(definition, "a.py", source) == [1]


def test_a_rule_about_jsx_suits_typescript_files_with_and_without_it():
    definition = {"languages": "ts", "rule": {"kind": "jsx_attribute", "regex": "^style"}}
    assert lines(definition, "a.tsx", "const a = <b style={c}/>") == [1]
    assert lines(definition, "a.ts", "const style = <B>c") == []


def test_terraform_has_a_syntax_tree():
    definition = {"languages": "terraform", "rule": {"kind": "attribute", "regex": "^acl.*public"}}
    source = 'resource "a" "b" {\n  # acl = "public"\n  acl = "public-read"\n}'
    assert lines(definition, "main.tf", source) == [3]


def test_allow_can_demand_an_argument_of_a_call():
    definition = {"calls": "requests.get", "allow": r"timeout\s*="}
    assert lines(definition, "a.py", "requests.get(a,\n timeout=1)\nrequests.get(a)") == [3]


def test_code_with_a_syntax_error_is_still_checked():
    assert lines({"calls": "print"}, "a.py", "def broken(:\n    pass\nprint(1)\n") == [3]


def notebook(*cells):
    cells = [{"cell_type": kind, "source": text.splitlines(keepends=True)} for kind, text in cells]
    return json.dumps({"cells": cells, "metadata": {}}, indent=1)


def test_a_notebooks_code_cells_are_python():
    text = notebook(("markdown", "print(0)"), ("code", '%time a\n!ls "b\nif a:\n    print("é")'))
    (line,) = lines({"languages": "python", "calls": "print"}, "a.ipynb", text)
    assert "    print(" in text.split("\n")[line - 1]


def test_text_matchers_read_a_notebooks_magics():
    text = notebook(("code", "# !pip install a\n!ls 'b\n!pip install c\n%time print(1)"))
    definition = {"languages": "python", "regex": "pip install", "within": "code"}
    (line,) = lines(definition, "a.ipynb", text)
    assert "install c" in text.split("\n")[line - 1]


@pytest.mark.parametrize("function", ["(e)", "() async", "(void Function() f)", "<T>(T e)"])
def test_a_call_is_found_in_a_dart_arrow_function(function):
    source = f"void main() => boot().catchError({function} => print('a'));"
    assert lines({"calls": "print"}, "a.dart", source) == [1]


def test_a_notebooks_json_is_not_held_to_rules_about_python_text():
    assert lines({"languages": "python", "max_lines": 3}, "a.ipynb", notebook(("code", "a"))) == []


@pytest.mark.parametrize(
    ("path", "code", "comment", "string"),
    [
        ("a.py", "f'{zap}'", "# zap", "'é zap'"),
        ("a.ts", "`${zap}`", "/* zap */", "`${'zap'}`"),
        ("a.ts", "let a: zap", "// zap", "'zap'"),
        ("a.go", "var zap int", "// zap", "var a = `zap`"),
        ("a.rs", "fn zap() {}", "/// zap", 'const A: B = r#"zap"#;'),
        ("a.kt", "val a = zap", "/* zap */", 'val b = "zap"'),
        ("a.swift", "let a = zap", "// zap", 'let b = "zap"'),
        ("a.sh", 'a "$(zap)"', "# zap", "a 'zap'"),
        ("a.yml", "a: zap", "# zap", "b: 'zap'"),
        ("a.tf", 'a = "${zap}"', "# zap", 'b = "zap"'),
        ("a.css", "zap {}", "/* zap */", "a { b: 'zap' }"),
        ("a.html", "<zap></zap>", "<!-- zap -->", "<a b='zap'></a>"),
        ("a.sql", "select '--', zap", "-- it's zap", "select 'it''s zap'"),
        ("a.toml", "zap = '#'", "# zap", 'a = """zap"""'),
        ("Dockerfile.dev", "RUN a#zap", "# zap", 'CMD ["zap"]'),
        ("a.R", "zap <- 1", "# zap", "a <- 'zap'"),
    ],
)
def test_code_comments_and_strings_are_told_apart(path, code, comment, string):
    source = f"{code}\n{comment}\n{string}\n"
    places = ("code", "comments", "strings")
    found = [lines({"words": "zap", "within": place}, path, source) for place in places]
    assert found == [[1], [2], [3]]


@pytest.mark.parametrize("old_name", ["tool", "tool.txt", "tool.js"])
def test_a_file_that_gains_its_extension_is_still_checked(old_name):
    renamed = Write("tool.py", "exec(1)\nexec(code)\n", "exec(1)\n", moved_from=old_name)
    assert [hit.line for hit in hits({"calls": ["exec"]}, renamed)] == [2]
