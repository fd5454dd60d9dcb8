"""Seeded random Jinja templates. Expressions mostly have the type that their place needs, and now and then any."""

import random
import re

MESSAGES = [
    {"role": "system", "content": "Be brief.\n"},
    {"role": "user", "content": "  Straße ΟΔΟΣ <b>'世界'</b> "},
    {
        "role": "assistant",
        "content": 'it\'s "x"\\',
        "tool_calls": [{"function": {"name": "f", "arguments": {"b": [1, 2.0, None], "A": 1e-07}}}],
    },
    {"role": "tool", "content": "a,b,,c\r\nd"},
]
VARIABLES = {"s": "Hello, wörld", "n": 3, "x": 2.5, "l": [3, 1, 2, 1], "d": {"b": 1, "a": "z", "items": [0]}}

# In a form, <kind> stands for an expression of that kind. The forms without one end the recursion.
FORMS = {
    "str": r"""
        s § v § '' § 'a' § ' a b  c ' § "it's" § 'a\tb\n' § '\x41\u00e9\101\q' § '<i>&' § 'ǆß' 'x' § '\u3000ΑΣ\xa0'
        § '-12' § '1.5e3' § '0x1F' § ',' § 'l' § messages[1].content § messages[-1]['content'] § messages.2.content
        § d.a § <str> + <str> § <any> ~ <any> § <str> * <int> § <str>[<int>] § <str>[<int>:] § <str>[<int>:<int>:<int>]
        § <str>[::-1] § <any>|string § <any>|trim § <str>|trim(<str>) § <any>|upper § <str>|lower § <str>|title
        § <str>|capitalize § <str>|center(<int> + 5) § <str>|replace(<str>, <str>) § <str>|replace(<str>, <str>, <int>)
        § <str>|safe § <any>|e § <str>|forceescape § <str>|indent § <str>|indent(<int>, true, blank=<bool>)
        § <str>|truncate(<int> + 3, <bool>, leeway=0) § <list>|join § <list>|join(<str>) § <str>|reverse
        § messages|join('/', attribute='role') § <any>|tojson § <any>|tojson(indent=<int>) § <any>|tojson(true)
        § <dict>|tojson(separators=(',', ':'), sort_keys=true) § <str>.strip() § <str>.lstrip(<str>) § <str>.rstrip()
        § <str>.title() § <str>.capitalize() § <str>.swapcase() § <str>.lower() § <str>.replace(<str>, <str>)
        § <str>.join(<strs>) § <str>.zfill(<int>) § <str>.ljust(<int>, '.') § <str>.rjust(6) § <str>.removeprefix(<str>)
        § <str>.removesuffix(<str>) § '%s|%r' % (<any>, <any>) § '%05d%%%-4x|' % (<int>, <int>)
        § '%+.2f %e' % (<num>, <num>) § '%(a)5s' % <dict> § '%.2s'|format(<any>) § '{} {!r} {{}}'.format(<any>, <any>)
        § '{1}{0}{k}'.format(1, <any>, k=s) § '{:*^7}{:>5}'.format(<str>, <num>) § '{:08.3f}{:+d}'.format(<num>, <int>)
        § strftime_now('%d %b %Y, %H:%M') § f(<any>) § f(b=<any>) § f(*<list>) § g(<any>, k=<any>)
    """,
    "int": """
        n § 0 § 1 § 2 § -1 § -3 § 7 § 1_0 § 0b11 § true § ns.k § <int> + <int> § <int> - <int> § <int> * <int>
        § <int> // <int> § <int> % <int> § <int> ** 2 § -<int> § <int>|abs § <any>|int § <str>|int(5, 16) § <any>|length
        § <str>|wordcount § <ints>|sum § <ints>|max § <ints>|min § <str>.find(<str>) § <str>.rfind(<str>, <int>)
        § <str>.count(<str>) § <str>.index(<str>, <int>, <int>) § <list>.count(<any>) § <ints>.index(<int>)
    """,
    "num": """
        x § 0.1 § 1e16 § 1.5e-5 § -0.0 § 2.675 § <int> § <num> / <num> § <num> * <num> § <num> - <num> § <num> // <num>
        § <num> % <num> § 2 ** <int> § <any>|float § <num>|round § <num>|round(2) § <num>|round(1, 'ceil')
    """,
    "bool": """
        true § False § add_generation_prompt § not <any> § <any> == <any> § <any> != <any> § <num> < <num> <= <num>
        § <str> > <str> § <ints> >= <ints> § <str> in <str> § <any> in <list> § <any> not in <dict> § <any> is defined
        § <any> is none § <any> is not string § <any> is mapping § <any> is iterable § <any> is sequence
        § <any> is number § <any> is integer § <any> is float § <any> is boolean § <any> is true § <any> is callable
        § <any> is sameas false § <int> is odd § <int> is divisibleby 3 § <any> is in <list> § <num> is gt(<num>)
        § <str> is lower § <str> is upper § <str>.startswith(<str>) § <str>.endswith((<str>, 'd'))
        § <str>.startswith(<str>, <int>) § <str>.isdigit() § <str>.isalpha() § <str>.isspace() § <str>.isalnum()
        § <dict>.items is defined § <str>.title is defined
    """,
    "ints": """
        l § [] § [2, 2, 0] § [<int>, <int>,] § range(<int>)|list § range(<int>, <int>, <int>)[1:]|list § <ints> + <ints>
        § <ints>[<int>:<int>] § <ints>|sort(reverse=<bool>) § <ints>|select('odd')|list § <ints>|reject('>', <int>)|list
        § <ints>|unique|list § <ints>|reverse|list § <strs>|map('length')|list
    """,
    "strs": """
        ['b', 'A', 'a'] § <str>.split() § <str>.split(<str>) § <str>.split(none, <int>) § <str>.rsplit(<str>, <int>)
        § <str>.rsplit(maxsplit=1) § <str>.splitlines() § <str>|list § <strs>|sort § <strs>|unique|list § <dict>|list
        § <strs>|map('upper')|list § <strs>|select|list § <str>.partition(<str>) § <str>.rpartition(<str>)
        § messages|selectattr('role', 'in', ['user', 'tool'])|map(attribute='content')|list
    """,
    "list": """
        messages § () § ns.l § <ints> § <strs> § [<any>, <any>] § (<any>,) § (<any>, <any>) § <list> * <int>
        § <list>[::-2] § <dict>.items() § <dict>.keys() § <dict>.values()|list § <dict>|items|list § <dict>|dictsort
        § <list> + [<any>] § <list>|batch(2, <any>)|list § <list>|slice(3)|list § messages|rejectattr('tool_calls')|list
        § messages|map(attribute='tool_calls.0.function.name', default='-')|list
        § messages|sort(attribute='role,content') § messages|groupby('role')|map(attribute='grouper')|list
    """,
    "dict": """
        d § {} § messages[2] § messages[2].tool_calls[0].function.arguments § {'a': <any>, <str>: <any>}
        § {<int>: <any>} § dict(a=<any>) § dict(<dict>, b=<any>) § dict(<dict>|items) § dict.fromkeys(<strs>)
    """,
    "any": """
        none § nope § v § w § tools § <str> § <str> § <int> § <num> § <bool> § <list> § <dict> § <any> or <any>
        § <any> and <any> § <any> if <any> else <any> § <any> if <bool> § <any>|default(<any>) § <any>|d(<any>, true)
        § <list>|first § <list>|last § <list>[<int>] § <dict>.a § <dict>[<str>] § <dict>.get(<str>)
        § <dict>.get('b', <any>) § <any>.nope
    """,
    "loop": """
        loop.index § loop.index0 § loop.revindex § loop.first § loop.last § loop.length § loop.previtem § loop.nextitem
        § loop.cycle('a', 'b') § loop.changed(<any>) § loop.depth
    """,
}
CHOICES = {kind: [form.strip() for form in text.split("§")] for kind, text in FORMS.items()}
HOLE = re.compile(f"<({'|'.join(FORMS)})>")

# <body> stands for statements, and <in-loop> for some that may use the loop.
STATEMENTS = [
    "{{ <any> }}",
    "{{ <str> }}",
    "{{ <list> }}",
    "{{ v }}{{ w }}",
    "{% set v = <str> %}",
    "{% set w = <any> %}",
    "{% set n = <int> %}",
    "{% set v, w = <str>, <any> %}",
    "{% set ns.k = ns.k + <int> %}",
    "{% set ns.l = ns.l + [<any>] %}",
    "{% set ns.t = ns.t ~ <any> %}{{ ns.t }}",
    "{# a comment #}",
    "{% raw %} {{ raw }}\n  {% endraw %}",
]
BLOCKS = [
    "{% if <any> %}<same>{% endif %}",
    "{% if <bool> %}<same>{% elif <any> %}<same>{% else %}<same>{% endif %}",
    "{% for w in <list> %}<in-loop>{% endfor %}",
    "{% for w in messages %}<in-loop>{% endfor %}",
    "{% for v in <strs> if ns.k < <int> %}<in-loop>{% else %}<body>{% endfor %}",
    "{% for v, w in <dict>|items %}<in-loop>{% endfor %}",
    "{% for w in [[1, [2]], 3] recursive %}{{ loop(w) if w is iterable else loop.depth }}{% endfor %}",
    "{% set v %}<body>{% endset %}",
    "{% set w | trim | list %}<body>{% endset %}",
    "{% filter upper %}<body>{% endfilter %}",
    "{% with v = <str>, s = v %}<body>{% endwith %}",
    "{% generation %}<body>{% endgeneration %}",
    "{% macro m(v, n=2) %}<body>{% endmacro %}{{ m(<str>) }}",
    "{% call(v) h(<str>) %}<body>{% endcall %}",
]
IN_LOOP = ["{{ <loop> }}", "{{ <loop> }}", "{% if <bool> %}{% break %}{% endif %}", "{% continue %}"]
PRELUDE = (
    "{% set ns = namespace(k=1, l=[], t='') %}"
    "{% macro f(a=1, b=a) %}({{ a }},{{ b }},{{ v }}){% endmacro %}"
    "{% macro g() %}{{ varargs }}{{ kwargs }}{% endmacro %}"
    "{% macro h(a) %}[{{ caller(a) }}]{% endmacro %}"
)
TEXTS = ["", "", "", " ", "\n", "\n  ", " é \n\n\t", "\r\n", "}", "{ "]


def expression(rng, kind, depth):
    if kind != "loop" and rng.random() < 0.02:
        kind = "any"
    forms = CHOICES[kind]
    form = rng.choice(forms if depth > 0 else [form for form in forms if not HOLE.search(form)])

    def operand(hole):
        inner = expression(rng, hole[1], depth - rng.randint(1, 2))
        # Without parentheses, the two parsers must agree on precedence.
        return inner if re.fullmatch(r"[a-z]+", inner) or rng.random() < 0.05 else f"({inner})"

    return HOLE.sub(operand, form)


def statements(rng, depth, in_loop):
    def one():
        form = rng.choice(STATEMENTS + (BLOCKS if depth > 0 else []) + (IN_LOOP * 2 if in_loop else []))
        form = re.sub(r"\{[{%#]", lambda tag: tag[0] + rng.choice(["", "", "", "-", "+"]), form)
        form = re.sub(r"[%#]\}", lambda tag: rng.choice(["", "", "", "-", "+" * ("raw" not in form)]) + tag[0], form)
        form = HOLE.sub(lambda hole: expression(rng, hole[1], rng.randint(0, 3)), form)
        loops = {"same": in_loop, "in-loop": True, "body": False}
        return re.sub("<(same|in-loop|body)>", lambda hole: statements(rng, depth - 1, loops[hole[1]]), form)

    return "".join(rng.choice(TEXTS) + one() for _ in range(rng.randint(1, 2))) + rng.choice(TEXTS)


def make(seed):
    rng = random.Random(seed)
    if seed % 2:
        return f"{PRELUDE}{{{{ {expression(rng, rng.choice(list(FORMS)[:-1]), 3)} }}}}"
    return PRELUDE + statements(rng, 3, False) + statements(rng, 1, False)
