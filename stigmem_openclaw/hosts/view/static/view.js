// What the pages gain from a script: the board's updates, selecting many rows, and two keys.
// Every change works without it.
"use strict";

const hasDraft = (element) => [...element.querySelectorAll("textarea")].some((box) => box.value);
const isInUse = (element) => element.contains(document.activeElement) || hasDraft(element);

// Make `old` like `fresh`, but for the parts that have the focus or an unsent answer.
// Each child of an element with `data-live` has an id, by which it is recognised.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  if (!("live" in old.dataset)) {
    if (isInUse(old)) return old;
    old.replaceWith(fresh);
    return fresh;
  }
  const known = new Map([...old.children].map((child) => [child.id, child]));
  let last = null;
  for (const child of [...fresh.children]) {
    const match = known.get(child.id);
    known.delete(child.id);
    if (!match) last ? last.after(child) : old.prepend(child);
    last = match ? patch(match, child) : child;
  }
  for (const gone of known.values()) if (!hasDraft(gone)) gone.remove();
  return old;
}

// Return why the board could not be updated, or nothing if it was.
async function update(board) {
  const address = new URL(location.href);
  address.searchParams.delete("notice");
  const reply = await fetch(address).catch(() => null);
  if (!reply) return "The viewer has stopped";
  if (reply.status === 403) return "The viewer was restarted: open its new URL";
  if (!reply.ok) return "The store cannot be read. Trying again";
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  document.title = page.title;
  patch(board, page.getElementById("board"));
}

async function keepUpdated(board, pulse) {
  const usual = pulse.textContent;
  for (;;) {
    await new Promise((resume) => setTimeout(resume, board.dataset.seconds * 1000));
    if (document.hidden) continue;
    const fault = await update(board).catch(() => "The viewer has stopped");
    if (pulse.textContent !== (fault ?? usual)) pulse.textContent = fault ?? usual;
    pulse.classList.toggle("stale", Boolean(fault));
  }
}

// A button on the board loads a new page. Answers that are still unsent wait in the tab for it.
function keepDrafts(board) {
  const boxes = () => [...board.querySelectorAll("form.answer textarea")];
  const name = (box) => box.form.elements.entity.value;
  const kept = new Map(JSON.parse(sessionStorage.getItem("drafts")));
  sessionStorage.removeItem("drafts");
  for (const box of boxes()) box.value ||= kept.get(name(box)) ?? "";
  board.addEventListener("submit", (event) => {
    const unsent = boxes().filter((box) => box.value && box.form !== event.target);
    sessionStorage.setItem("drafts", JSON.stringify(unsent.map((box) => [name(box), box.value])));
  });
}

function allowSelecting(form) {
  const all = form.querySelector("[data-select-all]");
  const boxes = [...form.querySelectorAll("input[name=id]")];
  const show = () => {
    const count = boxes.filter((box) => box.checked).length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    for (const button of form.querySelectorAll("[data-needs-selection]")) button.disabled = !count;
  };
  form.addEventListener("change", (event) => {
    if (event.target === all) for (const box of boxes) box.checked = all.checked;
    show();
  });
  addEventListener("pageshow", show);
}

const board = document.getElementById("board");
if (board) {
  keepUpdated(board, document.getElementById("pulse"));
  keepDrafts(board);
}
document.querySelectorAll("form.selectable").forEach(allowSelecting);

document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (history.length < 2) return;
  event.preventDefault();
  history.back();
});

addEventListener("keydown", (event) => {
  const field = event.target.closest("input, select, textarea");
  const search = document.querySelector("[role=search] input:not([type=hidden])");
  if (event.key === "/" && !field && search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && field?.type === "textarea") {
    field.form.requestSubmit();
  }
});
