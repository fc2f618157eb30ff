"""The HTML report is one file, in which outside text stays text."""

from html.parser import HTMLParser

from tests.support.space import scenarios
from tests.support.tables import compare_scores, failing

HOSTILE = '</style></title><script>alert(1)</script><img src="http://127.0.0.1:9/x" onerror=x>" {{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.attributes = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def assert_self_contained(html):
    page = Page(html)
    assert not {"script", "img", "iframe", "a", "form", "object", "base"} & set(page.tags)
    assert page.tags.count("style") == 1
    fetching = [
        (name, value) for name, value in page.attributes if name in ("src", "href") or name[:2] == "on"
    ]
    assert fetching == [("href", "data:,")]
    assert "url(" not in html and "@import" not in html and "default-src 'none'" in html
    return page


def test_a_script_in_any_outside_text_stays_text(space):
    code = f"""
        import os
        def answer(request):
            call = dict(id="c", function=dict(name={HOSTILE!r}, arguments={HOSTILE!r}))
            steps = [dict(role="assistant", tool_calls=[call]), dict(role="tool", content={HOSTILE!r} * 9)]
            said = "I say " + {HOSTILE!r} + "\\x1b\\ud800" if os.path.exists("bad") else "ok"
            return dict(messages=[*steps, dict(role="assistant", content=said)])
    """
    listed = [
        each | {"id": f"{HOSTILE}{each['id']}", "input": HOSTILE, "tags": [HOSTILE]} for each in scenarios(8)
    ]
    space.configure(code, {"model": HOSTILE}).suite(listed).run(name="base")
    space.run(name="same")
    space.write("bad", "")
    space.run(name=HOSTILE)
    for candidates in ([HOSTILE], [HOSTILE, "same"]):
        done = space.cli("compare", *candidates, "--baseline", "base", "--format", "html")
        page = assert_self_contained(done.out)
        assert done.code == 1 and "REGRESSION" in page.text
        assert page.text.count(f"I say {HOSTILE}␛") >= 8
        assert page.attributes.count(("class", "trial")) == 16


def test_the_demos_report_has_the_verdict_the_cause_and_the_end_states(demo):
    assert demo.cli("compare", "cheaper", "--format", "html", "-o", "report.html").code == 1
    page = assert_self_contained(demo.read("report.html"))
    for words in ("−18.9 points", "simulated agent", "scenarios like these", "Behaviours", "run_sql"):
        assert words in page.text
    assert page.tags.count("svg") == 2 and str(demo.root) not in page.text
    assert "Changed in" in Page(demo.cli("compare", "support-hasty", "--format", "html").out).text
    demo.cli("compare", "cheaper", "--format", "html", "-o", "workbench.toml").assert_fails(
        "nothing was written"
    )


def test_a_refusal_has_no_chart_and_a_long_list_says_what_is_left_out(space):
    refused = compare_scores(space, failing(0, 50), failing(5, 20), "--format", "html")
    page = assert_self_contained(refused.out)
    assert refused.code == 2 and "REFUSED" in page.text and "svg" not in page.tags
    long = Page(compare_scores(space, failing(0, 90), failing(75, 90), "--format", "html").out)
    assert "15 more are left out" in long.text and "No trace is stored" in long.text


def test_the_tau2_pair(space, shared):
    results = shared / "data/tau2-airline-finetune/results"
    files = (results / "gpt-4.1-finetuned.json", "--baseline", results / "gpt-4.1.json")
    page = assert_self_contained(space.cli("compare", *files, "--format", "html").out)
    assert "+15.0 points" in page.text and "extra cancel_reservation" in page.text
    assert page.attributes.count(("class", "scenario")) == 9
