// One question's items, annotators and votes. An item goes by its place in the queue, as in audit_evidence.py.
const TALLIED = 6; // answers in one line

class Question {
  #tables = new Map();
  #votes;
  #places;

  constructor({ prefix, name, scheme, unit, annotators, flagged, rules, copiers }) {
    Object.assign(this, { prefix, name, scheme, unit, annotators, rules, copiers });
    this.flagged = new Map(flagged);
    this.numbers = new Map(annotators.map((annotator, who) => [annotator, who]));
    this.picksOne = scheme === "single" || scheme === "ordinal";
    this.queue = this.table("queue");
    this.idColumn = this.queue.columns.findIndex((column) => column.name === "item");
  }

  /** The columns and rows of a section, or null if the page lacks it. */
  table(section) {
    if (!this.#tables.has(section)) {
      const name = this.prefix + section;
      this.#tables.set(section, document.getElementById(`${name}-data`) && embedded(name));
    }
    return this.#tables.get(section);
  }

  get votes() {
    if (!this.#votes) {
      const votes = embedded(`${this.prefix}votes`);
      const starts = new Uint32Array(votes.counts.length + 1);
      votes.counts.forEach((number, item) => (starts[item + 1] = starts[item] + number));
      this.#votes = { ...votes, starts, gold: new Map(votes.gold), judged: new Map(votes.judged) };
    }
    return this.#votes;
  }

  idOf(item) {
    return this.queue.rows[item][this.idColumn];
  }

  placeOf(id) {
    if (!this.#places) {
      this.#places = new Map();
      this.queue.rows.forEach((row, item) => this.#places.set(row[this.idColumn], item));
    }
    return this.#places.get(id);
  }

  /** The item's value in a column of the queue. */
  fact(item, name) {
    return this.queue.rows[item][this.queue.columns.findIndex((column) => column.name === name)];
  }

  recordOf(item) {
    return this.votes.records[item];
  }

  votesOn(item) {
    const { starts, who, answer, times } = this.votes;
    const found = [];
    for (let vote = starts[item]; vote < starts[item + 1]; vote++) {
      found.push({ who: who?.[vote], answer: answer[vote], times: times?.[vote] ?? 1 });
    }
    return found;
  }

  /** Whether one of the annotators in the set ``wanted`` voted on the item. */
  hasVoter(item, wanted) {
    const { starts, who } = this.votes;
    for (let vote = starts[item]; wanted.size && vote < starts[item + 1]; vote++) {
      if (wanted.has(who[vote])) return true;
    }
    return false;
  }

  /** Each of an annotator's votes: its item, its answer, and the votes of the ``others`` there. */
  votesBy(who) {
    const found = [];
    const wanted = new Set([who]);
    for (let item = 0; item < this.queue.rows.length; item++) {
      if (!this.hasVoter(item, wanted)) continue;
      const votes = this.votesOn(item);
      const others = votes.filter((vote) => vote.who !== who);
      for (const vote of votes) {
        if (vote.who === who) found.push({ item, answer: vote.answer, others });
      }
    }
    return found;
  }

  /** The numbers of those who are flagged for copying together with this annotator. */
  partnersOf(name) {
    const group = this.copiers.find((names) => names.includes(name)) ?? [];
    return group.filter((other) => other !== name).map((other) => this.numbers.get(other));
  }

  say(answer) {
    return answer === undefined ? null : this.votes.answers[answer] || "(none)";
  }

  /** Answers go in this order: numbers by their value, and classes as they are listed. */
  level(answer) {
    return this.scheme === "numeric" ? Number(this.votes.answers[answer]) : answer;
  }

  /** The distinct answers among the votes, each with its votes and their number, the commonest first. */
  grouped(votes) {
    const groups = new Map();
    for (const vote of votes) {
      if (!groups.has(vote.answer)) groups.set(vote.answer, { answer: vote.answer, votes: [], times: 0 });
      groups.get(vote.answer).votes.push(vote);
      groups.get(vote.answer).times += vote.times;
    }
    return [...groups.values()].sort((a, b) => b.times - a.times || this.level(a.answer) - this.level(b.answer));
  }

  /** The votes in one line, such as "cat ×3, dog". */
  tally(votes) {
    const groups = this.grouped(votes);
    if (this.scheme === "numeric" && groups.length > TALLIED) {
      groups.sort((one, other) => this.level(one.answer) - this.level(other.answer));
      return `from ${this.say(groups[0].answer)} to ${this.say(groups.at(-1).answer)}`;
    }
    const said = groups.slice(0, TALLIED).map(({ answer, times }) => {
      return shortened(this.say(answer), 100) + (times > 1 ? `\u00a0×${whole(times)}` : "");
    });
    if (groups.length > TALLIED) said.push(`and ${count(groups.length - TALLIED, "other answer")}`);
    return said.join(this.scheme === "spans" ? "; " : ", ");
  }
}

const questions = about.questions.map((one) => new Question(one));

/** Those that a table is about: its own, or all if it stands above them. */
function askedIn(question) {
  return question ? [question] : questions;
}

function flagsOf(name, question) {
  return askedIn(question).flatMap((one) => one.flagged.get(name)?.flags ?? []);
}
