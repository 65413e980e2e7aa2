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
    family("csv", ["name,on\n", "!$,true,%", "", ""]),
    family("ini", ["", "[$]\n!on = true\n!level = %", "\n", ""]),
    family("markdown", ["# Title\n\n", "## $\n\n!To do.\n\n!- step %", "\n", ""]),
];
