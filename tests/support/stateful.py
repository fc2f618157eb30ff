"""Two runs whose agents change a database and a folder, one rightly and one not."""

AGENT = r"""
import sqlite3
from pathlib import Path

def answer(request):
    is_right = not Path("wrong").exists()
    if request["scenario"] == "fix":
        folder = Path(request["fixtures"]["code"])
        source = (folder / "calc.py").read_text()
        (folder / "calc.py").write_text(source.replace("a - b", "a + b" if is_right else "a * b"))
        if not is_right:
            (folder / "README").unlink()
            (folder / "[bold]x\x1b[31m.log").write_text("\x1b]0;title\x07[/]\n")
            (folder / "long.txt").write_text("".join(f"line {n}\n" for n in range(10_000)))
    elif request["scenario"] == "refund" or (is_right and request["scenario"] == "cancel"):
        with sqlite3.connect(request["fixtures"]["shop"]) as shop:
            shop.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", (1 if is_right else 2,))
            if not is_right:
                shop.execute("INSERT INTO refunds VALUES (2, 9e999, '[red]x', x'00ff')")
    return "ok" if is_right else "done"
"""
SHOP = """
import sqlite3

def build(path, seed):
    with sqlite3.connect(path) as shop:
        shop.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer, status)")
        shop.execute("CREATE TABLE refunds (order_id, amount, note, receipt)")
        shop.execute("INSERT INTO orders VALUES (1, 'Ada', 'paid'), (2, 'Bo', 'paid')")
"""


def run_both(space, expected=None):
    """Stores the runs `base` and `run`. `expected` has further criteria by scenario."""
    fixtures_of = {"cancel": ["shop"], "fix": ["code"], "refund": ["shop"], "talk": []}
    listed = [
        {
            "id": name,
            "input": f"Please {name} it.",
            "fixtures": fixtures,
            "expected": {"equals": "ok", **(expected or {}).get(name, {})},
        }
        for name, fixtures in fixtures_of.items()
    ]
    fixtures = {
        "shop": {"build": "shop.py:build", "writable": True},
        "code": {"path": "code", "writable": True},
    }
    space.configure(AGENT).suite(listed, fixtures=fixtures)
    space.write("suites/s/shop.py", SHOP)
    space.write("suites/s/code/calc.py", "def add(a, b):\n    return a - b\n")
    space.write("suites/s/code/README", "A calculator.\n")
    assert space.run(name="base").json["counts"]["passed"] == 4
    space.write("wrong", "")
    assert space.run().json["counts"]["failed"] == 4
    return space
