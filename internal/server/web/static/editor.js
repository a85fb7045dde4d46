// Gives a textarea line numbers, colours and marked lines, by painting a copy
// of its text behind it. Text only ever becomes text nodes.

const mostLines = 3000;
const tokens = /(?<comment>(?:^|\s)#.*)|(?<expression>\$\{[^}]*\}?)|(?<=^[\s-]*)(?<key>[\w.][\w./-]*)(?=:(?:\s|$))/g;

function paintLine(text) {
  const line = document.createElement("span");
  let done = 0;
  for (const match of text.length < 500 ? text.matchAll(tokens) : []) {
    const token = document.createElement("span");
    token.className = Object.keys(match.groups).find((name) => match.groups[name]);
    token.textContent = match[0];
    line.append(text.slice(done, match.index), token);
    done = match.index + match[0].length;
  }
  line.append(text.slice(done));
  return line;
}

export class Editor {
  #lines = [];

  constructor(field) {
    this.field = field;
    this.frame = field.closest(".editor");
    this.copy = document.createElement("pre");
    this.copy.ariaHidden = "true";
    field.before(this.copy);
    field.addEventListener("input", () => this.#paint());
    this.#paint();
  }

  get text() {
    return this.field.value;
  }

  set text(value) {
    this.field.value = value;
    this.#paint();
  }

  // Paints only the lines between those that are unchanged at either end.
  #paint() {
    let lines = this.text.split("\n");
    if (lines.length > mostLines) lines = [];
    this.frame.classList.toggle("painted", lines.length > 0);
    this.copy.hidden = lines.length === 0;
    const old = this.#lines;
    const shared = Math.min(old.length, lines.length);
    let head = 0;
    let tail = 0;
    while (head < shared && old[head] === lines[head]) head++;
    while (head + tail < shared && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
    for (let n = old.length - head - tail; n > 0; n--) this.copy.children[head].remove();
    const fresh = document.createDocumentFragment();
    fresh.append(...lines.slice(head, lines.length - tail).map(paintLine));
    this.copy.insertBefore(fresh, this.copy.children[head] ?? null);
    this.#lines = lines;
    if (lines.length > 0) this.field.scrollTo(0, 0); // the frame scrolls in its place
  }

  // Takes pairs of a line's number and a tone.
  flag(marks) {
    for (const line of this.copy.querySelectorAll(".flagged")) line.className = "";
    for (const [number, tone] of marks) {
      const line = this.copy.children[number - 1];
      if (line && !line.classList.contains("bad")) line.className = `flagged ${tone}`;
    }
  }

  scrollTo(number) {
    const line = this.copy.children[number - 1];
    if (line) this.frame.scrollTop = line.offsetTop - this.frame.clientHeight / 2;
  }

  goTo(number, column) {
    const lines = this.text.split("\n");
    const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
    const line = lines[number - 1] ?? "";
    const before = [...line].slice(0, Math.max(column - 1, 0)).join("");
    this.field.setSelectionRange(start + before.length, start + line.length);
    this.field.focus({ preventScroll: true });
    this.scrollTo(number);
    this.frame.scrollIntoView({ block: "nearest" });
  }
}
