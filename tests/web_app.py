"""A small web app for the browser to open, and the command that serves it."""

import sys
from pathlib import Path

SERVE = f"{Path(sys.executable).resolve()} -um http.server --bind 127.0.0.1"


def page(body):
    return f'<!doctype html><meta name="viewport" content="width=device-width"><body style="margin:0">{body}'


SHOP = page("""<h1>Shop</h1><link rel="stylesheet" href="https://fonts.example.test/a.css">
<form onsubmit="list.append('Added ' + item.value + ' in ' + size.value); return false">
<label>Item <input id="item"></label><select id="size" aria-label="Size"><option>S<option>L</select></form>
<p id="list"></p><button onclick="if (confirm('Sure?')) total.x.y">Pay</button>
<script>var total = {}; console.error("%cNo %s", "color: red", "prices")</script>""")
