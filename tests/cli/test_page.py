"""--html, in a real browser."""

import html.parser
import json

import numpy as np
import pytest
from browser import CHROMIUM, Browser
from sharing import write_twice
from support import FULL, hiplens, write

HOSTILE = "</script><!-- <img src=x onerror=alert(1)> \"' &amp; </pre></code></details>"
SIDE = 1100  # so that the map has more elements than cells

# How many of the map's pixels have the colour of this grade.
COUNT_PIXELS = """((grade) => {
    const canvas = document.querySelector("canvas");
    const colour = getComputedStyle(canvas).getPropertyValue(`--grade${grade}`).trim();
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const [r, g, b] = colour.match(/\\w\\w/g).map(hex => parseInt(hex, 16));
    let count = 0;
    for (let at = 0; at < data.length; at += 4)
        count += data[at] == r && data[at + 1] == g && data[at + 2] == b;
    return count;
})"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("no chromium-headless-shell")
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def texts(browser, selector):
    return browser.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")


def page_of_difference(folder, got):
    np.save(folder / "got.npy", got)
    np.save(folder / "want.npy", np.ones_like(got))
    hiplens("diff", "got.npy", "want.npy", "--html", "page.html", status=1, cwd=folder)
    return folder / "page.html"


def check_the_map(browser, folder):
    got = np.ones((SIDE, SIDE), np.float32)
    got[700, 901] = np.nan
    page = page_of_difference(folder, got)
    browser.open(page)
    assert texts(browser, ".range") == [f"rows 0 to {SIDE - 1}, columns 0 to {SIDE - 1}"]
    few = browser.value(f"{COUNT_PIXELS}(5)")
    assert 0 < few < 20

    def place(row, column):
        return browser.value(f"""(() => {{
            const map = document.querySelector(".map").map, {{start, size}} = map.plot();
            const box = map.canvas.getBoundingClientRect();
            const at = [{row} + .5, {column} + .5].map((e, side) =>
                start[side] + (e - map.origin[side]) / map.span[side] * size[side]);
            return [box.left + at[1], box.top + at[0]];
        }})()""")

    for _ in range(4):
        browser.mouse("mousePressed", *place(700, 901), button="left", clickCount=2)
        browser.mouse("mouseReleased", *place(700, 901), button="left", clickCount=2)
    assert browser.value(f"{COUNT_PIXELS}(5)") > 100 * few
    browser.mouse("mouseMoved", *place(700, 901))
    assert "[700, 901]  got nan  want 1" in texts(browser, "output")[0]
    browser.mouse("mouseMoved", *place(700, 900))
    assert texts(browser, "output")[0].endswith("[700, 900]: within the bound")

    near = texts(browser, ".range")
    browser.mouse("mousePressed", *place(700, 901), button="left", clickCount=1)
    browser.mouse("mouseMoved", *place(700, 899), button="left")
    browser.mouse("mouseReleased", *place(700, 901), button="left", clickCount=1)
    assert texts(browser, ".range") != near
    browser.value("document.querySelectorAll('button')[2].click()")
    assert browser.value(f"{COUNT_PIXELS}(5)") == few
    assert [each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")] == [
        page.as_uri()
    ]

    light = browser.value("getComputedStyle(document.body).backgroundColor")
    browser.open(page, "dark")
    assert browser.value("getComputedStyle(document.body).backgroundColor") != light
    assert browser.value(f"{COUNT_PIXELS}(5)") == few


def check_that_text_stays_text(browser, folder):
    config = write_twice(folder / "<b>&", f"name: {json.dumps(HOSTILE)}\n")
    (config.parent / "twice.hip").write_bytes(b"#error " + HOSTILE.encode() + b" \xff\x1b[2J\n")
    hiplens("run", config, "--html", folder / "page.html", status=2, errors="replace")
    (folder / "page.html").read_text(encoding="utf-8")
    browser.open(folder / "page.html")
    assert texts(browser, ".cases a") == [HOSTILE]
    assert texts(browser, ".source code") == [f"#error {HOSTILE} \ufffd?[2J"]
    assert all(HOSTILE in text for text in texts(browser, "pre"))
    assert len(texts(browser, "pre")) == 2
    assert (len(texts(browser, "script")), texts(browser, "img")) == (1, [])
    assert "<b>&/twice.hip" in texts(browser, "h4")[0]


def check_suspects_and_counts(browser, folder):
    config = write_twice(folder)
    source = folder / "twice.hip"
    source.write_text(source.read_text().replace("at < count", "at < count - 1", 1))
    options = ["--json"] if FULL else ["--json", "--no-repair"]
    done = hiplens("why", config, *options, "--html", folder / "page.html", status=1)
    result = json.loads(done.stdout)
    browser.open(folder / "page.html")
    assert result["findings"][0]["message"] in texts(browser, "li")[0]
    marked = texts(browser, ".marked")
    (first,) = [row for row in marked if "suspect 1" in row]
    assert first.startswith(str(result["suspects"][0]["line"]))
    if FULL:
        assert any("repair" in row and "count - 1" in row for row in marked)
        assert texts(browser, "ins")[0] in result["repairs"][0]["patch"].splitlines()

    done = hiplens("profile", config, "--json", "--html", folder / "page.html", status=1)
    lines = json.loads(done.stdout)["profile"]["lines"]
    browser.open(folder / "page.html")
    rows = browser.value("""[...document.querySelectorAll(".source tr")]
        .map(row => [...row.cells].map(cell => cell.textContent))""")
    shown = {int(row[0]): int(row[1]) for row in rows[1:] if row[1]}
    assert shown == {line["line"]: line["instructions"] for line in lines if line["line"]}


@pytest.mark.emu
def test_pages_in_a_browser(browser, tmp_path):
    """One test, so that parallel workers do not each start a browser."""
    for check in (check_the_map, check_that_text_stays_text, check_suspects_and_counts):
        (tmp_path / check.__name__).mkdir()
        check(browser, tmp_path / check.__name__)
        assert not browser.complaints()


class Tags(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.found = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def having(self, name):
        return [attributes[name] for _, attributes in self.found if name in attributes]


def test_a_page_stays_small_for_a_large_tensor(tmp_path):
    noise = np.random.default_rng(1).integers(0, 5, (SIDE, SIDE))
    page = page_of_difference(tmp_path, (1 + (noise > 2) * 10.0**-noise).astype(np.float32))
    assert page.stat().st_size < 100_000
    (overview, *windows) = json.loads(Tags(page).having("data-map")[0])["layers"]
    assert overview[4] * overview[5] > 10_000
    assert [window[2:4] for window in windows] == [[1, 1], [1, 1]]


def test_a_page_lists_hundreds_of_cases_with_the_failures_first(tmp_path):
    np.save(tmp_path / "ones.npy", np.ones(8))
    np.save(tmp_path / "twos.npy", np.full(8, 2.0))
    config = f"""
        outputs:
          y: {{type: f32, shape: [8], got: ones.npy, expected: ones.npy}}
        sweep: {{y.got: [ones.npy, twos.npy], seed: {list(range(150))}}}
    """
    page, saved = tmp_path / "page.html", tmp_path / "saved.jsonl"
    done = hiplens("run", write(tmp_path / "many.yaml", config), "--json", "--html", page, status=1)
    assert page.stat().st_size < 500_000
    saved.write_text(done.stdout)
    hiplens("report", saved, "--html", tmp_path / "report.html", status=1)
    for path in (page, tmp_path / "report.html"):
        tags = Tags(path)
        verdicts = [name.split()[1] for name in tags.having("class") if name.startswith("verdict")]
        assert verdicts[:300] == ["fail"] * 150 + ["pass"] * 150
        assert sorted(tags.having("href")) == sorted(f"#{name}" for name in tags.having("id"))
        assert not tags.having("src")
