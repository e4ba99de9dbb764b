"""Jinja and Python's methods, against jinja2. One template holds many snippets, and each record
chooses one of them."""

# ruff: noqa: E501

import random

import pytest
from jinja_oracle import convert_each, render, runs_of, write_model

DATA = {
    "s": "  Héllo, wörld\u2003 \x1c",
    "t": "a,b,,c\nd\r\n\n e'f\" <g>&\\\x00\x7f\xad\u200b😀",
    "e": "",
    "n": None,
    "i": 7,
    "f": 2.5,
    "big": 10**20,
    "l": [3, 1, 2.0, True],
    "w": ["b", "A", "c", "a"],
    "d": {"b": 1, "A": [None, 1e-07, "it's"], "items": "own", "update": 1, "c": {}},
    "o": [{"k": "x", "v": 2}, {"k": "Y", "v": 1, "p": {"q": 5}}, {"k": "x", "v": 0}],
}

EXPRESSIONS = r"""
d | [l, w, n, u, (1,), (), (1, 2), 1e22, -0.0, big] | t|string | [t] | d.keys() | d.items()|list
7 // 2, -7 // 2, 7 % -3, 7 / 2, 2 ** 10, 2 ** -1, -f // 2, f % -2, 1 + True, -i, - -i, +f, 2 ** 3 ** 2
0x1f + 0b11 + 0o7 + 1_000 | 1e3 | 1.5E-2 | 1 / 0 | 1 % 0 | 'a' + 1 | u + 'a' | n + 1 | -s | l.0 | o.1.p.q
'a' 'b' "c" | '\x41\u00e9\101\n\q\é\'' | 'ab' * 2 ~ 2 * [1] | i ~ n ~ u ~ f | l + w | l + (1,) | 'a' * -1
1 < i <= 7 != 8 | 'a' < 'B' | [1, 2] < [1, 3] | 1 < 'a' | 1 == 1.0 == True | u == u | n == u | l == l[:] | d == d.copy()
'll' in s | 1 in s | 2 in l | 'b' in d | 1 in u | 1 in n | l in d | 'z' not in w | not 'z' in w | big > i | big == big
e or n or 0 | s and i | u or 'x' | 'a' if e | 'a' if e else 'b' if i else 'c' | (1 if e) is defined
s[2] | s[-3] | s[99] | s[3:8] | s[::-1] | s[-4::-2] | l[1:] | l[::-1] | l[5:1:-1] | l[:-9] | l[::0] | n[1:] | u[0] | n[0] | n.a | u.a
d['items'] | d.items is callable | d.c['items'] is defined | d.update | d['update'] | d.b | d[l] | s.nope | s.title is defined
l.append(1) | d.pop('b') | l.append is defined | d.get('z') | d.get('z', 1) | d.values()|list | l.index(2) | l.index(9) | l.count(1)
s.strip() | s.lstrip() | s.rstrip() | s.strip(' Hé') | s|trim | s|trim(' ') | n|trim | u|trim | s.strip(1)
t.split(',') | t.split(',', 1) | t.split() | t.split(None, 1) | t.rsplit(',', 1) | t.rsplit(None, 2) | e.split() | e.split(',') | t.split('') | t.split(maxsplit=1)
t.splitlines() | t.splitlines(true) | t.partition(',') | t.rpartition(',') | t.partition('z') | t.rpartition('z')
s.find('l') | s.rfind('l') | s.find('l', 6) | s.find('', 99) | s.index('z') | s.count('l') | s.count('') | s.rindex('ö', 0, -2)
s.startswith(('x', '  H')) | s.startswith('H', 2) | s.endswith('d', 0, 14) | s.startswith(['x']) | s.removeprefix('  ') | s.removesuffix('\x1c')
s.upper() | s.lower() | s.title() | s|title | s.swapcase() | 'ßa ǆ'.capitalize() | 'Straße ŉ ﬁ'|upper | 'ΟΔΟΣ İ ΣΑΣ.'|lower | "it's a-b (c"|title | "it's 1a".title()
s.replace('l', 'LL') | s.replace('l', '', 2) | 'aé'.replace('', '-') | i|replace(7, 8) | s|replace('l', 'x', 1) | s.replace(1, 2)
'-'.join(w) | '-'.join(l) | '-'.join(d) | l|join(', ') | o|join('/', 'k') | s|join('.') | n|join | u|join
'a'.center(4, '*') | 'ab'.center(5) | 'é'.ljust(3, '.') | 'é'.rjust(3) | '-1'.zfill(4) | 'a'|center(6)
'12'.isdigit(), 'é'.isalpha(), 'a1'.isalnum(), e.isspace(), ' '.isspace(), 'aB'.islower(), 'A1'.isupper(), 'Ab C'.istitle(), s.isascii()
'%s-%d-%5.2f-%r-%%' % (s, f, f, t) | '%-4s|%04d|%+d|%x|%e' % ('a', -5, 5, 255, f) | '%(b)s' % d | '%s' % l | '%s %s' % (1,) | '%d' % s | 'a' % 1 | '%s'|format(n)
'{} {}'.format(s, l) | '{1}{0}{{}}'.format(1, 2) | '{a!r:>8}|{b:.1f}|{b:^7}|{c:,}|{c:08d}'.format(a='x', b=f, c=1234567) | '{0[b]}'.format(d) | '{}'.format() | '{:.0%}'.format(f)
d|tojson | d|tojson(indent=2) | t|tojson | t|tojson(true) | d|tojson(sort_keys=true, separators=(',', ':')) | {1: n, n: (1,), f: big}|tojson | u|tojson | l|tojson(indent=0) | l|tojson(indent='\t') | d.keys()|tojson
t|e | t|safe + '<' | '<' + t|safe | '<' ~ t|safe | [t|safe] | (t|safe)[1:] + '&' | (t|safe|trim) + '"' | t|safe|e | t|safe|forceescape | ('%s'|safe) % '<' | t|safe|string + "'" | ('<'|safe).join(['<', '>'])
t|indent | t|indent(2, true) | t|indent('> ', blank=true) | e|indent(first=true) | i|indent | (s * 3)|truncate(20) | (s * 3)|truncate(20, true, '…', 0) | t|wordcount
s|length | d|length | u|length | n|length | l|count | l|select|length | s|list | d|list | n|list | s|first | s|last | l|first | []|first | d|last | l|select|last | l|select|first
w|sort | w|sort(true, true) | o|sort(attribute='k,v') | [1, 'a']|sort | d|dictsort | {'a': 2, 'b': 1}|dictsort(by='value') | w|unique|list | o|unique(attribute='k')|list
l|sum | o|sum('v', 10) | l|max | w|min | o|max(attribute='v') | []|min | l|reverse|list | s|reverse | l|batch(3, 0)|list | range(7)|slice(3, 'x')|list | o|groupby('k') | (o|groupby('k'))[0].grouper
o|map(attribute='p.q', default=0)|list | o|map(attribute='p.q')|list | w|map('upper')|list | w|map('replace', 'a', 'z')|join | n|map('upper')|list | w|map('nope')|list
l|select('odd')|list | l|reject('gt', 1)|list | o|selectattr('v')|list | o|rejectattr('k', 'equalto', 'x')|list | o|selectattr('p', 'defined')|list | w|select('in', 'abc')|list | 1 if []|select else 0
d|items|list | u|items|list | l|items|list | 1 if l|items else 0 | u|default('x') | n|default('x') | e|d('x', true) | d|attr('b') | u|default
'12'|int | ' 1.9 '|int | 'x'|int(5) | 'ff'|int(base=16) | f|int | n|int | u|int | '1e3'|float | 'x'|float | -3|abs | f|round | 2.675|round(2) | f|round(0, 'ceil') | i|round | big|int
[n is none, u is undefined, i is number, true is number, true is integer, f is float, e is string, d is mapping, d is sequence, n is iterable, u is iterable, u is sequence, d.keys() is sequence]
[i is odd, i is even, i is divisibleby 7, i is eq(7), i is not lt 3, 1 is true, false is false, n is sameas none, 'a' is lower, 'b' is in w, 'trim' is filter, t|e is escaped]
range(3)|list | range(5, 0, -2)|list | range(2, 9)[1:3]|list | range(1, 2, 0) | range(f) | range(100001) | dict(a=1, **{'b': 2}) | dict([(1, 2)]) | {'a': 1, 'a': 2} | {l: 1} | namespace(a=1) | namespace(_a=1)
strftime_now('%d %B %Y, %a %-d %H:%M %j %%%z') | raise_exception('no') | nope() | i() | s|nope | s is nope | s.nope() | s|trim(1, 2) | range(*[1, 3])|list
"""

STATEMENTS = r"""
{% for x in w %}{{ loop.index }}{{ loop.index0 }}{{ loop.revindex }}{{ loop.revindex0 }}{{ loop.first }}{{ loop.last }}{{ loop.length }}{{ loop.previtem }}{{ loop.nextitem }}{{ loop.cycle('-', '+') }}{{ loop['index'] }}{% endfor %}
{% for x in o %}{{ loop.changed(x.k) }}{% endfor %}{% for k, v in d.items() if v %}{{ k }}{{ loop.last }}{{ loop.length }}{% else %}none{% endfor %}
{% for x in u %}a{% else %}b{% endfor %}{% for x in l %}{% if x == 1 %}{% continue %}{% elif x == 2 %}{% break %}{% endif %}{{ x }}{% endfor %}
{% for x in l %}{% break %}{% else %}else{% endfor %}{% for (a, b), c in [((1, 2), 3)] %}{{ a }}{{ b }}{{ c }}{% endfor %}
{% for a, b in [(1, 2, 3)] %}{% endfor %}
{% for x in n %}{% endfor %}
{% set ns = namespace(done=false) %}{% for x in l if not ns.done %}{{ x }}{% set ns.done = x == 1 %}{% endfor %}
{% set x = 1 %}{% for y in l %}{{ x }}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}{{ y }}
{% for y in l %}{% if loop.first %}{% set z = 1 %}{% endif %}[{{ z }}]{% endfor %}
{% for y in [1] %}{% for z in [1] %}[{{ i }}]{% endfor %}{% set i = 2 %}{{ i }}{% endfor %}{{ i }}
{% set a, b = 1, 2 %}{% set a, b = b, a %}{{ a }}{{ b }}{% set c %} x{{ a }} {% endset %}[{{ c }}]{% set c | trim | upper %} y {% endset %}[{{ c }}]
{% set d.b = 1 %}
{% filter upper | replace('A', 'b') %}a{{ s }}{% endfilter %}{% with a = 1, i = i + 1 %}{{ a }}{{ i }}{% endwith %}{{ i }}
{% macro m(a, b=a ~ '!', c=none) %}{{ a }}{{ b }}{{ c }}{{ late }}{% endmacro %}{% set late = 1 %}{{ m(1) }}{{ m(1, c=2) }}{{ m() }}{{ m(1)|length }}
{% macro m(a) %}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(1, 2, 3, z=4) }}
{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}
{% macro m(a) %}{% endmacro %}{{ m(b=2) }}
{% macro m(k) %}{% set own = k %}{% for j in range(k) %}({{ m(j) }}{{ own }}{{ j }}{{ loop.index }}){% endfor %}{% endmacro %}{{ m(4) }}
{% macro m(k) %}{% if k %}{{ m(k - 1) }}.{% endif %}{% endmacro %}{{ m(60) }}
{% macro m() %}<{{ caller(1) }}>{% endmacro %}{% call(x) m() %}{{ x }}{{ i }}{% endcall %}
{% for x in [[1, [2]], 3] recursive %}{% if x is iterable %}({{ loop(x) }}){% else %}{{ x }}@{{ loop.depth }}{% endif %}{{ loop.index }}{% endfor %}
{% set g = l|select %}{{ g|first }}{{ g|list }}{{ g|list }}{% set j = joiner('|') %}{{ j() }}a{{ j() }}b{% set c = cycler(1, 2) %}{{ c.next() }}{{ c.current }}{{ c.next() }}{{ c.next() }}
{% if false %}{{ s|nope }}{% endif %}{{ {'a': {'b': 1}} }}{{ '}}' }}{{ 1, }}{% print 1 %}
⏎  {% if true %}⏎  a⏎  {% endif %}⏎⏎ b {% if true %} c {% endif %} ⏎	{# x #}⏎d
a ⏎ {%- if true -%} ⏎ b ⏎ {%+ if true +%}⏎c{% endif %}{% endif %} {{- ' d ' -}} ⏎ e {#- x -#} f⏎  {{ 1 }}⏎{{+ 2 }}
⏎ {% raw %}⏎ {{ a }} {% if %}⏎  {% endraw %}⏎x {%- raw -%} y {%- endraw -%} z
"""

ECHO = "{% for m in messages %}{% generation %}{{ m.content }};{% endgeneration %}{% endfor %}"


def check_snippets(tool, snippets, may_refuse=False):
    data = "".join(f"{{% set {name} = messages[0].data.{name} %}}" for name in DATA)
    bodies = [f"{{% with %}}{snippet}{{% endwith %}}" for snippet in snippets]
    choice = "".join(f"{{% elif messages[0].number == {k} %}}{b}" for k, b in enumerate(bodies))
    tool.model = tool.folder / "model"
    tokenizer = write_model(tool.model, f"{ECHO}{data}{{% if false %}}{choice}{{% endif %}}")
    records = [
        {
            "messages": [
                {"role": "user", "content": "Q", "number": k, "data": DATA},
                {"role": "assistant", "content": "A"},
            ]
        }
        for k in range(len(snippets))
    ]
    wrong = []
    for record, body, result in zip(records, bodies, convert_each(tool, records), strict=True):
        try:
            expected = render(f"{ECHO}{data}{{% if true %}}{body}{{% endif %}}", record)
        except Exception:
            expected = None
        if may_refuse and isinstance(result, str) and "not implemented" in result:
            continue
        text = (
            None if isinstance(result, str) else "".join(t for t, _ in runs_of(result, tokenizer))
        )
        if text != expected and " at 0x" not in (expected or ""):
            wrong.append(f"{body}\n  ours:   {text or result!r}\n  jinja2: {expected!r}")
    assert not wrong, "\n".join(wrong)


def test_expressions(byte_tool):
    expressions = [e for line in EXPRESSIONS.strip().splitlines() for e in line.split(" | ")]
    check_snippets(byte_tool, [f"{{{{ {expression} }}}}" for expression in expressions])


def test_statements_and_white_space(byte_tool):
    lines = STATEMENTS.strip().splitlines()
    check_snippets(byte_tool, [line.replace("⏎", end) for line in lines for end in ("\n", "\r\n")])


def random_expression(generator, depth):
    choice = generator.choice
    if depth == 0:
        return choice([*DATA, "u", "0", "1", "-2", "'a'", "','", "true", "'k'", "[]", "(1, 'a')"])
    a, b = (
        random_expression(generator, depth - 1),
        random_expression(generator, generator.randrange(depth)),
    )
    operator = ["+", "-", "//", "%", "~", "==", "!=", "<", ">=", "in", "and", "or"]
    plain = "length list first last trim string tojson int float upper sort join sum max abs safe e"
    with_one = "join default trim replace('a', select('eq', selectattr indent map(attribute="
    method = [
        "split",
        "strip",
        "startswith",
        "find",
        "count",
        "get",
        "join",
        "index",
        "partition",
        "rsplit",
    ]
    test = ["defined", "none", "string", "mapping", "iterable", "sequence", "number", "odd"]
    call = choice(with_one.split())
    call += "" if call.endswith(("=", ",")) else "("
    listed = "|list" if call.startswith(("select", "map")) else ""
    # jinja2 folds an invalid slice of constants to undefined. At run time it fails, as we always do.
    sliced = f"({a} if i else 0)[{b}:]"
    forms = [
        f"({a} {choice(operator)} {b})",
        f"({a}|{choice(plain.split())})",
        f"({a}|{call}{b}){listed})",
        f"({a}).{choice(method)}({b})",
        f"({a} is {choice(test)})",
        choice([f"({a})[{b}]", sliced, f"[{a}, {b}]", f"({a} if {b})", f"(not {a})"]),
    ]
    return choice(forms)


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(k, marks=pytest.mark.long) for k in range(2, 20))]
)
def test_random_expressions(byte_tool, seed):
    generator = random.Random(seed)
    expressions = [random_expression(generator, generator.choice([1, 2])) for _ in range(500)]
    check_snippets(byte_tool, [f"{{{{ {e} }}}}" for e in expressions], may_refuse=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a\n{% include 'b' %}", 'line 2: the tag "include" is not implemented'),
        ("{% extends 'b' %}", 'the tag "extends" is not implemented'),
        ("{% if a %}", 'it ends where "endif" is expected'),
        ("{% endfor %}", 'the tag "endfor" is out of place'),
        ("{% break %}", '"break" is not directly inside a loop'),
        ("{{ a b }}", '"b" stands where "}}" is expected'),
        ("{{ 'a }}", "a string is not closed"),
        ("{{ a ? b }}", '"?" is unexpected'),
        ("{{" + "(" * 5000 + ")" * 5000 + "}}", "nested too deeply"),
        ("{{ a" + ".b" * 5000 + "}}", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_syntax_is_refused_when_the_template_loads(byte_tool, source, cause):
    template = byte_tool.write("a.jinja", source)
    message = byte_tool.refusal(byte_tool.save([{}]), "--template", template, status=2)
    assert "a.jinja" in message
    assert cause in message
