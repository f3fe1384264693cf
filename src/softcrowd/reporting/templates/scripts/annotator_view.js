// One annotator: the rule behind each flag, their answers beside the others', and the items that show it.
const PER_ANSWER = {
  multilabel: { unit: "Ticks", scale: 100, digits: 0, title: "%", text: "The share of answers that tick each class" },
  spans: { unit: "Spans", scale: 1, digits: 2, title: "mean", text: "The mean number of spans of each type in a sentence" },
  choice: { unit: "Votes", scale: 100, digits: 0, title: "%", text: "The share of votes for each class" },
};
const DISSENT = {
  numeric: "differ from the median of the others",
  multilabel: "have a tick that most others lack, or lack one that most others have",
  spans: "have a span that most others lack, or lack one that most others have",
  choice: "are not among the others' commonest",
};

function annotatorView(question, name) {
  const everyVote = question.votesBy(question.numbers.get(name));
  const partners = question.partnersOf(name);
  const votes = everyVote.map((vote) => ({ ...vote, others: vote.others.filter(({ who }) => !partners.includes(who)) }));
  const part = (title, text, columns, rows) => {
    const key = `${question.prefix}${name} ${title}`;
    const table = rows.length > 0 && new Table({ key, title, columns, rows, question }).element;
    return element("section", { "aria-label": title }, element("h3", {}, title), quiet(text), table);
  };
  return {
    title: `Annotator ${name}`,
    controls: [],
    body: [
      flagBox(question, name),
      measures(question, name),
      partners.length > 0 && sharedPart(part, question, everyVote, partners),
      question.scheme === "numeric" ? bandsPart(part, question, votes) : classesPart(part, question, votes),
      question.picksOne && agreementParts(part, question, votes),
      dissentPart(part, question, votes),
    ],
  };
}

function flagBox(question, name) {
  if (!question.flagged.has(name)) return null;
  const { flags, reason } = question.flagged.get(name);
  const strong = (text) => element("strong", {}, text);
  return element(
    "div",
    { class: "flag" },
    element("p", {}, strong(`Flagged: ${flags.join("; ")}. `), `${capitalised(reason)}.`),
    flags.map((flag) => element("p", {}, strong(`The rule for “${flag}”. `), question.rules[flag])),
    quiet("A flag is a reason to look, not proof. Each rule allows for luck, and for the size of the crowd."),
  );
}

function measures(question, name) {
  const pairs = [];
  for (const table of [question.table("annotators"), question.table("measures")].filter(Boolean)) {
    const [id, ...columns] = columnsOf(table);
    const row = table.rows.find((one) => id.value(one) === name);
    for (const one of columns.filter((shown) => shown.name !== "flag")) {
      pairs.push([one.title, formatted(one.value(row), one.digits)]);
    }
  }
  return facts(pairs);
}

function classesPart(part, question, votes) {
  const { unit, scale, digits, title, text } = PER_ANSWER[question.scheme] ?? PER_ANSWER.choice;
  const shared = votes.filter((vote) => vote.others.length).length;
  const scaled = (value) => (value === null ? null : value * scale);
  const columns = [
    column("Class", null, (row) => row.name),
    column(`Their ${unit.toLowerCase()}`, 0, (row) => row.given),
    column(`They, ${title}`, digits, (row) => scaled(row.own)),
    column(`The others, ${title}`, digits, (row) => scaled(row.others)),
  ];
  const said = shared
    ? `${text}, over ${count(shared, "answer")} of theirs to ${question.unit}s that others answered too.`
    : `Nobody else voted on their ${question.unit}s, so there is nothing to compare with.`;
  return part("Their answers by class", said, shared ? columns : columns.slice(0, 2), byClass(question, votes));
}

function bandsPart(part, question, votes) {
  const { digits } = question.queue.columns.find((one) => one.name === "estimate");
  const rows = byBand(question, votes);
  const columns = [
    column("Band", 0, (row) => row.band + 1),
    column("Items", 0, (row) => row.items),
    column("Their mean", digits, (row) => row.own),
    column("The others' mean", digits, (row) => row.others),
    column("Gap", digits, (row) => row.own - row.others),
  ];
  const said = rows.length
    ? "The items that others answered too, from low to high, in bands of equal size."
    : "Nobody else voted on their items, so there is nothing to compare with.";
  return part("Their answers, from low to high", said, columns, rows);
}

function agreementParts(part, question, votes) {
  const one = (title, text, heading, reference) => {
    const rows = against(votes, reference);
    const columns = [
      column(heading, null, (row) => question.say(row.due)),
      column("Items", 0, (row) => row.items),
      column("They agree, %", 0, (row) => (100 * row.agreed) / row.items),
      column("They say instead", null, (row) => question.tally(row.instead)),
    ];
    return rows.length > 0 && part(title, text, columns, rows);
  };
  const text = "By the answer that most of the others gave. Items on which the others tie are left out.";
  return [
    one("Against the others", text, "The others say", (vote) => majorityOf(question, vote.others)),
    one("Against the gold", "By the known class.", "Gold", (vote) => question.votes.gold.get(vote.item)),
  ];
}

/** For a list of their votes. ``more`` stands after their answer. */
function voteColumns(question, votes, more = []) {
  const made = { isMade: true };
  const hasGold = votes.some((vote) => question.votes.gold.has(vote.item));
  const differing = (title, isOwn) => {
    const parts = (vote) => differences(question, vote.answer, vote.others).filter((one) => one.isOwn === isOwn);
    return column(title, null, (vote) => shortened(parts(vote).map((one) => one.said).join(" | "), PREVIEW), made);
  };
  const isSpans = question.scheme === "spans"; // whose answers are too long to list
  const others = column("The others", null, (vote) => question.tally(vote.others), made);
  return [
    column(capitalised(question.unit), null, (vote) => question.idOf(vote.item), { name: "item", opens: "item" }),
    (!isSpans || hasGold) && column("Their answer", null, (vote) => shortened(question.say(vote.answer), PREVIEW)),
    ...more,
    ...(isSpans ? [differing("They add", true), differing("They miss", false)] : [others]),
    question.picksOne && column("Label", null, (vote) => question.fact(vote.item, "label"), made),
    hasGold && column("Gold", null, (vote) => goldOf(question, vote.item), made),
    ...inputColumns(question, (vote) => vote.item),
  ].filter(Boolean);
}

function dissentPart(part, question, votes) {
  const rows = dissents(question, votes);
  const kinds = [DISSENT[question.scheme] ?? DISSENT.choice];
  if (rows.some((vote) => vote.fromGold > 0)) kinds.unshift("differ from the gold");
  if (rows.some((vote) => !vote.others.length && !vote.fromGold)) kinds.push("stand alone against the label");
  const said = rows.length
    ? `${whole(rows.length)} of their ${count(votes.length, "answer")} ${kinds.join(", or ")}. The clearest come first. ` +
      "Dissent is no proof of a mistake."
    : "No answer of theirs differs from the others or the gold.";
  return part("Where they dissent", said, voteColumns(question, rows), rows);
}

function sharedPart(part, question, votes, partners) {
  const { together, shared } = sharedWith(question, votes, partners);
  const same = shared.filter((vote) => vote.isSame).length;
  const theirs = partners.length > 1 ? "The group" : question.annotators[partners[0]];
  const said = [
    element("span", { class: "voters" }, "Flagged together with", voters(question, partners.map((who) => ({ who })))),
    `They gave the same answer on ${whole(same)} of ${count(shared.length, "shared item")}. On ${whole(together.length)} ` +
      "of those it differs from the others or the gold, and these come first. Here and below, “the others” are those " +
      "outside the group.",
  ];
  const more = [column(theirs, null, (vote) => question.tally(vote.theirs), { isMade: true })];
  return part("Shared items", said, voteColumns(question, shared, more), shared);
}
