// One annotator's votes beside the others' on the same items. These are plain counts: no model weighs them.
const BANDS = 5; // of numbers, from low to high

function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function median(values) {
  const sorted = [...values].sort((one, other) => one - other);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** The answer that more of the votes give than any other, if there is one. */
function majorityOf(question, votes) {
  const [first, second] = question.grouped(votes);
  return first && first.times > (second?.times ?? 0) ? first.answer : undefined;
}

/** For each class, how often they give it and how often the others do, as means over ``votes`` that have others. */
function byClass(question, votes) {
  const { classes, marks } = question.votes;
  const rows = classes.map((name) => ({ name, given: 0, own: 0, others: 0 }));
  const shared = votes.filter((vote) => vote.others.length);
  for (const vote of votes) {
    for (const mark of marks[vote.answer]) rows[mark].given += 1;
  }
  for (const { answer, others } of shared) {
    for (const mark of marks[answer]) rows[mark].own += 1 / shared.length;
    for (const other of others) {
      for (const mark of marks[other.answer]) rows[mark].others += 1 / others.length / shared.length;
    }
  }
  const met = rows.filter((row) => row.given || row.others);
  return shared.length ? met : met.map((row) => ({ ...row, own: null, others: null }));
}

/** For each answer that ``reference`` gives to some of the votes: how many, how many agree, and the rest. */
function against(votes, reference) {
  const rows = new Map();
  for (const vote of votes) {
    const due = reference(vote);
    if (due === undefined) continue;
    if (!rows.has(due)) rows.set(due, { due, items: 0, agreed: 0, instead: [] });
    const row = rows.get(due);
    row.items += 1;
    if (vote.answer === due) row.agreed += 1;
    else row.instead.push({ answer: vote.answer, times: 1 });
  }
  return [...rows.values()].sort((one, other) => one.due - other.due);
}

/** Their mean and the others', in bands of items. Ordering by either alone would make the other look timid. */
function byBand(question, votes) {
  const pairs = votes
    .filter((vote) => vote.others.length)
    .map((vote) => [question.level(vote.answer), mean(vote.others.map((one) => question.level(one.answer)))])
    .sort((one, other) => mean(one) - mean(other));
  const bands = Math.min(BANDS, pairs.length);
  return Array.from({ length: bands }, (_, band) => {
    const part = pairs.slice(Math.floor((band * pairs.length) / bands), Math.floor(((band + 1) * pairs.length) / bands));
    return { band, items: part.length, own: mean(part.map(([own]) => own)), others: mean(part.map(([, rest]) => rest)) };
  });
}

/** An answer's ticks or spans in words, by a key that is equal only for the same one. A tick's key is its class. */
function partsOf(question, answer) {
  const { marks, spans, classes } = question.votes;
  const entries = marks[answer].map((mark, place) => {
    if (!spans) return [mark, classes[mark]];
    const [start, end, words] = spans[answer][place];
    return [`${mark} ${start} ${end}`, `${classes[mark]}: ${words}`];
  });
  return new Map(entries);
}

/** The ticks or spans that an answer has and most ``others`` lack, or the reverse, and by what ``margin`` of votes. */
function differences(question, answer, others) {
  const own = partsOf(question, answer);
  const parts = new Map([...own].map(([key, said]) => [key, { key, said, isOwn: true, backers: 0 }]));
  for (const [key, said] of others.flatMap((vote) => [...partsOf(question, vote.answer)])) {
    if (!parts.has(key)) parts.set(key, { key, said, isOwn: false, backers: 0 });
    parts.get(key).backers += 1;
  }
  return [...parts.values()]
    .map((part) => ({ ...part, margin: (2 * part.backers - others.length) * (part.isOwn ? -1 : 1) }))
    .filter((part) => part.margin > 0);
}

/** How far an answer is from those of ``others``, of whom there is at least one. It is 0 if it does not dissent. */
function distance(question, answer, others, counts = () => true) {
  if (question.scheme === "numeric") {
    return Math.abs(question.level(answer) - median(others.map((vote) => question.level(vote.answer))));
  }
  if (question.picksOne) {
    const groups = question.grouped(others);
    const margin = groups[0].times - (groups.find((group) => group.answer === answer)?.times ?? 0);
    const steps = question.scheme === "ordinal" ? Math.abs(answer - groups[0].answer) : 1;
    return margin * steps;
  }
  const counted = differences(question, answer, others).filter((part) => counts(part.key));
  return counted.reduce((sum, part) => sum + part.margin, 0);
}

/** The votes that differ from the gold, the furthest first, and then those that differ from the others. */
function dissents(question, votes) {
  const { gold, judged, marks, answers } = question.votes;
  const measured = votes.map((vote) => {
    const { item, answer, others } = vote;
    const isJudged = (part) => !judged.has(item) || marks[judged.get(item)].includes(part);
    const fromGold = gold.has(item) ? distance(question, answer, [{ answer: gold.get(item), times: 1 }], isJudged) : 0;
    // With a model of the items, the label can overrule a vote that nobody else checked.
    const isOverruled = !others.length && question.picksOne && answers[answer] !== question.fact(item, "label_plain");
    return { ...vote, fromGold, fromOthers: others.length ? distance(question, answer, others) : Number(isOverruled) };
  });
  return measured
    .filter((vote) => vote.fromGold > 0 || vote.fromOthers > 0)
    .sort((one, other) => other.fromGold - one.fromGold || other.fromOthers - one.fromOthers);
}

/** The votes on items that the ``partners`` also voted on. First come those that are the same, and dissent. */
function sharedWith(question, votes, partners) {
  const shared = [];
  for (const vote of votes) {
    const theirs = vote.others.filter((other) => partners.includes(other.who));
    const others = vote.others.filter((other) => !partners.includes(other.who));
    const isSame = theirs.some((other) => other.answer === vote.answer);
    if (theirs.length) shared.push({ ...vote, theirs, others, isSame });
  }
  const checked = shared.filter((vote) => vote.isSame && (vote.others.length || question.votes.gold.has(vote.item)));
  const together = dissents(question, checked);
  const items = new Set(together.map((vote) => vote.item));
  return { together, shared: [...together, ...shared.filter((vote) => !items.has(vote.item))] };
}
