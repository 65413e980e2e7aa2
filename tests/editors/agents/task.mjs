// A whole task for any agent: discounts for a small shop. It makes 17 edits with the agent's edit tools and runs two
// shell commands, over 12 files: nine are edited, one is new, one is moved and one is deleted.
//
//   const project = new Project(t, task.FILES);
//   await new Claude(project).run(task.STEPS, { shell: true });
//   assert.deepEqual(task.textsIn(project), task.RESULT);

import { edit, read, shell, write } from "./steps.mjs";

const lines = (...rows) => `${rows.join("\n")}\n`;

export const FILES = {
  "README.md": lines("# Shop", "", "A cart, its prices and a receipt.", "", "## Use", "", "    python -m shop.cli apple pear", "", "## Tests", "", "    python -m pytest"),
  "shop/cart.py": lines(
    "from shop.prices import price_of",
    "",
    "",
    "class Cart:",
    '    """The items that one customer has picked."""',
    "",
    "    def __init__(self):",
    "        self.items = []",
    "",
    "    def add(self, item):",
    "        self.items.append(item)",
    "",
    "    def total(self):",
    "        return sum(price_of(item) for item in self.items)",
  ),
  "shop/cli.py": lines(
    "import sys",
    "",
    "from shop.cart import Cart",
    "from shop.receipt import receipt",
    "",
    "",
    "def main(words):",
    "    cart = Cart()",
    "    for word in words:",
    "        cart.add(word)",
    "    print(receipt(cart))",
    "",
    "",
    'if __name__ == "__main__":',
    "    main(sys.argv[1:])",
  ),
  "shop/config.py": lines('CURRENCY = "EUR"', "TAX_PERCENT = 20"),
  "shop/coupons.py": lines("# No longer used.", 'COUPONS = ["SPRING"]'),
  "shop/orders.py": lines(
    "from shop.util import money",
    "",
    "",
    "def order_of(cart):",
    '    """What the warehouse needs to know."""',
    "    return {",
    '        "items": list(cart.items),',
    '        "total": money(cart.total()),',
    "    }",
  ),
  "shop/prices.py": lines('PRICES = {"apple": 50, "pear": 70}', "", "", "def price_of(item):", "    return PRICES[item]"),
  "shop/receipt.py": lines(
    "from shop.util import money",
    "",
    "",
    "def receipt(cart):",
    '    """One row for each item, and the total."""',
    "    rows = []",
    "    for item in cart.items:",
    "        rows.append(item)",
    "    rows.append(money(cart.total()))",
    '    return "\\n".join(rows)',
  ),
  "shop/util.py": lines("from shop.config import CURRENCY", "", "", "def money(cents):", '    return f"{cents / 100:.2f} {CURRENCY}"'),
  "tests/test_cart.py": lines("from shop.cart import Cart", "", "", "def test_an_empty_cart_is_free():", "    assert Cart().total() == 0"),
  "tests/test_receipt.py": lines(
    "from shop.cart import Cart",
    "from shop.receipt import receipt",
    "",
    "",
    "def test_an_empty_receipt():",
    '    assert receipt(Cart()) == "0.00 EUR"',
  ),
};

export const NEW = "shop/discounts.py";
export const MOVED = { from: "shop/util.py", to: "shop/money.py" };
export const DELETED = "shop/coupons.py";

const followed = (file, line, ...added) => edit(file, line, [line, ...added].join("\n"));

/** The calls of the agent's edit tools, in order. No two touch, so each is one hunk. */
export const EDITS = [
  write(NEW, lines("from shop.config import DISCOUNTS", "", "", "def discounted(cents, code):", "    return cents * (100 - DISCOUNTS.get(code, 0)) // 100")),
  followed("shop/config.py", "TAX_PERCENT = 20", 'DISCOUNTS = {"TEN": 10, "HALF": 50}'),
  edit("shop/cart.py", "from shop.prices import price_of", "from shop.discounts import discounted\nfrom shop.prices import price_of"),
  followed("shop/cart.py", "        self.items = []", "        self.code = None"),
  edit("shop/cart.py", "        return sum(price_of(item) for item in self.items)", "        return discounted(sum(map(price_of, self.items)), self.code)"),
  edit("shop/prices.py", 'PRICES = {"apple": 50, "pear": 70}', 'PRICES = {"apple": 50, "pear": 70, "plum": 30}'),
  edit("shop/receipt.py", "from shop.util import money", "from shop.money import money"),
  followed("shop/receipt.py", "        rows.append(item)", "    if cart.code:", '        rows.append(f"Code {cart.code}")'),
  edit("shop/orders.py", "from shop.util import money", "from shop.money import money"),
  followed("shop/orders.py", '        "total": money(cart.total()),', '        "code": cart.code,'),
  edit("shop/cli.py", "import sys", "import os\nimport sys"),
  followed("shop/cli.py", "    cart = Cart()", '    cart.code = os.environ.get("CODE")'),
  edit("shop/cli.py", "    main(sys.argv[1:])", "    sys.exit(main(sys.argv[1:]))"),
  followed("tests/test_cart.py", "    assert Cart().total() == 0", "    assert Cart().code is None"),
  followed("tests/test_receipt.py", '    assert receipt(Cart()) == "0.00 EUR"', '    assert "Code" not in receipt(Cart())'),
  edit("README.md", "A cart, its prices and a receipt.", "A cart, its prices, discounts and a receipt."),
  edit("README.md", "    python -m pytest", "    CODE=TEN python -m pytest"),
];

export const COMMANDS = [shell(`mv ${MOVED.from} ${MOVED.to}`), shell(`rm ${DELETED}`)];

/** The files that are edited in place. */
const EDITED = [...new Set(EDITS.filter(({ kind }) => kind === "edit").map(({ file }) => file))];

/** The agent's script. A run needs the option `shell`. */
export const STEPS = [EDITED.map(read), ...EDITS, ...COMMANDS];

/** What a person reviews afterwards: each edit, the move and the deletion. */
export const HUNKS = EDITS.length + COMMANDS.length;

/** Every file once the task is done and all is accepted. */
export const RESULT = (() => {
  const files = { ...FILES, [MOVED.to]: FILES[MOVED.from] };
  for (const { file, content, before, after } of EDITS) files[file] = content ?? files[file].replace(before, () => after);
  return Object.fromEntries(Object.entries(files).filter(([name]) => name !== MOVED.from && name !== DELETED));
})();

/** The task's files as the project has them now, to compare with `FILES` or `RESULT`. */
export function textsIn(project) {
  const names = project.list().filter((name) => name in FILES || name in RESULT);
  return Object.fromEntries(names.map((name) => [name, project.read(name)]));
}
