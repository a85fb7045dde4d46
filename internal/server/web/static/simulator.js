import { Editor } from "./editor.js";
import { send, warn } from "./live.js";

const form = document.getElementById("request");
const editor = new Editor(form.elements.text);
const picker = document.getElementById("picker");
const state = () => document.getElementById("state").dataset;
let judged = editor.text; // the text that state() is about

// Turns the places in this template into buttons, and marks their lines.
function linkPlaces() {
  const marks = [];
  for (const place of document.querySelectorAll("#answer .place, #alerts .place")) {
    const { file, line, column } = place.dataset;
    if (file !== state().file || !Number(line)) continue;
    marks.push([line, place.closest("[data-severity]")?.dataset.severity === "warning" ? "caution" : "bad"]);
    if (place.tagName === "BUTTON") continue;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "place", textContent: `line ${line}` });
    Object.assign(button.dataset, place.dataset);
    button.addEventListener("click", () => editor.goTo(Number(line), Number(column)));
    place.replaceWith(button);
  }
  editor.flag(marks);
  return marks;
}

// The history entry keeps a draft through a reload, unless it holds a secret.
function keepDraft() {
  const draft = state().edited && !state().secret ? { text: judged } : null;
  history.replaceState(draft, "");
}

const pipe = (bytes, stream) => new Response(new Blob([bytes]).stream().pipeThrough(stream));

async function pack(text) {
  const bytes = new Uint8Array(await pipe(text, new CompressionStream("deflate-raw")).arrayBuffer());
  return encodeURIComponent(btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
}

function unpack(packed) {
  return pipe(Uint8Array.from(atob(packed), (c) => c.charCodeAt(0)), new DecompressionStream("deflate-raw")).text();
}

async function share() {
  const note = document.getElementById("shared");
  note.textContent = "";
  // The address and the check for passwords both come with an answer, and one may be pending.
  if (!(await send(form)) || editor.text !== judged) {
    note.textContent = "No link was copied: the server has not answered for what is in the form. Try again.";
    return;
  }
  let link = location.origin + location.pathname + location.search;
  let about = "";
  if (state().edited && state().secret) {
    note.textContent = "This text may hold a password, so it cannot go in a link. Give the password as an encrypted input with no default.";
    return;
  }
  if (state().edited) {
    link += `#text=${await pack(editor.text)}`;
    about = " It holds the template's text.";
  }
  try {
    await navigator.clipboard.writeText(link);
    note.textContent = `Link copied.${about}`;
  } catch {
    history.replaceState(history.state, "", link);
    note.textContent = `The link is now in the address bar.${about}`;
  }
}

// The server did not see this text, so its form lacks the inputs that the address gives.
async function restore() {
  const packed = new URLSearchParams(location.hash.slice(1)).get("text");
  try {
    const text = packed ? await unpack(packed) : history.state?.text;
    if (text === undefined) return;
    editor.text = text;
  } catch {
    warn("This link is cut short, so its template cannot be read. Ask for it again.");
    return;
  }
  const given = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("input."));
  const inputs = document.getElementById("inputs");
  inputs.dataset.shape = "";
  inputs.replaceChildren(...given.map(([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value })));
  await send(form);
}

document.addEventListener("answered", ({ detail: { page, pressed } }) => {
  judged = page.getElementById("text").value;
  if (["fix", "mend", "undo"].includes(pressed?.name)) editor.text = judged;
  for (const fresh of page.querySelectorAll("#inputs [data-fault]")) {
    const fault = document.getElementById(fresh.id);
    if (!fault) continue;
    fault.textContent = fresh.textContent;
    fault.previousElementSibling.ariaInvalid = fresh.textContent ? "true" : null;
  }
  linkPlaces();
  keepDraft();
});

picker.addEventListener("change", () => {
  const query = new URLSearchParams({ template: picker.value, project: form.elements.project.value });
  picker.value = form.elements.template.value; // also for coming back to this page
  if (!state().edited || confirm("Leave your changes to this template?")) location.assign(`/simulator?${query}`);
});

const shareButton = document.getElementById("share");
shareButton.hidden = false;
shareButton.addEventListener("click", share);
for (const element of document.querySelectorAll("[data-scriptless]")) element.hidden = true;

const marks = linkPlaces();
const pointed = Number(state().line);
if (pointed) editor.flag([...marks, [pointed, "caution"]]);
if (pointed || marks.length > 0) editor.scrollTo(pointed || marks[0][0]);

// A link that differs from this tab's address only after the # does not load the page again.
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#text=")) restore();
});
restore();
