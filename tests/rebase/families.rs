//! Kinds of file that are full of look-alikes.

use crate::model::Family;

const fn family(name: &'static str, [head, unit, between, tail]: [&'static str; 4]) -> Family {
    Family { name, head, unit, between, tail }
}

pub const FAMILIES: &[Family] = &[
    family(
        "python",
        [
            "import os\n\n",
            "def $(user):\n!    if user is None:\n!        return False\n!    return True",
            "\n\n",
            "",
        ],
    ),
    family(
        "long python",
        [
            "",
            "!@cached\ndef $():\n    a = 1\n    b = 2\n\n    c = 3\n    d = 4\n    e = 5\n\n!    f = %\n!    return True",
            "\n",
            "",
        ],
    ),
    family(
        "classes",
        [
            "",
            "class $:\n    def start(self):\n!        return True\n\n!    def stop(self):\n!        return True",
            "\n",
            "",
        ],
    ),
    family(
        "rust",
        [
            "mod a {\n",
            "    fn $() -> bool {\n        if x {\n!            go(%);\n!        }\n!        true\n!    }",
            "\n",
            "}\n",
        ],
    ),
    family("json", ["[\n", "  {\n    \"id\": \"$\",\n!    \"port\": %,\n!    \"on\": true\n  },", "", "]\n"]),
    family(
        "json, key last",
        ["[\n", "  {\n!    \"on\": true,\n!    \"port\": %,\n    \"id\": \"$\"\n  },", "", "]\n"],
    ),
    family("yaml", ["jobs:\n", "  - name: $\n!    on: true\n!    retries: %", "", "end: 1\n"]),
    family(
        "wide json",
        [
            "[\n",
            "  {\n!    \"port\": %,\n    \"id\": \"$\",\n!    \"level\": %,\n!    \"on\": true\n  },",
            "",
            "]\n",
        ],
    ),
    family("wide python", ["", "def $():\n!    a = %\n!    b = %\n!    return True", "\n", ""]),
    family("wide toml", ["", "[[host]]\nname = \"$\"\n!port = %\n!level = %\n!on = true", "\n", ""]),
    family("wide ini", ["", "[$]\n!port = %\n!level = %\n!on = true", "\n", ""]),
    family("people", ["", "!- age: %\n  email: $\n!  floor: %\n!  admin: false", "", ""]),
    family("csv", ["name,on\n", "!$,true,%", "", ""]),
    family("ini", ["", "[$]\n!on = true\n!level = %", "\n", ""]),
    family("markdown", ["# Title\n\n", "## $\n\n!To do.\n\n!- step %", "\n", ""]),
    family(
        "go",
        [
            "package a\n\n",
            "// Checks.\nfunc (s *Server) $() error {\n!\tif err := s.open(); err != nil {\n!\t\treturn err\n!\t}\n!\treturn nil\n}",
            "\n",
            "",
        ],
    ),
    family(
        "c",
        [
            "",
            "static int\n$(void)\n{\n!    int n = %;\n#ifdef DEBUG\n!    trace();\n#endif\n!    return n;\n}",
            "\n",
            "",
        ],
    ),
    family(
        "lua",
        [
            "local M = {}\n\n",
            "function M.$()\n  for i = 1, % do\n!    step(i)\n!  end\n!  return true\nend",
            "\n",
            "return M\n",
        ],
    ),
    family(
        "xml",
        [
            "<all>\n",
            "  <item>\n!    <size>%</size>\n    <name>$</name>\n!    <on>true</on>\n  </item>",
            "",
            "</all>\n",
        ],
    ),
    family("toml", ["", "[[package]]\nname = \"$\"\n!version = \"%\"\n!optional = true", "\n", ""]),
    family("sql", ["", "SELECT *\n!FROM users\nWHERE role = '$'\n!LIMIT %;", "\n", ""]),
    family(
        "tests",
        [
            "describe(() => {\n",
            "  it(\"$\", () => {\n!    const a = make(%);\n\n!    expect(a).toBe(true);\n  });",
            "\n",
            "});\n",
        ],
    ),
    family("yaml, key last", ["", "!- retries: %\n!  on: true\n  name: $", "", ""]),
    family("css", ["", ".$,\n.other {\n!  color: red;\n!  margin: %px;\n}", "", ""]),
    family("flat records", ["", "name=$\n!on=true\n!level=%", "", ""]),
    family(
        "java",
        [
            "class A {\n",
            "    /**\n!     * Checks it.\n     */\n!    @Override\n    public boolean $(\n!        int a\n    ) {\n!        return a > %;\n    }",
            "\n",
            "}\n",
        ],
    ),
    family("ruby", ["", "def $\n  case kind\n  when :a\n!    %\n  else\n!    true\n  end\nend", "\n", ""]),
    family(
        "shell",
        ["set -e\n\n", "$() {\n!  cd build\n  cat <<END\n!level %\nEND\n!  return 0\n}", "\n", ""],
    ),
    family("make", ["", "$: deps\n!\tcc -O% main.c\n!\tstrip out", "\n", ""]),
    family(
        "kubernetes",
        ["", "kind: Service\nmetadata:\n  name: $\nspec:\n!  port: %\n!  public: true", "---\n", ""],
    ),
    family(
        "nested json",
        [
            "{\n",
            "  \"$\": {\n    \"limits\": {\n!      \"cpu\": %,\n!      \"on\": true\n    }\n  },",
            "",
            "}\n",
        ],
    ),
    family("switch", ["switch (a) {\n", "case $:\n!  run(%);\n!  break;", "", "}\n"]),
    family("rst", ["", "$\n----\n\n!Some text.\n\n!Level %.", "\n", ""]),
    family("latex", ["", "\\begin{figure}\n!\\centering\n\\label{$}\n!\\scale{%}\n\\end{figure}", "\n", ""]),
    family(
        "hcl",
        [
            "",
            "resource \"bucket\" \"$\" {\n!  acl = \"private\"\n\n  tags {\n!    tier = %\n  }\n}",
            "\n",
            "",
        ],
    ),
    family("haskell", ["", "$ :: Int -> Bool\n$ x\n!  | x > % = True\n!  | otherwise = False", "\n", ""]),
    family(
        "c#",
        [
            "namespace A\n{\n",
            "!    [Test]\n    public void $()\n    {\n!        Check(%);\n!        Done();\n    }",
            "\n",
            "}\n",
        ],
    ),
    family(
        "html",
        ["<ul>\n", "<li>\n  <a href=\"$\">\n!    Open\n  </a>\n!  <b>%</b>\n</li>", "", "</ul>\n"],
    ),
    family("lisp", ["", "(defun $ (x)\n!  (let ((y %))\n!    (print y)\n!    t))", "\n", ""]),
    family("docker", ["", "FROM base AS $\n!RUN make\n!ENV LEVEL=%", "\n", ""]),
    family(
        "workflow",
        [
            "jobs:\n",
            "  $:\n!    runs-on: linux\n    steps:\n!      - run: make\n!      - run: test %",
            "",
            "",
        ],
    ),
    family("gettext", ["", "!#, fuzzy\nmsgid \"$\"\n!msgstr \"%\"", "\n", ""]),
    family(
        "docstrings",
        [
            "class A:\n",
            "    def $(self):\n        \"\"\"\n!        Checks.\n        \"\"\"\n        try:\n!            go(%)\n        except E:\n!            return False\n!        return True",
            "\n",
            "",
        ],
    ),
    family(
        "nginx",
        [
            "http {\n",
            "  server {\n!    listen 8%;\n    server_name $;\n    location / {\n!      deny all;\n    }\n  }",
            "\n",
            "}\n",
        ],
    ),
    family("changelog", ["# Changes\n\n", "## $\n\n### Fixed\n\n!- A crash.\n!- Item %.", "\n", ""]),
    family(
        "php",
        [
            "<?php\n\n",
            "function $(a)\n{\n!    if (!a) {\n!        return %;\n    }\n\n!    return true;\n}",
            "\n",
            "",
        ],
    ),
    family(
        "elixir",
        [
            "defmodule A do\n",
            "!  @doc false\n  def $(x) do\n    x\n!    |> step(%)\n!    |> done()\n  end",
            "\n",
            "end\n",
        ],
    ),
    family("proto", ["", "message $ {\n!  int32 id = 1;\n!  string text = %;\n}", "\n", ""]),
    family("json lines", ["", "!{\"id\": \"$\", \"level\": %}", "", ""]),
    family("bibtex", ["", "@book{$,\n!  year = 200%,\n!  lang = {en}\n}", "\n", ""]),
    family("ssh", ["", "Host $\n!  User me\n!  Port 2%", "", ""]),
    family(
        "gherkin",
        ["Feature: A\n", "!  @slow\n  Scenario: $\n!    Given % users\n!    Then it works", "\n", ""],
    ),
    family("pascal", ["", "procedure $;\nbegin\n!  Step(%);\n!  Done;\nend;", "\n", ""]),
    family("ini, close", ["", "[$]\n!on = true\n!level = %", "", ""]),
    family(
        "objects",
        [
            "const all = [\n",
            "  {\n!    level: %,\n    meta: {\n      name: '$',\n!      on: true,\n    },\n  },",
            "",
            "];\n",
        ],
    ),
];
