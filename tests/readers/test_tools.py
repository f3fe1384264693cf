"""Forms of the tools' exports that the files in cases/ do not have. All are invented."""

import json
import zipfile

import pandas as pd
import pytest

from softcrowd import InputError, SoftcrowdWarning, read_votes

pytestmark = pytest.mark.filterwarnings("error::softcrowd.SoftcrowdWarning")
TURK = "HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds,"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def triples(found):
    return [" ".join(vote) for vote in found.votes[["item", "annotator", "label"]].to_numpy()]


def test_appen(read):
    head = "_unit_id,_created_at,_golden,_id,_started_at,_tainted,_worker_id,tone,why,tone_gold,text\n"
    rows = (
        '1,8/20/2018 14:00:20,true,1,8/20/2018 14:00:00,false,a,glad,,"glad\nsad",one\n'
        "2,8/20/2018 14:00:20,false,2,8/20/2018 14:00:00,false,a,sad,it reads as a complaint,glad,two\n"
        "2,8/20/2018 15:00:30,false,3,8/20/2018 15:00:00,false,b,glad,they seem to be joking,glad,two\n"
    )
    with pytest.warns(SoftcrowdWarning, match="1 test questions accept more than one answer"):
        found = read(head + rows)
    assert triples(found) == ["1 a glad", "2 a sad", "2 b glad"]
    assert (found.votes["seconds"].tolist(), len(found.gold)) == ([10, 10, 30], 0)
    with pytest.raises(InputError, match=r"aggregated report.*Download the full report"):
        read("_unit_id,_golden,_trusted_judgments,tone,tone:confidence\n1,false,3,glad,0.6\n")
    assert "long table" in read("unit_id,worker_id,label\n1,a,x\n1,b,y\n").summary


def test_mturk_buttons_as_aws_documents_them(read):
    answers = [[{"btn1": {"yes": who == "a"}, "btn2": {"no": who != "a"}}] for who in "ab"]
    table = pd.DataFrame({"HITId": "h", "WorkerId": ["a", "b"], "AssignmentStatus": "Approved"})
    table["Answer.taskAnswers"] = [json.dumps(answer) for answer in answers]
    assert triples(read(table.to_csv(index=False))) == ["h a yes", "h b no"]


def test_mturk_two_questions_of_buttons(read):
    text = TURK + "Answer.size_big.on,Answer.size_small.on,Answer.tone_glad.on,Answer.tone_sad.on\n"
    text += "h,a,Approved,5,true,false,false,true\nh,b,Approved,5,false,true,false,true\n"
    assert triples(read(text)["tone"]) == ["h a sad", "h b sad"]
    assert triples(read(text, label="size")) == ["h a big", "h b small"]


def test_mturk_items_of_one_hit(read):
    text = TURK + "Input.text_1,Input.text_2,Input.text_3,"
    text += ",".join(f"Answer.q{n}.{name}" for n in (1, 2, 3) for name in ("no", "yes")) + "\n"
    text += "h,a,Approved,30,one,two,three,true,false,false,true,true,false\n"
    text += "k,a,Approved,30,four,,,false,true,false,false,true,false\n"
    text += "k,b,Rejected,30,four,,,true,false,false,false,false,false\n"
    found = read(text)
    assert triples(found) == ["h-1 a no", "h-2 a yes", "h-3 a no", "k-1 a yes"]
    assert (found.items["Input.text"].tolist(), found.votes["seconds"][0]) == (["one", "two", "three", "four"], 10)


def test_mturk_pair_with_two_questions(read):
    text = (
        TURK + "Input.sentence1,Input.sentence2,Answer.q1,Answer.q2\nh,a,Approved,5,p,q,x,y\nh,b,Approved,5,p,q,y,x\n"
    )
    with pytest.warns(SoftcrowdWarning, match="one question on two items.*label='q1'"):
        read(text)
    assert triples(read(text, label="q1")) == ["h a x", "h b y"]


def test_prodigy_binary_review(read):
    task = {"text": "one", "label": "SPAM", "_input_hash": 1, "_task_hash": 2}
    versions = [task | {"answer": "accept", "sessions": ["a", "b"]}, task | {"answer": "reject", "sessions": ["c"]}]
    found = read(lines(task | {"answer": "reject", "_annotator_id": "boss", "versions": versions}))
    assert triples(found) == ["2 a accept", "2 b accept", "2 c reject"]
    assert found.gold["gold"].tolist() == ["reject"]


def test_label_studio_numbers_in_csv_and_order_in_json(read):
    text = 'id,annotation_id,annotator,lead_time,text,size\n1,1,1,2,one,"[{""number"": 3}]"\n'
    assert triples(read(text + '1,2,2,2,one,"[{""number"": 4}]"\n')) == ["1 1 3", "1 2 4"]

    def annotation(hour, tone):
        result = [{"from_name": "tone", "type": "choices", "value": {"choices": [tone]}}]
        return {"completed_by": 1, "result": result, "updated_at": f"2024-01-01T{hour}:00:00Z"}

    with pytest.warns(SoftcrowdWarning, match="repeats"):
        found = read(
            [{"id": 1, "data": {"text": "one"}, "annotations": [annotation(12, "new"), annotation(10, "old")]}]
        )
    assert triples(found) == ["1 1 new"]


def labelbox_label(who, questions, skipped=False):
    details = {"label_details": {"created_by": who}, "performance_details": {"skipped": skipped}}
    return details | {"annotations": {"classifications": questions}}


def labelbox_row(name, *labels):
    return {
        "data_row": {"id": name, "row_data": f"https://example.org/{name}.png?k=1"},
        "projects": {"p": {"labels": labels}},
    }


def test_labelbox(read):
    radio = {"name": "tone", "radio_answer": {"name": "glad"}}
    note = {"name": "note", "text_answer": {"content": "hard"}}
    first = labelbox_row("d1", labelbox_label("a", [radio, note]), labelbox_label("b", [radio], skipped=True))
    found = read(lines(first, labelbox_row("d2")))
    assert (triples(found), found.items["image"][0]) == (["d1 a glad"], "https://example.org/d1.png?k=1")
    assert triples(read(lines(first))) == ["d1 a glad"]
    ticks = {"name": "topics", "checklist_answers": [{"name": "x"}, {"name": "y"}]}
    assert triples(read(lines(labelbox_row("d1", labelbox_label("a", [ticks]))))) == ["d1 a x|y"]
    with pytest.raises(InputError, match=r"record 1: .*Export it with label details"):
        read(lines(labelbox_row("d1", {"annotations": {}})))
    with pytest.raises(InputError, match="line 2 is not built like the rest"):
        read(lines(first, {"data_row": {"id": "d2"}, "projects": 5}))


def test_labelbox_older_export(read):
    label = {"objects": [], "classifications": [{"title": "tone", "answer": {"title": "glad", "value": "glad"}}]}
    rows = [{"DataRow ID": "d", "Labeled Data": "one", "Created By": "a", "Label": label}]
    rows += [{"DataRow ID": "d", "Labeled Data": "one", "Created By": "b", "Label": "Skip"}]
    assert triples(read(rows)) == ["d a glad"]
    assert triples(read(pd.DataFrame(rows).assign(Label=[json.dumps(label), "Skip"]).to_csv(index=False))) == [
        "d a glad"
    ]


def test_sagemaker_worker_responses(tmp_path):
    for number, tones in enumerate([("glad", "sad"), ("sad", "sad")]):
        answers = [
            {"workerId": who, "timeSpentInSeconds": 4.5, "answerContent": {"crowd-classifier": {"label": tone}}}
            for who, tone in zip("ab", tones, strict=True)
        ]
        folder = tmp_path / "worker-response/iteration-1" / str(number)
        folder.mkdir(parents=True)
        (folder / "2024-01-01_10.00.00.json").write_text(json.dumps({"answers": answers}))
    found = read_votes(tmp_path / "worker-response")
    assert triples(found) == ["0 a glad", "0 b sad", "1 a sad", "1 b sad"]
    assert found.votes["seconds"][0] == 4.5


def test_sagemaker_manifests(read):
    line = {"source": "one", "mood": 1, "mood-metadata": {"class-name": "glad", "job-name": "mood"}}
    with pytest.raises(InputError, match=r"only consolidated labels.*consolidation-request"):
        read(lines(line, line))
    workers = [{"workerId": "a", "annotationData": {"content": '{"mood": {"glad": true, "sad": false}}'}}]
    assert triples(read(lines(line | {"mood": {"annotationsFromAllWorkers": workers}}))) == ["one a glad"]


def test_zooniverse(read):
    def row(who, workflow, *answers, gold=""):
        annotations = [{"task": f"T{n}", "value": value} for n, value in enumerate(answers)]
        own = {"classification_id": 1, "user_name": who, "workflow_id": workflow, "gold_standard": gold}
        return own | {
            "annotations": json.dumps(annotations),
            "subject_data": '{"9": {"retired": null}}',
            "subject_ids": 9,
        }

    rows = [row("a", 1, "Yes", [{"choice": "FOX"}]), row("b", 1, "No", gold="true"), row("a", 2, [{"tool": 0, "x": 1}])]
    text = pd.DataFrame(rows).to_csv(index=False)
    with pytest.raises(InputError, match=r"(?s)several workflows.*workflow_id=1"):
        read(text)
    assert list(read(text, where="workflow_id=1")) == ["T0", "T1"]
    found = read(text, where="workflow_id=1", label="T0")
    assert (triples(found), found.gold["gold"].tolist()) == (["9 a Yes", "9 b No"], ["No"])
    assert triples(read(text, where="workflow_id=1", label="T1")) == ["9 a FOX"]
    with pytest.raises(InputError, match="not spans of one text"):
        read(text, where="workflow_id=2")


def test_argilla(read):
    record = {"id": "r", "text": "one", "tone.responses": ["glad", "sad"], "tone.responses.users": ["a", "b"]}
    record |= {"tone.responses.status": ["submitted", "draft"], "tone.suggestion": "sad"}
    record |= {"why.responses": ["it has a smile in it"], "why.responses.users": ["a"]}
    for content in (lines(record), pd.DataFrame([record]).to_csv(index=False)):
        found = read(content)
        assert (triples(found), list(found.items)) == (["r a glad"], ["item", "text"])
    responses = [{"user_id": "a", "status": "submitted", "values": {"tone": {"value": "glad"}}}]
    assert triples(read(json.dumps([{"fields": {"text": "one"}, "responses": responses}]))) == ["1 a glad"]
    with pytest.raises(InputError, match="'tone' has 1 responses by 2 users"):
        read(lines(record | {"tone.responses": ["glad"]}))


def test_doccano(tmp_path):
    def export(**files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
            for name, labels in files.items():
                archive.writestr(f"{name}.csv", "id,text,label,Comments\n1,one,{},\n2,two,{},\n".format(*labels))
        return read_votes(tmp_path / "export.zip")

    with pytest.warns(SoftcrowdWarning, match=r"without votes are left out: .*(admin\.csv|\.\.\.)"):
        assert triples(export(a=["C#", ""], admin=["", ""], b=["Go", "Go"])) == ["1 a C#", "1 b Go", "2 b Go"]
    assert triples(export(a=["x", "y"])) == ["1 a x", "2 a y"]
    assert sorted(triples(export(a=["x#y", "y"], b=["x", "x"]))) == ["1 a x|y", "1 b x", "2 a y", "2 b x"]


@pytest.mark.parametrize("title", ["Response ID", "Antwort-ID"])
def test_qualtrics(read, title):
    ids = ["startDate", "status", "_recordId", "QID1", "QID2", "QID3_FIRST_CLICK", "QID4", "arm"]
    rows = [
        ["StartDate", "Status", "ResponseId", "Q1", "Q2", "Q3_First Click", "Q4", "arm"],
        ["Start Date", "Response Type", title, "one", "two", "Timing", "What is your age?", "arm"],
        [json.dumps({"ImportId": name}) for name in ids],
        ["2024-01-01 10:00:00", "Survey Preview", "R_0", 1, 1, 1, 1, 1],
        ["2024-01-01 11:00:00", "IP Address", "R_1", 1, 2, 2, 2, 1],
        ["2024-01-01 12:00:00", "IP Address", "R_2", 2, "", 1, 3, 2],
    ]
    found = read(pd.DataFrame(rows).to_csv(index=False, header=False))
    assert (triples(found), found.items["text"].tolist()) == (["Q1 R_1 1", "Q2 R_1 2", "Q1 R_2 2"], ["one", "two"])
    assert "1 previews" in found.summary


def test_google_forms(read):
    text = "Timestamp,Email Address,Is A rude?,How sure?,Is B rude?,How sure?\n"
    text += "1/2/2024 9:00:00,a@example.org,Yes,1,No,2\n1/2/2024 9:05:00,b@example.org,No,2,No,3\n"
    with pytest.raises(InputError, match=r"(?s)several questions.*label='Is A rude\?'"):
        read(text)
    found = read(text, label="Is A rude?")
    assert triples(found)[:2] == ["Is A rude? a@example.org Yes", "Is B rude? a@example.org No"]
    assert len(found.votes) == len(read(text, item=[3, 5]).votes) == 4
    assert "wide table" in read("Timestamp,id,ann,bob\n1/2/2024 9:00:00,1,x,y\n1/2/2024 9:05:00,2,y,x\n").summary
    assert "long table" in read("Timestamp,rater,item,label\n1/2/2024 9:00:00,a,1,x\n1/2/2024 9:05:00,b,1,x\n").summary


def test_lewidi(read):
    record = {"annotation task": "irony", "text": {"post": "one", "reply": "two"}, "annotators": "a,b"}
    found = read({"7": record | {"annotations": {"a": "0", "b": "1"}}, "8": record | {"annotations": ""}})
    assert (triples(found), found.items.iloc[0].tolist()) == (["7 a 0", "7 b 1"], ["7", "one", "two"])
    assert triples(read({"7": record | {"annotations": {"a": "x,y", "b": "x"}}})) == ["7 a x|y", "7 b x"]
    with pytest.raises(InputError, match="record 1: it has 2 annotators, but 3 annotations"):
        read({"7": record | {"annotations": "0,1,1"}})


def test_appen_json_report(read):
    judgments = [{"worker_id": who, "tainted": who == "c", "data": {"tone": tone}} for who, tone in ("ax", "by", "cy")]
    found = read(lines(*({"id": n, "data": {"text": f"t{n}"}, "results": {"judgments": judgments}} for n in (1, 2))))
    assert (triples(found), found.items["text"].tolist()) == (["1 a x", "1 b y", "2 a x", "2 b y"], ["t1", "t2"])


@pytest.mark.parametrize(
    "header", ["id,annotator,annotation_id,lead_time,shown,tone", "_unit_id,_worker_id,_id,_trust,shown,tone"]
)
def test_an_input_with_a_slip_is_no_answer(read, header):
    rows = [f"{n // 2},{n % 2},{n},1,page {n // 2}{'!' * (n == 1)},c{n // 2 % 3}" for n in range(16)]
    rows = [header + ",tone_gold", *(row + "," for row in rows)] if "_id,_w" in header else [header, *rows]
    found = read("\n".join(rows))
    assert (found.classes, found.items["shown"][0]) == (["c0", "c1", "c2"], "page 0")


def test_records_without_ids_stay_apart_in_one_line(read):
    responses = [{"user_id": "a", "value": "x", "status": "submitted"}]
    text = lines(*({"text": text, "tone": responses, "external_id": None} for text in ("one", "two")))
    assert triples(read(text.replace("\n", "\r"))) == ["1 a x", "2 a x"]


def test_a_survey_with_long_options_and_comments(read):
    agree, neither = "I agree with it fully", "I neither agree nor disagree"
    text = f"Zeit,Is A fair?,Is B fair?\n1.2.2024 9:00,{agree},{neither}\n1.2.2024 9:05,{neither},{agree}\n"
    assert read(text).classes == [agree, neither]
    answers = pd.DataFrame({"Is A fair?": ["yes", "no"] * 3, "Is B fair?": "no", "More to say?": ["no", *"vwxyz"]})
    with pytest.raises(InputError, match="each column an item: `layout='annotator-rows'`"):
        read_votes(answers.iloc[:, :2])
    with pytest.warns(SoftcrowdWarning, match="'More to say\\?' is left out"):
        assert read_votes(answers, layout="annotator-rows").classes == ["no", "yes"]
