// One item: its whole text or its image, its label, and who voted what.
const MOST_READINGS = 12; // of a sentence, that are drawn on its whole text

function itemView(question, id) {
  const item = question.placeOf(id);
  const step = (text, place) => {
    const go = () => (location.hash = addressOf("item", question.idOf(place), question));
    return button(text, go, { disabled: !question.queue.rows[place], "aria-label": `${text} in the queue` });
  };
  const content = contents.of(question.recordOf(item));
  const columns = columnsOf(question.queue).filter((one) => !["item", "label_plain"].includes(one.name));
  const known = columns.map((one) => [one.title, formatted(one.value(question.queue.rows[item]), one.digits)]);
  return {
    title: `${capitalised(question.unit)} ${shortened(id, LONGEST_ID)}`,
    controls: [step("Previous", item - 1), step("Next", item + 1)],
    body: [
      wholeInput(content),
      element("h3", {}, question.annotators.length ? "Who voted what" : "The votes"),
      question.scheme === "spans" ? readings(question, item, content) : votesTable(question, item),
      earlierVotes(question, item),
      element("h3", {}, "The label"),
      facts([...known, ["Gold", goldOf(question, item)]]),
    ],
  };
}

function goldOf(question, item) {
  const { gold, judged, marks, classes } = question.votes;
  const covered = judged.has(item) ? marks[judged.get(item)].map((mark) => classes[mark]) : classes;
  const said = question.say(gold.get(item));
  return covered.length < classes.length ? `${said} (it covers only ${covered.join(", ")})` : said;
}

function wholeInput({ cells, images, isCut }) {
  if (!contents.areShown) return quiet("This audit was given no texts or images. softcrowd audit --show FILE adds them.");
  if (!images.length && !cells.some(Boolean)) return quiet("This item has no text or image.");
  const order = [...new Set([...contents.previewed, ...cells.keys()])].filter((place) => cells[place]);
  return [
    images.map(({ source, why }) => {
      if (!source) return element("p", { class: "unshown" }, `The image is not shown, since ${why}.`);
      return element("img", { class: "picture", src: source, alt: "The item's image" });
    }),
    order.map((place) => [
      element("p", { class: "quiet field" }, contents.columns[place]),
      element("p", { class: "whole", dir: "auto" }, cells[place]),
    ]),
    isCut && quiet("The page has room for only the start of this text. items.csv has it all."),
  ];
}

function voters(question, votes) {
  const names = votes.filter((vote) => vote.who !== undefined).map((vote) => question.annotators[vote.who]);
  return element("span", { class: "voters" }, names.map((name) => opener("annotator", name, question)));
}

function votesTable(question, item) {
  const groups = question.grouped(question.votesOn(item));
  const isScale = question.scheme === "numeric" || question.scheme === "ordinal";
  if (isScale) groups.sort((one, other) => question.level(one.answer) - question.level(other.answer));
  const hasNames = question.annotators.length > 0;
  const head = [element("th", {}, "Answer"), element("th", { class: "number" }, "Votes"), hasNames && element("th", {}, "By")];
  const lines = groups.map(({ answer, times, votes }) => {
    const said = question.say(answer);
    return element(
      "tr",
      {},
      element("td", { class: said.length > LONG && "long" }, said),
      element("td", { class: "number" }, whole(times)),
      hasNames && element("td", { class: "long" }, voters(question, votes)),
    );
  });
  const table = element("table", { class: "votes" }, element("thead", {}, element("tr", {}, head)), element("tbody", {}, lines));
  return element("div", { class: "scroll" }, table);
}

/** Each distinct answer, with its spans marked in the text. */
function readings(question, item, { cells, isCut }) {
  const text = cells[contents.columns.indexOf("text")];
  return question.grouped(question.votesOn(item)).map(({ answer, times, votes }, place) => {
    const isDrawn = text && !isCut && place < MOST_READINGS && question.votes.spans[answer].length > 0;
    return element(
      "div",
      { class: "reading" },
      question.annotators.length ? voters(question, votes) : count(times, "vote"),
      element("div", { dir: "auto" }, isDrawn ? marked(question, answer, text) : question.say(answer)),
    );
  });
}

function marked(question, answer, text) {
  const { spans, marks, classes } = question.votes;
  const letters = [...text]; // offsets count characters, of which some take two of JavaScript's units
  const between = (start, end) => letters.slice(start, end).join("");
  let done = 0;
  const pieces = spans[answer].map(([start, end], place) => {
    const before = between(done, start);
    done = end;
    return [before, element("mark", { "data-type": classes[marks[answer][place]] }, between(start, end))];
  });
  return [pieces, between(done)];
}

function earlierVotes(question, item) {
  const earlier = question.votes.replaced.filter(([on]) => on === item);
  const said = earlier.map(([, who, answer]) => `${question.say(answer)} by ${question.annotators[who]}`);
  return earlier.length > 0 && quiet(`Not counted, since the annotator voted again: ${said.join("; ")}.`);
}
