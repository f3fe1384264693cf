"""The audit's page in a browser. The crowds are simulated."""

import base64
import io
import json
import re
import shlex

import internals
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import AUDIT_TABLES, ROOT, png, simulate

from softcrowd.cli import main, parser
from softcrowd.schemes.registry import SCHEMES

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='ran'\"> &amp;"
GUESSER, COPIED, COPIER = '=1+1, "o\'x" $(y) #%', "Zoë", "<b>copy"
PEOPLE = np.array([GUESSER, COPIED, "ann", "bob", "cy", "dee"])
CLASSES = np.array(["cat", "<i>dog", "-owl"])
ITEMS = 240
SIDE = 320  # of a thumbnail


def run(folder, votes, *flags):
    votes.to_csv(folder / "votes.csv", index=False)
    assert main(["audit", str(folder / "votes.csv"), "--out", str(folder / "audit"), *map(str, flags)]) == 0
    return folder / "audit/report.html"


def cells(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.replaceAll('\\u00a0', ' ')))"
    return page.locator(f"{table} tbody tr").evaluate_all(script)


def found(page, table, typed):
    page.fill(f"#{table} [type=search]", typed)
    return page.locator(f"#{table} .id a").all_text_contents()


def open_from(page, table, name):
    page.locator(table).get_by_role("link", name=name).first.click()
    page.locator("#panel-title", has_text=name).wait_for()


def part(title):
    return f"dialog section[aria-label='{title}']"


def downloaded(page, words):
    with page.expect_download() as download:
        page.locator("#ticked").get_by_role("button", name=words).click()
    return download.value.path().read_bytes().decode()


@pytest.fixture(scope="module")
def crowd():
    votes, truth = simulate(ITEMS, 6, 5, 3, np.array([0.3, 0.7, 0.9, 0.9, 0.9, 0.9]))
    votes = votes.assign(annotator=PEOPLE[votes["annotator"]], label=CLASSES[votes["label"]])
    votes = pd.concat([votes, votes[votes["annotator"] == COPIED].assign(annotator=COPIER)]).astype("str")
    texts = {"7": f"{MARKUP} {'long ' * 80}end", "8": "Crème  brûlée isn’t 7", "9": "@SUM(A1)"}  # noqa: RUF001
    return votes.assign(text=[texts.get(item, f"about {item}7") for item in votes["item"]]), CLASSES[truth]


@pytest.fixture(scope="module")
def plain(crowd, tmp_path_factory):
    return run(tmp_path_factory.mktemp("plain"), crowd[0])


@pytest.fixture(scope="module")
def checked(crowd, tmp_path_factory):
    """With gold and probabilities."""
    folder, (votes, truth) = tmp_path_factory.mktemp("checked"), crowd
    pd.DataFrame({"item": range(40), "gold": truth[:40]}).to_csv(folder / "gold.csv", index=False)
    probs = pd.DataFrame(0.1 + 0.7 * (truth[:, None] == CLASSES), columns=CLASSES)
    probs.to_csv(folder / "probs.csv", index_label="item")
    return run(folder, votes, "--gold", folder / "gold.csv", "--probs", folder / "probs.csv")


@pytest.fixture(params=["plain", "checked"])
def either(request):
    return request.getfixturevalue(request.param), request.param == "checked"


def test_items_csv_says_who_voted_what(plain, crowd):
    items = pd.read_csv(plain.parent / "items.csv", dtype=str)
    listed = [
        (item, name, answer)
        for item, cell in zip(items["item"], items["votes_by_answer"], strict=True)
        for answer, names in json.loads(cell).items()
        for name in names
    ]
    assert sorted(listed) == sorted(crowd[0][["item", "annotator", "label"]].itertuples(index=False, name=None))


def test_an_item_opens_with_its_whole_text_and_its_votes(visit, either, crowd):
    (path, has_gold), (votes, truth) = either, crowd
    own = votes[votes["item"] == "7"]
    with visit(path) as page:
        found(page, "queue", "7")
        open_from(page, "#queue", "7")
        assert page.text_content("dialog .whole") == own["text"].iloc[0]
        shown = {
            row.locator("td").first.text_content(): set(row.locator("a").all_text_contents())
            for row in page.locator("dialog .votes tbody tr").all()
        }
        assert shown == own.groupby("label")["annotator"].agg(set).to_dict()
        facts = page.text_content("dialog .facts")
        assert (f"Gold{truth[7]}" in facts, "CROWDLAB" in facts) == (has_gold, has_gold)
        assert (page.title(), page.locator("b, i, dialog img").count()) == ("Audit of votes.csv", 0)

        ranked = pd.read_csv(path.parent / "items.csv").sort_values("relabel_rank")["item"].tolist()
        page.get_by_role("button", name="Previous in the queue").click()
        page.get_by_role("heading", name=f"Item {ranked[ranked.index(7) - 1]}", exact=True).wait_for()
        page.go_back()
        page.get_by_role("heading", name="Item 7", exact=True).wait_for()


def test_an_annotator_opens_with_the_rule_and_the_counts(visit, either, crowd):
    (path, has_gold), (votes, truth) = either, crowd
    own = votes[votes["annotator"] == GUESSER].set_index("item")["label"]
    others = votes[votes["annotator"] != GUESSER].groupby("item")["label"].value_counts().unstack(fill_value=0)
    others = others.loc[own.index]
    is_wrong = (own.index.astype(int) < 40) & (own != truth[own.index.astype(int)]) & has_gold
    dissents = pd.Series([others.loc[item, own[item]] for item in own.index], own.index) < others.max(axis=1)
    with visit(path) as page:
        open_from(page, "#flagged", GUESSER)
        assert "The rule for “near chance”. On a scale from 0" in page.text_content("dialog .flag")
        shares = others.div(others.sum(axis=1), axis=0).mean()
        by_class = cells(page, part("Their answers by class"))
        assert sorted(row[0] for row in by_class) == sorted(CLASSES)
        for name, given, mine, theirs in by_class:
            expected = [(own == name).sum(), 100 * (own == name).mean(), 100 * shares[name]]
            assert [int(given), int(mine), int(theirs)] == pytest.approx(expected, abs=0.501)
        majority = others.idxmax(axis=1)[others.eq(others.max(axis=1), axis=0).sum(axis=1) == 1]
        met = {row[0]: int(row[1]) for row in cells(page, part("Against the others"))}
        assert met == majority.value_counts().to_dict()
        assert page.locator(part("Against the gold")).count() == has_gold

        page.locator(part("Where they dissent")).get_by_role("button", name="Tick all").click()
        page.keyboard.press("Escape")
        ticked = pd.read_csv(io.StringIO(downloaded(page, "Download")), dtype=str)["item"]
        assert set(ticked) == set(own.index[dissents | is_wrong])


def test_a_copier_opens_with_the_shared_items(visit, either, crowd):
    shared = (crowd[0]["annotator"] == COPIER).sum()
    with visit(either[0]) as page:
        open_from(page, "#flagged", COPIER)
        assert f"same answer on {shared} of {shared} shared items" in page.text_content(part("Shared items"))
        _, own, partner, others = cells(page, part("Shared items"))[0][:4]
        assert own == partner
        assert own not in others
        open_from(page, part("Shared items"), COPIED)


def test_ticks_download_as_text_and_go_to_exclude(visit, either):
    path = either[0]
    items, people = (pd.read_csv(path.parent / name, dtype=str) for name in ("items.csv", "annotators.csv"))
    with visit(path) as page:
        assert page.locator("#ticked").is_hidden()
        for item in "789":
            found(page, "queue", item)
            page.locator("#queue").get_by_label(f"Tick item {item}", exact=True).check()
        page.locator("#flagged").get_by_role("button", name="Tick all").click()
        page.reload()
        assert page.locator("#annotators input:checked").count() == 3

        wanted = items[items["item"].isin(list("789"))].sort_values("relabel_rank", key=pd.to_numeric)
        text = downloaded(page, "Download 3 items")
        assert text == wanted[["item", "label", "relabel_rank", "text"]].to_csv(index=False, lineterminator="\r\n")
        assert "'@SUM(A1)" in text
        saved = pd.read_csv(io.StringIO(downloaded(page, "Download 3 annotators")), dtype=str)
        assert f"'{GUESSER}" in set(saved["annotator"])
        assert len(saved.merge(people)) == 3
        words = shlex.split(page.text_content("#ticked code"))
        assert set(parser().parse_args(["labels", "v.csv", *words]).exclude) == {GUESSER, COPIED, COPIER}

        page.get_by_role("button", name="Clear").click()
        assert (page.locator("input:checked").count(), page.locator("#ticked button").all_inner_texts()) == (
            0,
            ["Undo"],
        )


@pytest.mark.parametrize("width", [375, 1280])
def test_a_list_is_one_tab_from_its_download_and_survives_a_slip(visit, plain, width):
    with visit(plain, viewport={"width": width, "height": 800}) as page:
        page.locator("#queue input[type=checkbox]").nth(2).focus()
        page.keyboard.press("Space")
        page.keyboard.press("Tab")
        assert page.locator(":focus").bounding_box()["width"] > 80
        with page.expect_download() as saved:
            page.keyboard.press("Enter")
        assert pd.read_csv(saved.value.path())["relabel_rank"].tolist() == [3]

        page.locator("#queue").get_by_role("button", name="Tick all").click()
        page.get_by_role("button", name="Clear").click()
        page.keyboard.press("Enter")  # on Undo
        assert page.locator("#queue input:checked").count() == 25
        page.get_by_role("button", name="Undo").click()
        assert page.locator("#ticked button").first.inner_text() == "Download 1 item"
        page.reload()
        page.keyboard.press("Tab")
        assert page.locator(":focus").inner_text() == "Download 1 item"


def test_search(visit, plain, crowd):
    votes = crowd[0]
    with visit(plain) as page:
        for typed in ("17", " '17' ", "“17”"):
            first, *rest = found(page, "queue", typed)
            assert (first, "117" in rest) == ("17", True)
        assert found(page, "queue", "CREME brulee  isn't") == ["8"]
        assert found(page, "queue", "long end") == ["7"]  # beyond what the table shows of the text
        assert set(found(page, "queue", "'58', '46'")) == {"58", "46"}
        assert found(page, "annotators", "zoe")[0] == COPIED
        assert set(found(page, "annotators", "copying")) == {COPIED, COPIER}
        assert set(found(page, "classes", "near chance")) == {GUESSER}
        for typed, voter in (("zoe", COPIED), ("near chance", GUESSER)):
            found(page, "queue", typed)
            assert page.text_content("#queue [role=status]") == f"1 to 25 of {(votes['annotator'] == voter).sum()}"

        found(page, "queue", "brûlée")
        page.goto("about:blank")
        page.go_back()
        assert page.input_value("#queue [type=search]") == "brûlée"
        assert [row[1] for row in cells(page, "#queue")] == ["8"]


def test_findings_lead_to_sections_and_the_files_are_named(visit, plain):
    with visit(plain) as page:
        targets = page.locator(".findings a").evaluate_all("links => links.map(link => link.hash)")
        assert {"#flagged", "#changes", "#queue", "#agreement"} <= set(targets)
        assert all(page.locator(f"{target} tbody tr").count() for target in targets)
        assert page.locator("#files a").all_text_contents() == [f"{name}.csv" for name in AUDIT_TABLES]
        assert set(page.locator("#annotators tr.flagged a").all_text_contents()) == {GUESSER, COPIED, COPIER}


def test_by_keyboard_on_a_dark_phone(visit, checked):
    overflows = "[document.documentElement, panel].some(box => box.scrollWidth > box.clientWidth)"
    with visit(checked, viewport={"width": 390, "height": 800}, color_scheme="dark") as page:
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 25, 30)"
        assert page.evaluate("[...document.images].every(image => image.height > image.width)")
        page.focus("#flagged tbody input")
        for key in ("Space", "Tab", "Tab", "Enter"):  # past the download
            page.keyboard.press(key)
        page.wait_for_selector("#panel-title:focus")
        assert page.is_checked("dialog header input")
        assert not page.evaluate(overflows)
        page.keyboard.press("Escape")
        page.wait_for_selector("#flagged tbody a:focus")
        page.wait_for_url(checked.as_uri())


def test_on_paper(visit, checked):
    a4 = {"width": 703, "height": 1000}  # inside the margins
    with visit(checked, viewport=a4, color_scheme="dark") as page:
        page.check("#queue tbody input")
        page.emulate_media(media="print")
        page.wait_for_selector(f"#queue tbody tr:nth-child({ITEMS})")
        assert page.locator("input:visible, .controls:visible, nav:visible").count() == 0
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
        assert page.evaluate("document.documentElement.scrollWidth") <= a4["width"]
        assert page.evaluate("getComputedStyle(document.querySelector('#queue thead')).display") == "table-header-group"
        assert page.evaluate("getComputedStyle(document.querySelector('#queue th button')).display") == "contents"
        assert "long end" in page.inner_text("#queue")


def long_table(**answers):
    """Each annotator's answers to the items 0, 1 and so on."""
    rows = [(item, name, label) for name, labels in answers.items() for item, label in enumerate(labels)]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def test_several_questions_of_steps_numbers_and_ticks(visit, tmp_path):
    votes = long_table(a=[1, 2, 5], b=[1, 3, 1], c=[1, 3, 1]).rename(columns={"label": "stars"})
    votes["<b>size"] = [1.5, 2, 9, 1.5, 4, 3, 1.5, 5, 4]
    votes["topics"] = ['["x", "y"]', "[]", '["x"]', '["x"]', '["y"]', '["x"]', '["x"]', '["y"]', '["x"]']
    votes["premise"], votes["hypothesis"] = "first " + votes["item"].astype(str), "second"
    schemes = ["--scheme", "stars=ordinal", "--scheme", "<b>size=numeric"]
    path = run(tmp_path, votes, "--questions", "stars,<b>size,topics", *schemes)
    assert path.read_text().count("first 2") == 1
    with visit(path) as page:
        open_from(page, "#across", "a")
        expected = {
            "stars": [["2", "5", "1 ×2"], ["1", "2", "3 ×2"]],  # noqa: RUF001
            "<b>size": [["2", "9", "3, 4"], ["1", "2", "4, 5"]],
            "topics": [["0", "x|y", "x ×2"], ["1", "(none)", "y ×2"]],  # noqa: RUF001
        }
        for question, rows in expected.items():
            if question != "stars":
                page.locator("dialog").get_by_role("link", name=question).click()
                page.locator("dialog p", has_text=f"Question: {question}").wait_for()
            dissent = cells(page, part("Where they dissent"))
            assert [row[:3] for row in (sorted(dissent) if question == "topics" else dissent)] == rows
        open_from(page, part("Where they dissent"), "1")
        assert page.locator("dialog .whole").all_text_contents() == ["first 1", "second"]
        page.check("dialog header input")
        page.get_by_role("button", name="Close").click()
        assert downloaded(page, "Download").splitlines()[1].startswith("topics,1,")
        page.click("#q2 .findings >> text=Relabel queue")
        page.wait_for_selector("#q2-queue tbody tr")


def test_the_queue_of_ticks_shows_the_answers_every_text_and_no_endless_id(visit, tmp_path):
    votes = long_table(a=['["x"]', "[]"], b=['["x", "y"]', "[]"], c=["[]", "[]"])
    turns = {name: f"{name} says " + votes["item"].astype("str") for name in ("before", "agent", "user")}
    with visit(run(tmp_path, votes.assign(item=votes["item"].astype("str") + "z" * 900, **turns))) as page:
        first, second = sorted(cells(page, "#queue"), key=lambda row: row[1])
        assert len(first[1]) < 100 and second[2] == "(none)"
        assert set(first[-2].split(", ")) == {"x", "x|y", "(none)"}
        assert all(f"{name}: {name} says 0" in first[-1] for name in turns)
        assert page.evaluate("[formatted(-0.001, 2), formatted(-0.2, 0), formatted(-0.01, 2)]") == [
            "0.00",
            "0",
            "-0.01",
        ]


def test_the_items_that_divide_the_schools_open_with_their_text(visit, tmp_path):
    votes = pd.read_csv(ROOT / "tests/curation/crowds/schools_4_2.csv", dtype=str)
    with visit(run(tmp_path, votes.assign(text="about " + votes["item"]))) as page:
        item, one, other, *_, text = cells(page, "#divided")[0]
        assert (text, {one, other}) == (f"about {item}", set(votes["label"]))
        assert page.text_content(".findings code") == "--target opinions"
        open_from(page, "#divided", item)


def test_spans_are_marked_in_their_text(visit, tmp_path):
    words, tags = ["😀", "<b>", "New", "York"], {"a": "O O B-LOC I-LOC", "b": "O O B-LOC I-LOC", "c": "O O O B-PER"}
    rows = [("s", word, name, tag) for name in tags for word, tag in zip(words, tags[name].split(), strict=True)]
    path = run(tmp_path, pd.DataFrame(rows, columns=["sentence", "token", "annotator", "tag"]), "--scheme", "spans")
    listed = json.loads(pd.read_csv(path.parent / "items.csv")["votes_by_answer"][0])
    assert listed == {"6-14 LOC: New York": ["a", "b"], "10-14 PER: York": ["c"]}
    with visit(path, "#item=s") as page:
        assert page.locator("dialog mark").all_text_contents() == ["New York", "York"]
        open_from(page, "dialog", "c")
        page.wait_for_selector(part("Where they dissent"))
        assert cells(page, part("Where they dissent")) == [["s", "PER: York", "LOC: New York", " ".join(words)]]


def test_counts_and_repeats(visit, tmp_path):
    path = run(tmp_path, pd.DataFrame({"item": ["p", "q"], "no": [3, 0], "yes": [1200, 2]}), "--layout", "counts")
    assert pd.read_csv(path.parent / "items.csv")["votes_by_answer"][0] == '{"yes": 1200, "no": 3}'
    with visit(path, "#item=p") as page:
        assert cells(page, "dialog") == [["yes", "1,200"], ["no", "3"]]
        assert "--show FILE" in page.text_content("dialog")

    votes = pd.concat([long_table(a=["y"]), long_table(a=["x", "y"], b=["x", "y"])])
    with visit(run(tmp_path, votes), "#item=0") as page:
        assert cells(page, "dialog") == [["x", "2", "ab"]]
        assert "voted again: y by a" in page.text_content("dialog")
    with visit(run(tmp_path, votes, "--keep-repeats"), "#item=0") as page:
        assert cells(page, "dialog") == [["x", "2", "ab"], ["y", "1", "a"]]
        assert "voted again" not in page.text_content("dialog")


def test_images_are_embedded_or_explained(visit, tmp_path):
    (tmp_path / "big.png").write_bytes(png((200, 0, 0), (4 * SIDE, 2 * SIDE)))
    (tmp_path / "broken.png").write_text("no image")
    names = np.array(["big.png", "https://example.invalid/a.jpg", "gone.png", "broken.png"])
    votes = long_table(a="xyxy", b="xyxx")
    with visit(run(tmp_path, votes.assign(image=names[votes["item"]])), "#item=0") as page:
        size = page.evaluate("panel.querySelector('img').decode().then(() => panel.querySelector('img').naturalWidth)")
        assert size == SIDE
        reasons = (
            "it is an address on the web, and the page fetches nothing",
            "the file was not found",
            "it is not a readable image",
        )
        for item, why in enumerate(reasons, start=1):
            page.evaluate(f"location.hash = 'item={item}'")
            page.locator("dialog .unshown", has_text=why).wait_for()
            assert f"Not shown: 1 image, since {why}." in page.text_content("main")


def test_show_runs_no_model(tmp_path, capsys):
    votes, shown = long_table(a="xyx", b="xyy"), tmp_path / "items.parquet"
    images = [{"bytes": png((0, 0, shade)), "path": None} for shade in (0, 250)]
    pd.DataFrame({"ref": [1, 0], "note": ["one", "zero"], "img": images}).to_parquet(shown)
    page = run(tmp_path, votes, "--show", shown, "--columns", "item=ref").read_text()
    assert (page.count("data:image/jpeg"), "(the method joint)" in page) == (2, False)
    assert "lacks 1 of the items" in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "audit/items.csv")["note"].fillna("").tolist() == ["zero", "one", ""]

    command = ["audit", str(tmp_path / "votes.csv"), "--out", str(tmp_path / "audit"), "--show"]
    for flags, message in (
        ([shown], "has no item column"),
        ([shown, "--columns", "item=note"], "has none of the votes' items"),
        ([tmp_path / "audit/items.csv"], "would be overwritten"),
    ):
        assert main([*command, *map(str, flags)]) == 1
        assert message in capsys.readouterr().err

    votes.assign(image=[png((item, 0, 0)) for item in votes["item"]]).to_parquet(tmp_path / "votes.parquet")
    assert main(["audit", str(tmp_path / "votes.parquet"), "--out", str(tmp_path / "audit")]) == 0
    assert (tmp_path / "audit/report.html").read_text().count("data:image/jpeg") == 3


def test_thumbnails_keep_deep_greys_and_clear_backgrounds(tmp_path):
    deep = Image.fromarray(np.repeat([[1000, 4000]], 16, axis=1).repeat(16, axis=0).astype(np.uint16))
    for image, expected in ((deep, [0, 255]), (Image.new("RGBA", (32, 16)), [255, 255])):
        image.save(tmp_path / "one.png")
        page = run(tmp_path, long_table(a="x", b="y").assign(image="one.png")).read_text()
        (embedded,) = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", page)
        made = Image.open(io.BytesIO(base64.b64decode(embedded))).convert("L")
        assert [made.getpixel((x, 8)) for x in (2, 30)] == pytest.approx(expected, abs=3)


def test_a_full_page_serves_the_queues_front_and_shows_what_changed(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(internals.page_limits, "TEXT_CHARACTERS", 1500)
    monkeypatch.setattr(internals.page_limits, "IMAGE_CHARACTERS", 1)
    earlier = run(tmp_path, long_table(a="xyy", b="xyy", c="xyy", gone="xyy")).parent.rename(tmp_path / "earlier")
    (tmp_path / "one.png").write_bytes(png((0, 0, 0)))
    votes = long_table(a="xyx", b="xyy", c="xyx").assign(text="w" * 1000, image="one.png")
    with visit(run(tmp_path, votes, "--since", earlier)) as page:
        assert "only the start of the text of 2 items" in page.text_content("main")
        assert page.locator(".findings a[href='#since-labels']").count() == 1
        assert page.locator("#since-labels tbody a").all_text_contents() == ["2"]
        assert sorted(page.locator("#since-annotators tbody a").all_text_contents()) == ["a", "b", "c"]
        assert "gone" in [row[0] for row in cells(page, "#since-annotators")]
        assert page.get_attribute(".findings li:last-child a", "href").startswith("#since-")
        listed = page.locator("#files a").all_text_contents()
        assert sorted(listed[-3:]) == ["since_agreement.csv", "since_annotators.csv", "since_items.csv"]
        open_from(page, "#since-labels", "2")
        assert (len(page.text_content("dialog .whole")), page.locator("dialog img").count()) == (1000, 1)
        page.get_by_role("button", name="Next in the queue").click()
        page.locator("dialog .unshown", has_text="the page has room only for the first images of the queue").wait_for()
        assert "only the start of this text" in page.text_content("dialog")


def test_every_documented_flag_has_its_rule():
    text = (ROOT / "docs/audit.md").read_text()
    for heading, scheme, place in (("### Flags\n", "single", 1), ("### Flags in each scheme\n", "ordinal", 2)):
        rows = text.split(heading)[1].split("\n#")[0].split("---|\n")[1].split("\n\n")[0].splitlines()
        flags = [flag.strip() for row in rows for flag in row.split("|")[place].split(",")]
        assert len(flags) >= 6
        assert [flag for flag in flags if not internals.rule_of(flag, SCHEMES[scheme])] == []
