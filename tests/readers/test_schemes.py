"""Ratings, numbers, ticks and spans in each layout and tool, and several questions in one file."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest

from softcrowd import InputError, SoftcrowdWarning, read_votes, soft_labels

pytestmark = pytest.mark.filterwarnings("ignore::softcrowd.SoftcrowdWarning")
HEAD = "item,annotator,label\n"
TEXTS = ["Ann Lee met Bo.", "It rained all day."]
ANN, BO = (0, 7, "PER"), (12, 14, "PER")
MARKED = {"a": [[ANN, BO], []], "b": [[BO], []]}
TAGS = {"a": "B-PER I-PER O B-PER O O O O O O", "b": "O O O B-PER O O O O O O"}
TICKS = ["1 a x|y", "1 b x", "2 a ", "2 b z"]


def triples(votes):
    return sorted(map(" ".join, votes.votes[["item", "annotator", "label"]].to_numpy()))


def tags(votes):
    table = votes.votes.pivot(index="item", columns="annotator", values="label").reindex(votes.items["item"])
    return {who: " ".join(table[who].fillna("?")) for who in table}


def lines(*rows):
    return "\n".join(",".join(map(str, row)) for row in rows) + "\n"


def studio(results, texts=TEXTS, **more):
    """``results`` has each annotator's results for each text."""
    return [
        {
            "id": n + 1,
            "data": {"text": text},
            "annotations": [{"completed_by": who, "result": own[n], **more} for who, own in results.items()],
        }
        for n, text in enumerate(texts)
    ]


def result(name, **value):
    return {"from_name": name, "value": value}


def studio_spans(marked, texts=TEXTS, **more):
    def one(start, end, kind, text=None):
        return result("ner", start=start, end=end, labels=[kind], **({"text": text} if text else {}))

    return studio({who: [[one(*s) for s in spans] for spans in own] for who, own in marked.items()}, texts, **more)


@pytest.mark.parametrize(
    ("steps", "values"),
    [
        (["-3", "-1", "0", "1"], [-3, -1, 0, 1]),
        (["2 stars", "9 stars", "10 stars"], [2, 9, 10]),
        (["Poor (1)", "Fair (2)", "Good (4)"], [1, 2, 4]),
        (["grade 2", "grade 10", "grade 11"], [2, 10, 11]),
    ],
)
def test_steps_are_ordered_by_their_numbers(read, steps, values):
    votes = read(HEAD + lines(*((n, "a", step) for n, step in enumerate(steps[::-1]))), scheme="ordinal")
    assert votes.classes == steps
    assert soft_labels(votes, "standard", output="table")["mean"].tolist() == values[::-1]


def test_steps_in_words_need_their_order(read):
    text = HEAD + "1,a,low\n1,b,High\n2,a,medium\n"
    with pytest.raises(InputError, match=r"do not show their order.*classes"):
        read(text, scheme="ordinal")
    assert read(text, scheme="ordinal", classes=["low", "medium", "high"]).classes == ["low", "medium", "high"]
    assert read(text).scheme.name == "single"
    assert "scheme='ordinal'` `classes=['low', 'medium', 'High']" in read.said


def test_a_scale_is_suggested_only_where_misses_are_near(read):
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=200).repeat(3)
    frame = pd.DataFrame({"item": np.arange(600) // 3, "annotator": np.arange(600) % 3})
    wrong = rng.random(600) < 0.3
    near, paired = (truth + rng.choice([-1, 1], 600)).clip(0, 5), truth ^ 1
    for others, is_scale in ((near, True), (paired, False), (rng.integers(6, size=600), False)):
        assert read(frame.assign(label=np.where(wrong, others, truth))).scheme.name == "single"
        assert ("scheme='ordinal'" in read.said) == is_scale


def test_numbers(read):
    votes = read("id;r1;r2;age\nx;0,25;1e1;30\ny;-3,0;NA;41\n", scheme="numeric")
    assert (triples(votes), votes.classes) == (["x r1 0.25", "x r2 10", "y r1 -3"], [])
    assert triples(read(HEAD + '1,a,"1,200.5"\n1,b,7\n', scheme="numeric")) == ["1 a 1200.5", "1 b 7"]
    assert triples(read(HEAD + "1,a,4\n1,b,-999\n", scheme="numeric")) == ["1 a 4"]
    assert "'-999' is read as no vote" in read.said
    read(HEAD + "1,a,4\n1,b,999\n", scheme="numeric")
    assert "missing=['999']" in read.said
    for word in ("lots", "inf", "1e999"):
        with pytest.raises(InputError, match=f"line 3.*'{word}', which is not a number"):
            read(HEAD + f"1,a,4\n1,b,{word}\n", scheme="numeric")


def test_measurements_are_told_from_ids_headers_and_inputs(read):
    values = np.random.default_rng(0).normal(50, 5, (30, 3)).round(2)
    wide = pd.DataFrame(values, columns=["ann", "bob", "cy"])
    for content in (wide, wide.to_csv(header=False, index=False), wide.rename_axis("film").round()):
        assert len(read(content, scheme="numeric").votes) == 90
    assert len(read(wide.assign(price=np.arange(900, 930)), scheme="numeric").votes) == 90
    assert "'price' is left out" in read.said
    rows = np.arange(90)
    long = pd.DataFrame({"item": rows // 3, "annotator": rows % 3, "genre": rows // 30, "estimate": values.ravel()})
    assert read(long, scheme="numeric").votes["label"].astype(float).tolist() == values.ravel().tolist()
    assert list(read(long.assign(tone=rows % 2, mood=rows % 4 // 2))) == ["tone", "mood"]
    assert "scheme='estimate=numeric'" in read.said


def listed(**fields):
    keys = [(1, "a"), (1, "b"), (2, "a"), (2, "b")]
    picks = [["y", "x"], ["x"], [], ["z"]]
    return [{name: make(*key, one) for name, make in fields.items()} for key, one in zip(keys, picks, strict=True)]


def fixed(value):
    return lambda *_: value


ITEM, WHO, PICKS = (lambda *vote: vote[0]), (lambda *vote: vote[1]), (lambda *vote: vote[2])
NAMED = {"scheme": "multilabel"}
TICK_FORMS = {
    "bars": (HEAD + "1,a,y|x\n1,b,x\n2,a,\n2,b,z\n", NAMED),
    "commas": (HEAD + '1,a,"y, x"\n1,b,x\n2,a,\n2,b,z\n', NAMED),
    "Python's lists": (HEAD + "1,a,\"['y', 'x']\"\n1,b,['x']\n2,a,[]\n2,b,['z']\n", {}),
    "JSON": (listed(item=ITEM, annotator=WHO, labels=PICKS), {}),
    "a frame": (pd.DataFrame(listed(item=ITEM, annotator=WHO, label=PICKS)), {}),
    "a row a tick": (HEAD + "1,a,y\n1,b,x\n1,a,x\n2,a,\n2,b,z\n", NAMED),
    "a row a class": (
        "item,annotator,label,value\n1,a,x,1\n1,a,y,1\n1,b,x,1\n1,b,y,0\n2,a,z,0\n2,a,x,0\n2,b,z,1\n2,b,x,0\n",
        NAMED,
    ),
    "a column a class": ("item,annotator,x,y,z\n1,a,1,1,0\n1,b,1,0,0\n2,a,0,0,0\n2,b,0,0,1\n", NAMED),
    "columns with a prefix": ("item,annotator,t.x,t.y,t.z\n1,a,1,1,0\n1,b,1,0,0\n2,a,0,0,0\n2,b,0,0,1\n", {}),
    "yes and no": ("item,annotator,x,y,z\n1,a,yes,yes,no\n1,b,yes,no,no\n2,a,no,no,no\n2,b,no,no,yes\n", NAMED),
    "wide": ("id,a,b\n1,y|x,x\n2,[],z\n3,,\n", NAMED | {"annotators": ["a", "b"]}),
    "maps": ([{"id": 1, "votes": {"a": ["y", "x"], "b": ["x"]}}, {"id": 2, "votes": {"a": [], "b": ["z"]}}], NAMED),
    "Label Studio": (
        studio(
            {
                "a": [[result("t", choices=["y", "x"])], []],
                "b": [[result("t", choices=["x"])], [result("t", choices=["z"])]],
            }
        ),
        {},
    ),
    "Prodigy": (listed(id=ITEM, _annotator_id=WHO, accept=PICKS, _task_hash=ITEM, answer=fixed("accept")), {}),
    "doccano": (
        {
            "a": [{"id": n, "text": "t", "label": picks, "Comments": []} for n, picks in ((1, ["y", "x"]), (2, []))],
            "b": [{"id": n, "text": "t", "label": picks, "Comments": []} for n, picks in ((1, ["x"]), (2, ["z"]))],
            "idle": [{"id": n, "text": "t", "label": [], "Comments": []} for n in (1, 2)],
        },
        {},
    ),
    "Argilla": (
        [
            {"id": n, "text": "t", "t.responses": picks, "t.responses.users": ["a", "b"]}
            for n, picks in ((1, [["y", "x"], ["x"]]), (2, [[], ["z"]]))
        ],
        {},
    ),
    "Appen": ('_unit_id,_worker_id,_tainted,t\n1,a,false,"y\nx"\n1,b,false,x\n2,a,false,\n2,b,false,z\n', {}),
}


@pytest.mark.parametrize("form", TICK_FORMS)
def test_ticks_read_alike_in_every_form(read, saved, form):
    content, options = TICK_FORMS[form]
    if form == "doccano":  # only an archive or a folder may have a file without votes
        folder = saved("a", "").parent
        for file in content.items():
            saved(*file)
        with pytest.warns(SoftcrowdWarning):
            votes = read_votes(folder)
    else:
        votes = read(content, **options)
    found = triples(votes)
    assert (found, votes.classes, votes.scheme.name) == (TICKS, ["x", "y", "z"], "multilabel")


def test_ticks_with_odd_names_and_unused_columns(read):
    text = HEAD + '1,a,"Threats, insults or slurs, Spam"\n1,b,Spam\n2,a,"Threats, insults or slurs"\n'
    assert read(text, **NAMED).classes == ["Spam", "Threats, insults or slurs"]
    assert read(HEAD + "1,a,Y|x\n1,b,y\n", classes=["y", "x"], **NAMED).votes["label"].tolist() == ["y|x", "y"]
    text = "item,annotator,hard,text,x,y,z\n1,a,1,one,1,1,0\n1,b,1,one,0,1,0\n2,a,0,two,0,0,0\n2,b,0,two,0,1,0\n"
    assert read(text, **NAMED).classes == ["x", "y", "z"]


def test_what_a_doccano_member_has_not_reached_is_no_vote(read):
    def member(done):
        return [{"id": n, "text": "t", "label": ["x", "y"] * (n < done and n != 3), "Comments": []} for n in range(30)]

    votes = read(files={"a": member(30), "b": member(12)}).votes
    assert votes["annotator"].value_counts().to_dict() == {"a": 30, "b": 12}
    assert (votes["label"] == "").sum() == 2


def test_rankings_and_regions_are_refused(read):
    orders = [["x", "y", "z"], ["z", "x", "y"]]
    with pytest.raises(InputError, match="rankings"):
        read([{"id": n, "text": "t", "r.responses": orders, "r.responses.users": ["a", "b"]} for n in range(4)])
    for value in ({"x": 1, "y": 2}, {"start": 0.5, "end": 1.25, "labels": ["x"]}):
        with pytest.raises(InputError, match="not spans of one text"):
            read(studio({"a": [[result("box", **value)], []]}))


@pytest.mark.parametrize(("key", "scheme"), [("rating", "ordinal"), ("number", "numeric")])
def test_label_studio_states_its_scales(read, key, scheme):
    tasks = studio({"a": [[result("size", **{key: 4})], [result("size", **{key: 2})]]})
    table = f'id,annotation_id,annotator,lead_time,text,size\n1,1,a,2,one,"[{{""{key}"":4}}]"\n'
    assert read(tasks).scheme.name == read(table).scheme.name == scheme
    assert read(tasks, scheme="single").classes == ["2", "4"]


def by_text(make):
    return [make(n + 1, TEXTS[n], who, own[n]) for who, own in MARKED.items() for n in range(2)]


def objects(spans, start="start", end="end"):
    return [{start: one[0], end: one[1], "label": one[2]} for one in spans]


WORDS = [["Ann", "Lee", "met", "Bo", "."], ["It", "rained", "all", "day", "."]]
TOKEN_ROWS = [
    (n // 5 + 1, n % 5, WORDS[n // 5][n % 5], who, tag) for who in TAGS for n, tag in enumerate(TAGS[who].split())
]
SPAN_FORMS = {
    "Label Studio": (studio_spans(MARKED), {}),
    "Prodigy": (
        by_text(
            lambda n, text, who, spans: (
                {"id": n, "text": text, "_task_hash": n, "_annotator_id": who, "answer": "accept"}
                | ({"spans": objects(spans)} if spans else {})
            )
        ),
        {},
    ),
    "doccano": (
        {
            who: [{"id": n + 1, "text": TEXTS[n], "label": own[n], "Comments": []} for n in range(2)]
            for who, own in MARKED.items()
        },
        {},
    ),
    "doccano with relations": (
        {
            who: [
                {"id": n + 1, "text": TEXTS[n], "entities": objects(own[n], "start_offset", "end_offset")}
                | {"relations": [{"from_id": 1, "to_id": 2, "type": "met"}], "Comments": []}
                for n in range(2)
            ]
            for who, own in MARKED.items()
        },
        {},
    ),
    "Argilla": (
        [
            {
                "id": n + 1,
                "fields": {"title": "Other words, and more of them.", "text": TEXTS[n]},
                "responses": {"ner": [{"user_id": who, "value": objects(own[n])} for who, own in MARKED.items()]},
            }
            for n in range(2)
        ],
        {},
    ),
    "JSON": (by_text(lambda n, text, who, spans: {"id": n, "text": text, "annotator": who, "spans": spans}), {}),
    "a row a span": (
        lines(
            ("doc", "text", "annotator", "start", "end", "type"),
            *(
                (n + 1, TEXTS[n], who, *span)
                for who, own in MARKED.items()
                for n in range(2)
                for span in own[n] or [("", "", "")]
            ),
        ),
        {"scheme": "spans"},
    ),
    "a row a token": (
        lines(("sentence", "position", "token", "annotator", "tag"), *TOKEN_ROWS[::-1][5:], *TOKEN_ROWS[15:]),
        {},
    ),
    "no positions": (lines(("sent_id", "word", "coder", "ner"), *((s, *rest) for s, _, *rest in TOKEN_ROWS)), {}),
    "a column an annotator": (
        lines(
            ("sentence", "token", "a", "b"),
            *((a[0], a[2], a[4], b[4]) for a, b in zip(TOKEN_ROWS, TOKEN_ROWS[10:], strict=False)),
        ),
        {"scheme": "spans"},
    ),
    "lists of tags": (
        [
            {"id": n + 1, "annotator": who, "tokens": WORDS[n], "ner_tags": TAGS[who].split()[5 * n : 5 * n + 5]}
            for who in TAGS
            for n in range(2)
        ],
        {},
    ),
    "CoNLL": (
        {
            who: "-DOCSTART- X O\n\n"
            + "".join(f"{row[2]} NN {row[4]}\n" + "\n" * (row[1] == 4) for row in TOKEN_ROWS if row[3] == who)
            for who in TAGS
        },
        {"scheme": "spans", "annotator_from_file": True},
    ),
}


@pytest.mark.parametrize("form", SPAN_FORMS)
def test_spans_read_alike_in_every_form(read, form):
    content, options = SPAN_FORMS[form]
    votes = read(files=content, **options) if isinstance(content, dict) else read(content, **options)
    assert (tags(votes), votes.classes, votes.scheme.name) == (TAGS, ["O", "B-PER", "I-PER"], "spans")
    words = votes.items.merge(votes.sentences, on="sentence")
    assert [row.text[row.start : row.end] for row in words.itertuples()] == [*WORDS[0], *WORDS[1]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A 27-year-old, 1:50", "A 27 - year - old , 1 : 50"),
        ("東京 tower", "東 京 tower"),
        ("cafe\u0301s हिन्दी", "cafe\u0301s हिन्दी"),
    ],
)
def test_tokens(read, text, words):
    tokens = read(studio_spans({"a": [[(0, len(words.split()[0]), "PER")]]}, [text])).items
    assert [text[row.start : row.end] for row in tokens.itertuples()] == words.split()


def test_spans_are_widened_and_the_longest_of_overlaps_stays(read):
    spans = [(1, 6, "PER"), (4, 7, "LOC"), (11, 12, "LOC"), (11, 14, "PER"), (12, 14, "PER")]
    for order in (spans, spans[::-1]):
        assert tags(read(studio_spans({"a": [order]}, TEXTS[:1]))) == {"a": "B-PER I-PER O B-PER O"}
        assert "Of 5 spans, 1 began or ended inside a token" in read.said
        assert "1 overlapped" in read.said
        assert "1 covered no token" in read.said


@pytest.mark.parametrize(
    ("text", "span"),
    [("  \nto a Bo b", (8, 10, "PER")), ("😀😀 Bo b", (5, 7, "PER", "Bo")), ("a\r\n\r\nb Bo b", (5, 7, "PER", "Bo"))],
)
def test_offsets_survive_spaces_emoji_and_line_ends(read, text, span):
    votes = read(studio_spans({"a": [[span]]}, [text]))
    assert tags(votes) == {"a": "O O B-PER O"}
    assert votes.sentences["text"][0] == text
    assert votes.items["start"][2] == text.index("Bo")


def test_spans_that_do_not_fit_their_text_are_refused(read):
    for span in ((40, 50, "PER"), (0, 3, "PER", "Eve")):
        with pytest.raises(InputError, match=r"line 1: the span.*may have been changed"):
            read(studio_spans({"a": [[span], []]}))
    rows = [{"id": n // 2, "annotator": n % 2, "text": f"Ann {n // 2}", "spans": [(0, 3, "PER")]} for n in range(12)]
    rows[3]["text"] = "Dr Ann 1"
    with pytest.raises(InputError, match="line 4: item '1' has another 'text'"):
        read(rows)
    with pytest.raises(InputError, match="not the texts"):
        read([{"item": 1, "annotator": who, "label": [[0, 3, "PER"]]} for who in "ab"])


def test_a_skipped_text_is_no_vote_and_prodigy_keeps_its_tokens(read):
    tasks = studio_spans(MARKED)
    tasks[1]["annotations"][1]["was_cancelled"] = True
    assert tags(read(tasks))["b"] == "O O O B-PER O ? ? ? ? ?"
    words = [{"text": "U.S.", "start": 0, "end": 4}, {"text": "law", "start": 5, "end": 8}]
    task = {"text": "U.S. law", "tokens": words, "spans": objects([(0, 4, "LOC")]), "_task_hash": 1, "answer": "accept"}
    assert tags(read([task | {"_annotator_id": who} for who in "ab"]))["a"] == "B-LOC O"


def test_tags_become_valid_and_words_without_votes_stay(read):
    given = ["I-PER", "", "I-PER", "S-loc", "B-LOC", "E-LOC", "I-PER"]
    rows = [(1, f"w{n}", "a", tag) for n, tag in enumerate(given)] + [(2, "w", "a", "I-PER")]
    votes = read(lines(("sentence", "token", "annotator", "tag"), *rows), scheme="spans")
    assert tags(votes) == {"a": "B-PER ? B-PER B-LOC B-LOC I-LOC B-PER B-PER"}
    with pytest.raises(InputError, match=r"line 3: sentence '1' has 'y' at position 0"):
        read("sentence,position,token,annotator,tag\n1,0,x,a,B-PER\n1,0,y,b,O\n", scheme="spans")
    coded = [{"id": 1, "annotator": who, "tokens": ["x", "y", "z"], "tags": [1, 2, 0]} for who in "ab"]
    with pytest.raises(InputError, match="a tag for each token"):
        read(coded, label="tags")
    with pytest.raises(InputError, match="the tags are numbers"):
        read(coded, scheme="spans")
    assert tags(read(coded, scheme="spans", classes=["O", "B-PER", "I-PER"]))["a"] == "B-PER I-PER O"


def test_ground_truth_is_gold_unless_every_item_has_it(read):
    tasks = studio_spans(MARKED)
    tasks[0]["annotations"][1]["ground_truth"] = True
    assert read(tasks).gold["gold"].tolist() == ["O", "O", "O", "B-PER", "O"]
    tasks[1]["annotations"][1]["ground_truth"] = True
    assert read(tasks).gold.empty
    assert len(read(tasks, gold_column="ground_truth").gold) == 10


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ("item,gold\n1,Y|x\n2,\n", [[1, 1, 0], [0, 0, 0]]),
        ("item,label\n1,x\n1,y\n2,z\n", [[1, 1, 0], [0, 0, 1]]),
        ("item,class,gold\n1,x,1\n1,z,0\n2,y,0\n", [[1, np.nan, 0], [np.nan, 0, np.nan]]),
        ("item,x,z\n1,1,0\n2,,1\n", [[1, np.nan, 0], [np.nan, np.nan, 1]]),
        ({1: {"x", "y"}, 2: []}, [[1, 1, 0], [0, 0, 0]]),
    ],
)
def test_gold_of_ticks(read, saved, gold, expected):
    """The votes are split on every class, so a half remains where the gold says nothing."""
    votes = read(HEAD + "1,a,x|y|z\n1,b,\n2,a,\n2,b,x|y|z\n", **NAMED)
    soft = soft_labels(votes, "standard", gold=saved("gold", gold) if isinstance(gold, str) else gold)
    np.testing.assert_array_equal(soft[["p_x", "p_y", "p_z"]].replace(0.5, np.nan), expected)


@pytest.mark.parametrize(
    "gold",
    [
        lines(("sentence", "position", "token", "gold"), *((*row[:3], row[4]) for row in TOKEN_ROWS[:5])),
        "Ann I-per\nLee I-per\nmet O\nBo I-per\n. O\n",
        lines(("sentence", "start", "end", "label"), (1, *ANN), (1, *BO)),
        [{"id": 1, "spans": [ANN, BO]}, {"id": 9, "spans": []}],
    ],
)
def test_gold_of_spans(read, saved, gold):
    """The votes are split on every token, so only those with gold are sure."""
    votes = read(studio_spans({"a": [[(0, len(text), "PER")] for text in TEXTS], "b": [[], []]}))
    soft = soft_labels(votes, "standard", gold=saved("gold", gold))
    assert soft["label"][soft["confidence"] == 1].to_dict() == dict(enumerate(TAGS["a"].split()[:5]))


def test_gold_that_does_not_fit_is_refused(read, saved):
    with pytest.raises(InputError, match="the token is 'Eve', where the votes have 'Ann'"):
        soft_labels(read(studio_spans(MARKED)), gold=saved("gold", "Eve B-PER\nLee I-PER\n"))
    votes = read(TICK_FORMS["bars"][0], **NAMED)
    for gold, message in (({1: "w"}, "'w', which is not among"), ({7: "x"}, "No item of gold has a vote")):
        with pytest.raises(InputError, match=message):
            soft_labels(votes, gold=gold)


SURVEY = lines(
    ("item", "annotator", "team", "tone", "size", "t.x", "t.y"),
    *(
        (n // 3, f"a{n % 3}", f"t{n % 3 // 2}", ("low", "high")[n % 5 % 2], n % 4 + 1, int(n % 7 == 0), int(n % 7 == 1))
        for n in range(30)
    ),
)


def test_several_questions_each_get_their_scheme(read):
    found = read(SURVEY, scheme="ordinal")
    assert {name: one.scheme.name for name, one in found.items()} == {
        "tone": "single",
        "size": "ordinal",
        "t": "multilabel",
    }
    assert found.votes["question"].value_counts().tolist() == [30, 30, 30]
    found = read(
        SURVEY,
        questions=["size", "tone"],
        scheme={"size": "numeric", "tone": "ordinal"},
        classes={"tone": ["low", "high"]},
    )
    assert [(one.scheme.name, one.classes) for one in found.values()] == [("numeric", []), ("ordinal", ["low", "high"])]
    assert not isinstance(read(SURVEY, label="size", scheme="size=ordinal"), Mapping)
    for options, message in (
        ({"scheme": "szie=ordinal"}, "Did you mean 'size'"),
        ({"scheme": "spans"}, "fits none of the questions"),
        ({"classes": ["p", "q"]}, "fits none of the questions"),
        ({"label": "tone", "scheme": "size=ordinal"}, "only 'tone' is read"),
    ):
        with pytest.raises(InputError, match=message):
            read(SURVEY, **options)


def test_a_lone_single_choice_stays_the_one_question(read):
    tasks = studio_spans(MARKED)
    for n, annotation in enumerate(one for task in tasks for one in task["annotations"]):
        annotation["result"].append(result("tone", choices=["xy"[n % 2]]))
    assert read(tasks).classes == ["x", "y"]
    assert "questions=['tone', 'ner']" in read.said
    assert tags(read(tasks, scheme="spans")) == tags(read(tasks, questions=["tone", "ner"])["ner"]) == TAGS


def test_hints_name_the_question(read):
    rows = [(n // 2, n % 2, "tags", ("x|y", "x", "y")[n % 3]) for n in range(12)]
    text = lines(("item", "annotator", "question", "label"), *rows, *((*row[:2], "tone", "glad") for row in rows))
    with pytest.raises(InputError, match="scheme='tags=multilabel'"):
        read(text)
    assert read(text, scheme="tags=multilabel")["tags"].classes == ["x", "y"]


def test_gold_of_several_questions(read, saved):
    found = read(SURVEY)
    plain = soft_labels(found, "standard")
    for gold in (
        pd.DataFrame({"item": [0], "tone": ["low"]}),
        {"tone": {0: "low"}},
        saved("gold", "item,question,gold\n0,tone,low\n"),
    ):
        table = soft_labels(found, "standard", gold=gold)
        changed = table.loc[table[list(plain)].compare(plain).index]
        assert changed[["question", "item", "p_low"]].to_numpy().tolist() == [["tone", "0", 1]]
    with pytest.raises(InputError, match="does not say which of the questions"):
        soft_labels(found, gold={0: "low"})


def test_the_real_label_studio_exports_agree(data):
    with pytest.warns(SoftcrowdWarning):
        one, other = (read_votes(data / f"exports/label_studio.{end}") for end in ("json", "csv"))
    assert [(name, votes.scheme.name) for name, votes in one.items()] == [
        ("Category", "multilabel"),
        ("label", "spans"),
    ]
    for name, votes in one.items():
        assert triples(votes) == triples(other[name])
        assert votes.gold.empty
    assert len(one["Category"].votes) == 330
    assert "Killed > Feloniously Killed" in one["Category"].classes
